/* Convolution without unfolding, under the cpu preset. */
#include "base/numeric.h"
#include "ops/conv.h"
#include "ops/sum.h"

#include <bordered.h>

enum { GROUPS_A_CORE = 8 };

/* The input's gradient is a correlation too, of the output's gradient within a border this wide. */
static int gradient_border(window_axis axis) { return reach_of(axis) - axis.padding; }

static int bordered_size(window_axis axis) { return axis.input + max_int(2 * axis.padding, reach_of(axis)); }

static bool serves(const cleat_context *ctx, const conv_node *node) {
  const window *w = &node->w;
  const int terms = max_int(node->depth, node->weight->count / node->channels);
  return uses_register_tiles(&ctx->preset) && node->y->count > 0 && w->down.stride == 1 && w->across.stride == 1 &&
         gradient_border(w->down) >= 0 && gradient_border(w->across) >= 0 && terms <= ctx->preset.scratch &&
         (int64_t)bordered_size(w->down) * bordered_size(w->across) < MAX_ELEMENTS;
}

/* Its vectors run along a row and are not aligned, so at best it reaches four fifths of a tile's speed. A narrow group
 * also leaves rows of the tile empty. */
double direct_tile_use(const conv_node *node, int channels_a_group) {
  enum { ENOUGH_ROWS = 4 };
  const int rows = node->groups > 1 ? min_int(channels_a_group, node->filters / node->groups) : ENOUGH_ROWS;
  return 0.8 * conv_row_use(node) * min_int(rows, ENOUGH_ROWS) / ENOUGH_ROWS;
}

/* Interleaving keeps half as many sums as a tile. */
double best_use_besides_direct(const cleat_context *ctx, const conv_node *node) {
  const double interleaved = 0.5 * share_of_vectors(node->groups, geometry_for(ctx, FAMILY_CONV)->width);
  const double best = fmax(indirect_tile_use(node), conv_interleaved.serves(ctx, node) ? interleaved : 0);
  return node->channels == node->groups && conv_depthwise.serves(ctx, node) ? fmax(best, depthwise_tile_use(node))
                                                                            : best;
}

static bool suits(const cleat_context *ctx, const conv_node *node) {
  return direct_tile_use(node, node->channels / node->groups) > best_use_besides_direct(ctx, node);
}

static bordered layout_for(const conv_node *node, int channels, int top, int left) {
  const int width = geometry_for(node->x->ctx, FAMILY_CONV)->width;
  const int pitch = bordered_size(node->w.across);
  /* An odd number of vectors keeps the planes from falling in the same cache sets. */
  const int area = ((divide_up(bordered_size(node->w.down) * pitch, width) + 1) | 1) * width;
  return (bordered){node->groups, channels / node->groups, pitch, area, top, left};
}

static bordered input_layout(const conv_node *node) {
  return layout_for(node, node->channels, node->w.down.padding, node->w.across.padding);
}

/* `like` gives the shape and lengths. */
static cleat_tensor *add_border(const cleat_tensor *values, const cleat_tensor *like, bordered layout) {
  cleat_context *ctx = like->ctx;
  const int *dims = like->shape.dims;
  const int planes = dims[0] * dims[1];
  cleat_tensor *copy = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(planes, layout.area));
  launch(ctx, KERNEL("conv_direct", "add_border"), over_rows(planes, layout.area),
         ARGS(tensor_arg(values), tensor_arg(like->lengths), int_arg(planes), int_arg(dims[2]), int_arg(dims[3]),
              STRUCT_ARG(layout), tensor_arg(copy)));
  return copy;
}

static void correlate(const conv_node *node, const cleat_tensor *image, bordered layout, bool for_gradient, sink out) {
  cleat_context *ctx = node->x->ctx;
  const cleat_tensor *like = for_gradient ? node->x : node->y;
  cleat_tensor *packed = tensor_new(ctx, CLEAT_FLOAT32, node->weight->shape);
  launch(ctx, KERNEL("conv_direct", "pack_filters"), over_rows(layout.channels, node->weight->count / layout.channels),
         ARGS(tensor_arg(node->weight), int_arg(node->groups), int_arg(node->filters / node->groups),
              int_arg(node->channels / node->groups), int_arg(node->w.down.taps * node->w.across.taps),
              int_arg(for_gradient), tensor_arg(packed)));
  launch(ctx, KERNEL("conv_direct", "correlate"),
         in_groups(min_int(count_groups(geometry_for(ctx, FAMILY_CONV), over_elements(like->count)),
                           GROUPS_A_CORE * ctx->device.cores)),
         ARGS(tensor_arg(image), STRUCT_ARG(layout), tensor_arg(packed), tensor_arg(for_gradient ? NULL : node->bias),
              STRUCT_ARG(node->w), int_arg(for_gradient), tensor_arg(like->lengths), int_arg(node->count),
              int_arg(like->shape.dims[1] / node->groups), SINK_ARGS(out), scratch_arg(ctx)));
  tensor_release(packed);
}

static void forward(conv_node *node) {
  node->copy = add_border(node->x, node->x, input_layout(node));
  correlate(node, node->copy, input_layout(node), false, overwriting(node->y));
}

static void write_weight_gradients(const conv_node *node, const cleat_tensor *dy, bordered dy_layout, conv_sinks d) {
  cleat_context *ctx = node->x->ctx;
  const bordered layout = input_layout(node);
  const int strips = divide_up((node->w.down.output - 1) * layout.pitch + node->w.across.output, STRIP);
  const int groups = min_int(node->count * strips, conv_partial_sums(node));
  cleat_tensor *dweights = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(groups, node->weight->count));
  cleat_tensor *dbiases = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(groups, node->filters));
  launch(ctx, KERNEL("conv_direct", "weight_gradients"), in_groups(groups),
         ARGS(tensor_arg(node->copy), STRUCT_ARG(layout), tensor_arg(dy), STRUCT_ARG(dy_layout), STRUCT_ARG(node->w),
              int_arg(node->count), tensor_arg(dweights), tensor_arg(dbiases), scratch_arg(ctx)));
  sum_columns(dbiases, d.bias, groups, node->filters);
  sum_columns(dweights, d.weight, groups, node->weight->count);
  tensor_release(dweights);
  tensor_release(dbiases);
}

static void backward(const conv_node *node, const cleat_tensor *dy, conv_sinks d) {
  const bordered layout =
      layout_for(node, node->filters, gradient_border(node->w.down), gradient_border(node->w.across));
  cleat_tensor *bordered_dy = add_border(dy, node->y, layout);
  if (d.weight.tensor || d.bias.tensor) write_weight_gradients(node, bordered_dy, layout, d);
  if (d.x.tensor) correlate(node, bordered_dy, layout, true, d.x);
  tensor_release(bordered_dy);
}

const conv_algorithm conv_direct = {.serves = serves, .suits = suits, .forward = forward, .backward = backward};
