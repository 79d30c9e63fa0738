/* 1x1 convolution under the cpu preset. conv_pointwise.cl explains it. */
#include "base/numeric.h"
#include "ops/conv.h"
#include "ops/sum.h"

#include <pointwise_layout.h>

static bool is_pointwise(window_axis axis) { return axis.taps == 1 && axis.stride == 1 && axis.padding == 0; }
static int area_of(const conv_node *node) { return node->w.down.input * node->w.across.input; }

static bool serves(const cleat_context *ctx, const conv_node *node) {
  enum { MOST_PLANES = 2048 };
  return uses_register_tiles(&ctx->preset) && node->groups == 1 && is_pointwise(node->w.down) &&
         is_pointwise(node->w.across) && !node->x->lengths && node->y->count > 0 &&
         max_int(node->channels, node->filters) <= MOST_PLANES;
}

static int width_of(const conv_node *node) { return geometry_for(node->x->ctx, FAMILY_CONV)->width; }

/* If a plane fills most of two vectors or more, and copies would weigh on the product. */
static bool suits(const cleat_context *ctx, const conv_node *node) {
  (void)ctx;
  enum { FEW_PLANES = 128 };
  const int area = area_of(node);
  const bool fills_vectors = area > width_of(node) && share_of_vectors(area, width_of(node)) >= 0.75;
  return fills_vectors && min_int(node->channels, node->filters) <= FEW_PLANES;
}

static pointwise_layout layout_of(const conv_node *node) {
  return (pointwise_layout){node->count,    area_of(node), node->channels, node->filters, .output_step = node->channels,
                            .input_step = 1};
}

static pointwise_layout reversed(pointwise_layout s) {
  return (pointwise_layout){
      s.examples, s.area, s.outputs, s.inputs, .output_step = s.input_step, .input_step = s.output_step};
}

static void mix_planes(const conv_node *node, pointwise_layout s, const cleat_tensor *x, const cleat_tensor *bias,
                       sink y) {
  enum { LINE = 16 };
  cleat_context *ctx = x->ctx;
  const int cores = conv_cores(node);
  const int runs = s.examples * divide_up(s.area, POINTWISE_RUN);
  s.band = round_up(divide_up(s.outputs, parts_for_cores(runs, cores)), geometry_for(ctx, FAMILY_CONV)->tile_rows);
  const int work_items = min_int(cores, runs * divide_up(s.outputs, s.band));
  s.room = s.inputs * (POINTWISE_RUN + LINE);
  cleat_tensor *workspace = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(work_items, s.room));
  launch(ctx, KERNEL("conv_pointwise", "mix_planes"), in_groups(work_items),
         ARGS(STRUCT_ARG(s), tensor_arg(workspace), tensor_arg(x), tensor_arg(node->weight), tensor_arg(bias),
              SINK_ARGS(y)));
  tensor_release(workspace);
}

static void forward(conv_node *node) { mix_planes(node, layout_of(node), node->x, node->bias, overwriting(node->y)); }

static void write_parameter_gradients(const conv_node *node, const cleat_tensor *dy, conv_sinks d) {
  cleat_context *ctx = dy->ctx;
  pointwise_layout s = layout_of(node);
  const int parts = min_int(conv_partial_sums(node), s.examples * divide_up(s.area, width_of(node)));
  s.room = (geometry_for(ctx, FAMILY_CONV)->tile_rows + min_int(s.inputs, POINTWISE_SLAB)) * POINTWISE_STRIP;
  cleat_tensor *workspace = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(parts, s.room));
  cleat_tensor *dweights = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(parts, node->weight->count));
  cleat_tensor *dbiases = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(parts, node->filters));
  launch(ctx, KERNEL("conv_pointwise", "sum_plane_products"), in_groups(parts),
         ARGS(STRUCT_ARG(s), tensor_arg(workspace), tensor_arg(node->x), tensor_arg(dy), tensor_arg(dweights),
              tensor_arg(dbiases)));
  sum_columns(dbiases, d.bias, parts, node->filters);
  sum_columns(dweights, d.weight, parts, node->weight->count);
  tensor_release(workspace);
  tensor_release(dweights);
  tensor_release(dbiases);
}

static void backward(const conv_node *node, const cleat_tensor *dy, conv_sinks d) {
  if (d.weight.tensor)
    write_parameter_gradients(node, dy, d);
  else
    conv_bias_gradient(node, dy, d.bias);
  if (d.x.tensor) mix_planes(node, reversed(layout_of(node)), dy, NULL, d.x);
}

const conv_algorithm conv_pointwise = {.serves = serves, .suits = suits, .forward = forward, .backward = backward};
