#include "ops/channels_last.h"

#include "base/numeric.h"

channels_last contiguous_layout(const cleat_tensor *like, int groups, int border) {
  const int *dims = like->shape.dims;
  /* Where nothing marks the end of a row, a plane is moved as one long one. */
  const bool has_rows = like->lengths || border > 0;
  const int width = has_rows ? dims[3] : dims[2] * dims[3];
  return (channels_last){.groups = groups,
                         .examples = dims[0],
                         .channels = dims[1] / groups,
                         .height = has_rows ? dims[2] : 1,
                         .width = width,
                         .left = border,
                         .pitch = width + 2 * border,
                         .step = dims[1] / groups};
}

channels_last spaced_layout(const cleat_tensor *like) {
  enum { LINE = 16, FEWEST_ALIGNED = 2 * LINE, CROWDED_STEP = 8 * LINE };
  channels_last layout = contiguous_layout(like, 1, 0);
  if (layout.step >= FEWEST_ALIGNED) layout.step = round_up(layout.step, LINE);
  /* Such a step would put one channel of every position in the same few cache sets. */
  if (layout.step % CROWDED_STEP == 0) layout.step += LINE;
  return layout;
}

static int64_t rows_of(channels_last layout) { return (int64_t)layout.groups * layout.examples * layout.height; }

int64_t copy_size(channels_last layout) { return rows_of(layout) * layout.pitch * layout.step + CHANNELS_LAST_SLACK; }

cleat_tensor *new_copy(cleat_context *ctx, channels_last layout) {
  return tensor_new(ctx, CLEAT_FLOAT32, SHAPE((int)copy_size(layout)));
}

static grid over_chunks(channels_last layout) {
  const int chunks_a_row = divide_up(layout.width, CHUNK_POSITIONS) * divide_up(layout.step, CHUNK_CHANNELS);
  return over_rows((int)rows_of(layout) * chunks_a_row,
                   min_int(layout.width, CHUNK_POSITIONS) * min_int(layout.step, CHUNK_CHANNELS));
}

cleat_tensor *to_channels_last(const cleat_tensor *images, const cleat_tensor *lengths, channels_last layout) {
  cleat_tensor *copy = new_copy(images->ctx, layout);
  launch(images->ctx, KERNEL("conv_channels_last", "to_channels_last"), over_chunks(layout),
         ARGS(STRUCT_ARG(layout), tensor_arg(images), tensor_arg(lengths), tensor_arg(copy)));
  return copy;
}

void from_channels_last(const cleat_tensor *copy, const cleat_tensor *lengths, channels_last layout, sink images) {
  launch(images.tensor->ctx, KERNEL("conv_channels_last", "from_channels_last"), over_chunks(layout),
         ARGS(STRUCT_ARG(layout), tensor_arg(copy), tensor_arg(lengths), SINK_ARGS(images)));
}
