#include "ops/lengths.h"

#include <cleat/ops.h>

bool check_whole_rows(cleat_tape *tape, const char *op, const cleat_tensor *x) {
  error_state *err = &tape->ctx->error;
  if (x->shape.rank == 0) return FAIL(err, "%s: the input is a scalar", op);
  return !x->lengths || x->length_axis != x->shape.rank - 1 ||
         FAIL(err, "%s: the input %s has lengths along its last axis; use columns or flatten first", op,
              SHAPE_TEXT(x->shape));
}

bool check_length_axis(cleat_tape *tape, const char *op, const cleat_tensor *x, int axis) {
  return !x->lengths || x->length_axis == axis ||
         FAIL(&tape->ctx->error, "%s: the input %s has lengths along axis %d, and they must be along axis %d", op,
              SHAPE_TEXT(x->shape), x->length_axis, axis);
}

bool check_sequences(cleat_tape *tape, const char *op, const cleat_tensor *x) {
  if (!check_operand(tape, op, "the input", x, CLEAT_FLOAT32)) return false;
  if (x->shape.rank != 3)
    return FAIL(&tape->ctx->error, "%s: the input must be sequences [B, T, F], not %s%s", op, SHAPE_TEXT(x->shape),
                x->shape.rank == 4 ? "; columns turns images into them" : "");
  return check_length_axis(tape, op, x, 1);
}

bool is_padding(shape s, const int32_t *lengths, int axis, int index) {
  if (!lengths) return false;
  return index / shape_product(s, axis + 1, s.rank) % s.dims[axis] >= lengths[index / shape_product(s, 1, s.rank)];
}

int count_filled(const cleat_tensor *x) {
  const int32_t *lengths = x->lengths ? tensor_integers(x->lengths) : NULL;
  if (!lengths || x->count == 0) return x->count;
  int positions = 0;
  for (int b = 0; b < x->shape.dims[0]; b++) positions += lengths[b];
  return x->count / x->shape.dims[0] / x->shape.dims[x->length_axis] * positions;
}

typedef struct {
  cleat_tensor *x, *y;
} padding_node;

static void copy_filled(const cleat_tensor *from, sink to, const cleat_tensor *ragged) {
  if (!to.tensor || ragged->count == 0) return;
  const shape s = ragged->shape;
  const int axis = ragged->length_axis;
  const int runs = (int)shape_product(s, 0, axis);
  const int run_length = ragged->count / runs;
  launch(from->ctx, KERNEL("layout", "zero_padding"), over_split_rows(runs, run_length),
         ARGS(tensor_arg(from), SINK_ARGS(to), tensor_arg(ragged->lengths), int_arg(runs), int_arg(runs / s.dims[0]),
              int_arg(run_length), int_arg(run_length / s.dims[axis])));
}

static void padding_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const padding_node *node = saved;
  copy_filled(gradient_of(node->y), gradient_sink(node->x), node->y);
}

static cleat_tensor *attach(cleat_tape *tape, cleat_tensor *x, cleat_tensor *lengths, int axis) {
  const padding_node node = {x, x->type == CLEAT_INT32 ? tape_view(tape, x, x->shape) : tape_tensor(tape, x->shape)};
  tensor_set_lengths(node.y, lengths, axis);
  if (!node.y || x->type == CLEAT_INT32) return node.y;
  copy_filled(x, overwriting(node.y), node.y);
  return RECORD(tape, padding_backward, node, TENSORS(x), TENSORS(node.y));
}

cleat_tensor *zero_padding(cleat_tape *tape, cleat_tensor *x) {
  return x && x->lengths ? attach(tape, x, x->lengths, x->length_axis) : x;
}

static bool check_same_lengths(const char *op, const cleat_tensor *a, const cleat_tensor *b) {
  error_state *err = &a->ctx->error;
  if (a->length_axis != b->length_axis)
    return FAIL(err, "%s: the operands have different lengths, along axes %d and %d", op, a->length_axis,
                b->length_axis);
  const int32_t *first = tensor_integers(a->lengths);
  const int32_t *second = tensor_integers(b->lengths);
  for (int i = 0; first && second && i < a->lengths->count; i++)
    if (first[i] != second[i])
      return FAIL(err, "%s: the operands have different lengths: %d and %d, in example %d of the batch", op, first[i],
                  second[i], i);
  return first && second;
}

bool unify_lengths(cleat_tape *tape, const char *op, cleat_tensor **a, cleat_tensor **b) {
  if (!tape_ready(tape)) return false;
  if ((*a)->lengths && (*b)->lengths) return check_same_lengths(op, *a, *b);
  if ((*a)->lengths)
    *b = attach(tape, *b, (*a)->lengths, (*a)->length_axis);
  else if ((*b)->lengths)
    *a = attach(tape, *a, (*b)->lengths, (*b)->length_axis);
  return tape_ready(tape);
}

cleat_tensor *cleat_with_lengths(cleat_tape *tape, cleat_tensor *x, const cleat_tensor *lengths, int axis) {
  if (!check_operand(tape, "with_lengths", "the input", x, cleat_tensor_type(x)) ||
      !resolve_axis(&tape->ctx->error, x->shape, &axis) ||
      !check_shaped(tape, "with_lengths", "the lengths", lengths, CLEAT_INT32, SHAPE(x->shape.dims[0])))
    return NULL;
  if (axis == 0) return FAIL_OP(tape, "with_lengths: axis 0 is the batch, and cannot have lengths");
  const int32_t *values = tensor_integers(lengths);
  for (int b = 0; values && b < lengths->count; b++)
    if (values[b] < 0 || values[b] > x->shape.dims[axis])
      return FAIL_OP(tape, "with_lengths: example %d has the length %d, outside 0 to %d", b, values[b],
                     x->shape.dims[axis]);
  /* A copy, since kernels trust these values until the tape is reset. */
  cleat_tensor *checked = tape_keep(tape, tensor_from_host(tape->ctx, CLEAT_INT32, lengths->shape, values));
  return checked && (x = zero_padding(tape, x)) ? attach(tape, x, checked, axis) : NULL;
}

const cleat_tensor *cleat_lengths(const cleat_tensor *x) { return x ? x->lengths : NULL; }
