#include "ops/transpose.h"

#include "base/numeric.h"
#include "ops/window.h"

void transpose_each(const cleat_tensor *from, sink to, transposition sizes) {
  if (!from || !to.tensor) return;
  const bool on_cpu = from->ctx->preset.kind == PRESET_CPU;
  const int side = on_cpu ? 64 : 32;
  const int squares = divide_up(sizes.to_pitch, side) * divide_up(sizes.columns, side);
  const int square_size = on_cpu ? min_int(sizes.to_pitch, side) * min_int(sizes.columns, side) : side * side;
  launch(from->ctx, kernel_variant(on_cpu ? "transpose_cpu" : "transpose", "transpose_each", "-DSIDE=%d", side),
         over_rows(sizes.count * squares, square_size),
         ARGS(tensor_arg(from), SINK_ARGS(to), int_arg(sizes.count), int_arg(sizes.rows), int_arg(sizes.columns),
              int_arg(sizes.from_pitch), int_arg(sizes.to_pitch)));
}

typedef struct {
  cleat_tensor *x, *y;
  transposition back;
} transpose_node;

static void transpose_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const transpose_node *node = saved;
  transpose_each(gradient_of(node->y), gradient_sink(node->x), node->back);
}

cleat_tensor *transposed_each(cleat_tape *tape, cleat_tensor *x, transposition sizes, shape s) {
  const transpose_node node = {x, tape_tensor(tape, s), transposition_of(sizes.count, sizes.columns, sizes.rows)};
  transpose_each(x, overwriting(node.y), sizes);
  return RECORD(tape, transpose_backward, node, TENSORS(x), TENSORS(node.y));
}

cleat_tensor *cleat_columns(cleat_tape *tape, cleat_tensor *x) {
  if (!check_images(tape, "columns", x)) return NULL;
  const int count = x->shape.dims[0];
  const int features = x->shape.dims[1] * x->shape.dims[2];
  const int width = x->shape.dims[WIDTH_AXIS];
  cleat_tensor *y = transposed_each(tape, x, transposition_of(count, features, width), SHAPE(count, width, features));
  tensor_set_lengths(y, x->lengths, 1);
  return y;
}

cleat_tensor *sequences_as_images(cleat_tape *tape, cleat_tensor *x) {
  const int count = x->shape.dims[0];
  const int frames = x->shape.dims[1];
  const int channels = x->shape.dims[2];
  cleat_tensor *y =
      transposed_each(tape, x, transposition_of(count, frames, channels), SHAPE(count, channels, 1, frames));
  tensor_set_lengths(y, x->lengths, WIDTH_AXIS);
  return y;
}
