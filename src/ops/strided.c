#include "ops/strided.h"

#include "ops/lengths.h"
#include "ops/transpose.h"

#include <cleat/axes.h>
#include <strided.h>

strided_view view_in_order(shape s) {
  strided_view view = {.shape = s};
  for (int axis = 0; axis < s.rank; axis++) view.strides[axis] = (int)shape_product(s, axis + 1, s.rank);
  return view;
}

/* Drops axes of size 1, and joins neighbours that are read as one run. At least one axis is left. */
static strided_view with_fewest_axes(strided_view view) {
  strided_view fewest = {0};
  for (int axis = 0; axis < view.shape.rank; axis++) {
    const int size = view.shape.dims[axis];
    if (size == 1) continue;
    const int last = fewest.shape.rank - 1;
    const bool continues = last >= 0 && fewest.strides[last] == (int64_t)size * view.strides[axis];
    if (continues)
      fewest.shape.dims[last] *= size;
    else
      fewest.shape.dims[fewest.shape.rank++] = size;
    fewest.strides[fewest.shape.rank - 1] = view.strides[axis];
  }
  return fewest.shape.rank > 0 ? fewest : view_in_order(SHAPE(1));
}

/* Then both the reads and the writes can run along rows. */
static bool is_transposition(strided_view view, transposition *sizes) {
  const int rank = view.shape.rank;
  if (rank != 2 && rank != 3) return false;
  *sizes = transposition_of(rank == 3 ? view.shape.dims[0] : 1, view.shape.dims[rank - 1], view.shape.dims[rank - 2]);
  const bool is_one_after_another = rank == 2 || view.strides[0] == sizes->rows * sizes->columns;
  return is_one_after_another && view.strides[rank - 2] == 1 && view.strides[rank - 1] == sizes->columns;
}

static strided_layout layout_of(strided_view view) {
  const int last = view.shape.rank - 1;
  strided_layout layout = {(int)shape_product(view.shape, 0, last), view.shape.dims[last], view.strides[last],
                           .outer_count = last};
  for (int i = 0; i < last; i++) {
    layout.outer_sizes[i] = divisor_of(view.shape.dims[last - 1 - i]);
    layout.outer_strides[i] = view.strides[last - 1 - i];
  }
  return layout;
}

void copy_strided(const cleat_tensor *from, strided_view view, sink to) {
  if (!from || !to.tensor || to.tensor->count == 0) return;
  view = with_fewest_axes(view);
  transposition sizes;
  if (is_transposition(view, &sizes)) {
    transpose_each(from, to, sizes);
    return;
  }
  const strided_layout layout = layout_of(view);
  launch(from->ctx, KERNEL("strided", "copy_strided"), over_split_rows(layout.rows, layout.length),
         ARGS(tensor_arg(from), SINK_ARGS(to), STRUCT_ARG(layout)));
}

/* Axis i of the view is axis order[i] of the source. */
static strided_view reordered(shape source, const int *order) {
  const strided_view plain = view_in_order(source);
  strided_view view = plain;
  for (int axis = 0; axis < source.rank; axis++) {
    view.shape.dims[axis] = source.dims[order[axis]];
    view.strides[axis] = plain.strides[order[axis]];
  }
  return view;
}

typedef struct {
  cleat_tensor *x, *y;
  int new_places[MAX_RANK]; /* of the input's axes */
} permute_node;

static void permute_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const permute_node *node = saved;
  copy_strided(gradient_of(node->y), reordered(node->y->shape, node->new_places), gradient_sink(node->x));
}

cleat_tensor *cleat_permute(cleat_tape *tape, cleat_tensor *x, int rank, const int *axes) {
  if (!check_operand(tape, "permute", "the input", x, CLEAT_FLOAT32)) return NULL;
  if (rank != x->shape.rank)
    return FAIL_OP(tape, "permute: the input %s needs an order of %d axes, not %d", SHAPE_TEXT(x->shape), x->shape.rank,
                   rank);
  int order[MAX_RANK] = {0};
  if (!resolve_axes(&tape->ctx->error, "permute", x->shape, rank, axes, order)) return NULL;
  if (x->lengths && order[0] != 0)
    return FAIL_OP(tape, "permute: the input has lengths, so its batch must stay first; cleat_reshape drops them");
  const strided_view view = reordered(x->shape, order);
  permute_node node = {.x = x, .y = tape_tensor(tape, view.shape)};
  for (int axis = 0; axis < rank; axis++) node.new_places[order[axis]] = axis;
  tensor_set_lengths(node.y, x->lengths, node.new_places[x->length_axis]);
  copy_strided(x, view, overwriting(node.y));
  return RECORD(tape, permute_backward, node, TENSORS(x), TENSORS(node.y));
}
