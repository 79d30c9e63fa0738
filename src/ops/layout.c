#include "ops/layout.h"

#include "base/numeric.h"
#include "ops/lengths.h"
#include "ops/sum.h"

bool copy_runs(runs from, runs to, bool add, int count, int length) {
  if (!from.tensor || !to.tensor) return false;
  cleat_context *ctx = from.tensor->ctx;
  const int piece = geometry_for(ctx, FAMILY_ELEMENTWISE)->share;
  return launch(ctx, KERNEL("layout", "copy_runs"),
                over_split_rows(count * divide_up(length, piece), min_int(length, piece)),
                ARGS(shifted_arg(from.tensor, from.start), int_arg(from.stride), shifted_arg(to.tensor, to.start),
                     int_arg(add), int_arg(to.stride), int_arg(count), int_arg(length), int_arg(piece)));
}

cleat_tensor *cleat_reshape(cleat_tape *tape, cleat_tensor *x, int rank, const int *dims) {
  shape wanted;
  if (!check_operand(tape, "reshape", "the input", x, cleat_tensor_type(x)) ||
      !make_shape(&tape->ctx->error, rank, dims, &wanted))
    return NULL;
  shape s = wanted;
  if (!fit_shape(&s, x->count))
    return FAIL_OP(tape, "reshape: the %d elements of %s do not fit the shape %s", x->count, SHAPE_TEXT(x->shape),
                   SHAPE_TEXT(wanted));
  return tape_view(tape, zero_padding(tape, x), s);
}

/* `part` is the stretch of `whole` that begins at `start` along `axis`. */
typedef struct {
  cleat_tensor *whole, *part;
  int axis, start;
} stretch;

static void copy_stretch(const stretch *where, const cleat_tensor *whole, const cleat_tensor *part, bool into_whole,
                         bool add) {
  const shape s = where->whole->shape;
  const int step = (int)shape_product(s, where->axis + 1, s.rank);
  const int length = where->part->shape.dims[where->axis] * step;
  const runs in_whole = {whole, where->start * step, s.dims[where->axis] * step};
  const runs in_part = {part, 0, length};
  copy_runs(into_whole ? in_part : in_whole, into_whole ? in_whole : in_part, add,
            (int)shape_product(s, 0, where->axis), length);
}

static bool check_stretch_axis(cleat_tape *tape, const char *op, const cleat_tensor *x, int *axis) {
  error_state *err = &tape->ctx->error;
  if (!resolve_axis(err, x->shape, axis)) return FAIL_WITHIN(err, "%s", op);
  return !x->lengths || (*axis != 0 && *axis != x->length_axis) ||
         FAIL(err, "%s: axis %d would change the input's lengths; cleat_reshape drops them", op, *axis);
}

static void slice_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const stretch *node = saved;
  copy_stretch(node, gradient_to_add_to(node->whole), gradient_of(node->part), true, true);
}

cleat_tensor *cleat_slice(cleat_tape *tape, cleat_tensor *x, int axis, int start, int length) {
  if (!check_operand(tape, "slice", "the input", x, CLEAT_FLOAT32) || !check_stretch_axis(tape, "slice", x, &axis))
    return NULL;
  if (start < 0 || length < 0 || length > x->shape.dims[axis] - start)
    return FAIL_OP(tape, "slice: %d positions from %d lie outside axis %d of %s", length, start, axis,
                   SHAPE_TEXT(x->shape));
  const stretch node = {x, tape_tensor_like(tape, x, with_dim(x->shape, axis, length)), axis, start};
  if (node.part) copy_stretch(&node, x, node.part, false, false);
  return RECORD(tape, slice_backward, node, TENSORS(x), TENSORS(node.part));
}

typedef struct {
  int count;
  stretch parts[];
} concatenate_node;

static void concatenate_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const concatenate_node *node = saved;
  for (const stretch *where = node->parts; where < node->parts + node->count; where++) {
    const sink dpart = gradient_sink(where->part);
    copy_stretch(where, gradient_of(where->whole), dpart.tensor, false, dpart.add);
  }
}

/* The result, with the lengths of any part that has them. */
static cleat_tensor *plan_concatenation(cleat_tape *tape, cleat_tensor *const *parts, int count, int *axis) {
  int64_t total = 0;
  const cleat_tensor *ragged = parts[0];
  for (int i = 0; i < count; i++) {
    if (!check_operand(tape, "concatenate", "a part", parts[i], CLEAT_FLOAT32) ||
        !check_stretch_axis(tape, "concatenate", parts[i], axis))
      return NULL;
    if (!same_shape(with_dim(parts[i]->shape, *axis, 0), with_dim(parts[0]->shape, *axis, 0)))
      return FAIL_OP(tape, "concatenate: part %d is %s and part 0 is %s, but only axis %d may differ", i,
                     SHAPE_TEXT(parts[i]->shape), SHAPE_TEXT(parts[0]->shape), *axis);
    total += parts[i]->shape.dims[*axis];
    if (parts[i]->lengths) ragged = parts[i];
  }
  if (total > MAX_ELEMENTS) return FAIL_OP(tape, "concatenate: the result is too large");
  return tape_tensor_like(tape, ragged, with_dim(ragged->shape, *axis, (int)total));
}

cleat_tensor *cleat_concatenate(cleat_tape *tape, cleat_tensor *const *parts, int count, int axis) {
  if (!tape_ready(tape)) return NULL;
  if (!parts || count < 1) return FAIL_OP(tape, "concatenate: no parts were given");
  cleat_tensor *y = plan_concatenation(tape, parts, count, &axis);
  const size_t size = sizeof(concatenate_node) + (size_t)count * sizeof(stretch);
  concatenate_node *node = y ? allocate(&tape->ctx->error, 1, size) : NULL;
  if (!node) return NULL;
  for (int start = 0; node->count < count; node->count++) {
    stretch *where = &node->parts[node->count];
    *where = (stretch){y, parts[node->count], axis, start};
    if (!unify_lengths(tape, "concatenate", &where->whole, &where->part)) break;
    copy_stretch(where, y, where->part, true, false);
    start += where->part->shape.dims[axis];
  }
  y = tape_record(tape, concatenate_backward, node, size, (tensor_list){parts, count}, TENSORS(y));
  free(node);
  return y;
}

typedef struct {
  cleat_tensor *x, *y;
  int copies;
} repeat_node;

static void repeat_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const repeat_node *node = saved;
  sum_columns(gradient_of(node->y), gradient_sink(node->x), node->copies, node->x->count);
}

cleat_tensor *repeat(cleat_tape *tape, cleat_tensor *x, shape s) {
  const repeat_node node = {x, tape_tensor(tape, s), x->count ? (int)(shape_count(s) / x->count) : 0};
  copy_runs((runs){x, 0, 0}, (runs){node.y, 0, x->count}, false, node.copies, x->count);
  return RECORD(tape, repeat_backward, node, TENSORS(x), TENSORS(node.y));
}
