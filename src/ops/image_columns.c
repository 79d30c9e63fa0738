/* An image as the sequence of its columns. */
#include "base/numeric.h"
#include "ops/window.h"

enum { SQUARE_SIDE = 32 };

typedef struct {
  cleat_tensor *x, *y;
  int count, features, width;
} columns_node;

static void transpose_each(const cleat_tensor *from, sink to, int count, int rows, int columns) {
  if (!to.tensor) return;
  launch(from->ctx, kernel_variant("image_columns", "transpose_each", "-DSIDE=%d", SQUARE_SIDE),
         over_rows(count * divide_up(rows, SQUARE_SIDE) * divide_up(columns, SQUARE_SIDE), SQUARE_SIDE * SQUARE_SIDE),
         ARGS(tensor_arg(from), SINK_ARGS(to), int_arg(count), int_arg(rows), int_arg(columns)));
}

static void columns_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const columns_node *node = saved;
  transpose_each(gradient_of(node->y), gradient_sink(node->x), node->count, node->width, node->features);
}

cleat_tensor *cleat_columns(cleat_tape *tape, cleat_tensor *x) {
  if (!check_images(tape, "columns", x)) return NULL;
  const int *dims = x->shape.dims;
  columns_node node = {.x = x, .count = dims[0], .features = dims[1] * dims[2], .width = dims[3]};
  node.y = tape_tensor(tape, SHAPE(node.count, node.width, node.features));
  tensor_set_lengths(node.y, x->lengths, 1);
  transpose_each(x, overwriting(node.y), node.count, node.features, node.width);
  return RECORD(tape, columns_backward, node, TENSORS(x), TENSORS(node.y));
}
