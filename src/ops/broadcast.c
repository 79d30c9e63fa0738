#include "ops/broadcast.h"

#include "base/numeric.h"
#include "ops/reduction.h"
#include "ops/strided.h"

#include <cleat/axes.h>
#include <cleat/ops.h>

/* With leading axes of size 1. */
static shape with_rank(shape s, int rank) {
  shape padded = {.rank = rank};
  const int added = rank - s.rank;
  for (int axis = 0; axis < rank; axis++) padded.dims[axis] = axis < added ? 1 : s.dims[axis - added];
  return padded;
}

bool broadcast_shapes(shape a, shape b, shape *joined) {
  const int rank = max_int(a.rank, b.rank);
  *joined = with_rank(a, rank);
  b = with_rank(b, rank);
  for (int axis = 0; axis < rank; axis++) {
    if (joined->dims[axis] == 1) joined->dims[axis] = b.dims[axis];
    if (b.dims[axis] != 1 && b.dims[axis] != joined->dims[axis]) return false;
  }
  return true;
}

typedef struct {
  cleat_tensor *x, *y;
  shape source; /* the input's, at the result's rank */
} expand_node;

static void expand_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const expand_node *node = saved;
  sum_down_to(gradient_of(node->y), node->y->shape, node->source, gradient_sink(node->x));
}

static bool keeps_lengths(const cleat_tensor *x, shape s) {
  const int axis = x->length_axis;
  return s.rank == x->shape.rank && s.dims[0] == x->shape.dims[0] && s.dims[axis] == x->shape.dims[axis];
}

cleat_tensor *expand(cleat_tape *tape, const char *op, cleat_tensor *x, shape s) {
  if (!x || same_shape(x->shape, s)) return x;
  if (x->lengths && !keeps_lengths(x, s))
    return FAIL_OP(tape, "%s: %s has lengths along axis %d, so it cannot grow to %s", op, SHAPE_TEXT(x->shape),
                   x->length_axis, SHAPE_TEXT(s));
  const expand_node node = {x, tape_tensor_like(tape, x, s), with_rank(x->shape, s.rank)};
  strided_view view = view_in_order(node.source);
  for (int axis = 0; axis < s.rank; axis++)
    if (node.source.dims[axis] == 1) view.strides[axis] = 0;
  view.shape = s;
  copy_strided(x, view, overwriting(node.y));
  return RECORD(tape, expand_backward, node, TENSORS(x), TENSORS(node.y));
}

cleat_tensor *cleat_expand(cleat_tape *tape, cleat_tensor *x, int rank, const int *dims) {
  shape wanted;
  if (!check_operand(tape, "expand", "the input", x, CLEAT_FLOAT32) ||
      !make_shape(&tape->ctx->error, rank, dims, &wanted) || !check_size(&tape->ctx->error, wanted))
    return NULL;
  shape joined;
  if (!broadcast_shapes(x->shape, wanted, &joined) || !same_shape(joined, wanted))
    return FAIL_OP(tape, "expand: %s cannot grow to %s, since only sizes of 1 repeat", SHAPE_TEXT(x->shape),
                   SHAPE_TEXT(wanted));
  return expand(tape, "expand", x, wanted);
}

cleat_tensor *one_a_channel(cleat_tape *tape, cleat_tensor *x, const cleat_tensor *like) {
  if (!x || x->shape.rank != 2 || x->lengths) return x;
  const int *dims = x->shape.dims;
  if (like->shape.rank == 3) return tape_view(tape, x, SHAPE(dims[0], 1, dims[1]));
  return like->shape.rank == 4 ? tape_view(tape, x, SHAPE(dims[0], dims[1], 1, 1)) : x;
}

typedef cleat_tensor *binary_op(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b);

static cleat_tensor *broadcast(cleat_tape *tape, const char *op, binary_op *apply, cleat_tensor *a, cleat_tensor *b) {
  if (!check_operand(tape, op, "a", a, CLEAT_FLOAT32) || !check_operand(tape, op, "b", b, CLEAT_FLOAT32)) return NULL;
  shape joined;
  if (!broadcast_shapes(a->shape, b->shape, &joined))
    return FAIL_OP(tape, "%s: the shapes %s and %s do not join", op, SHAPE_TEXT(a->shape), SHAPE_TEXT(b->shape));
  a = expand(tape, op, a, joined);
  b = expand(tape, op, b, joined);
  return apply(tape, a, b);
}

cleat_tensor *cleat_broadcast_add(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b) {
  return broadcast(tape, "broadcast_add", cleat_add, a, b);
}

cleat_tensor *cleat_broadcast_subtract(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b) {
  return broadcast(tape, "broadcast_subtract", cleat_subtract, a, b);
}

cleat_tensor *cleat_broadcast_multiply(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b) {
  return broadcast(tape, "broadcast_multiply", cleat_multiply, a, b);
}

cleat_tensor *cleat_broadcast_divide(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b) {
  return broadcast(tape, "broadcast_divide", cleat_divide, a, b);
}
