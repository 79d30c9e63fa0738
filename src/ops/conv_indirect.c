/* Convolution with vectors along the channels, under the cpu preset. conv_indirect.cl explains it. */
#include "base/numeric.h"
#include "ops/channels_last.h"
#include "ops/conv.h"
#include "ops/sum.h"
#include "ops/transpose.h"

#include <indirect_layout.h>

enum {
  FEW_CHANNELS = 32,
  MOST_TAPS = 1 << 14,
  SLAB_FLOATS = 1 << 16, /* of weights, which stay in the second-level cache */
  TALLEST_TILE = 16,
  THINNEST_SLAB = 32,
  THICKEST_SLAB = 512,
  POSITIONS_TO_REPAY_PACKING = 256,
  POSITIONS_TO_REPAY_A_PARTIAL_SUM = 1024,
};

/* With few channels, one tap is too short a product. But a row of taps is contiguous in the copy, and so can be taken
 * as a single tap with all their channels. */
static bool joins_taps(const conv_node *node) {
  const window_axis across = node->w.across;
  return node->channels / node->groups < FEW_CHANNELS && across.taps > 1 && across.dilation == 1;
}

static channels_last input_layout(const conv_node *node) {
  return joins_taps(node) ? contiguous_layout(node->x, node->groups, node->w.across.padding) : spaced_layout(node->x);
}

static indirect_layout layout_of(const conv_node *node) {
  indirect_layout s = {.w = node->w,
                       .examples = node->count,
                       .groups = node->groups,
                       .channels = node->channels / node->groups,
                       .filters = node->filters / node->groups,
                       .x_step = input_layout(node).step,
                       .y_step = spaced_layout(node->y).step,
                       .x_group_step = node->channels / node->groups};
  if (!joins_taps(node)) return s;
  s.channels *= s.w.across.taps;
  s.w.across.input += 2 * s.w.across.padding;
  s.w.across.padding = 0;
  s.w.across.taps = 1;
  s.x_group_step = (int)((copy_size(input_layout(node)) - CHANNELS_LAST_SLACK) / s.groups);
  return s;
}

static int taps_of(indirect_layout s) { return s.w.down.taps * s.w.across.taps; }
static int positions_of(indirect_layout s) { return s.examples * s.w.down.output * s.w.across.output; }

static bool serves(const cleat_context *ctx, const conv_node *node) {
  return uses_register_tiles(&ctx->preset) && node->x->count > 0 && node->y->count > 0 &&
         copy_size(input_layout(node)) < MAX_ELEMENTS && copy_size(spaced_layout(node->y)) < MAX_ELEMENTS &&
         taps_of(layout_of(node)) <= MOST_TAPS;
}

static int panel_of(const conv_node *node) {
  const kernel_geometry *geometry = geometry_for(node->x->ctx, FAMILY_CONV);
  return geometry->tile_vectors * geometry->width;
}

static double tile_use_along(const conv_node *node, int count) {
  const kernel_geometry *geometry = geometry_for(node->x->ctx, FAMILY_CONV);
  const int vectors = min_int(divide_up(count, geometry->width), geometry->tile_vectors);
  return share_of_vectors(count, geometry->width) * (1 + (double)vectors / geometry->tile_vectors) / 2;
}

/* Two of the three passes run along the filters, and one along the channels. */
double indirect_tile_use(const conv_node *node) {
  const indirect_layout s = layout_of(node);
  return 3 / (2 / tile_use_along(node, s.filters) + 1 / tile_use_along(node, s.channels));
}

static bool suits(const cleat_context *ctx, const conv_node *node) {
  return !conv_depthwise.serves(ctx, node) || indirect_tile_use(node) > depthwise_tile_use(node);
}

/* Equal slabs of `depth`, in whole `units`, against panels of `columns`. */
static int slab_of(const conv_node *node, indirect_layout s, int depth, int columns, int unit) {
  const int span = min_int(round_up(columns, geometry_for(node->x->ctx, FAMILY_CONV)->width), panel_of(node));
  const int thickest = clamp_int(SLAB_FLOATS / (taps_of(s) * span), THINNEST_SLAB, THICKEST_SLAB);
  return round_up(divide_up(depth, divide_up(depth, thickest)), unit);
}

/* A core for each part of the positions shares the work evenly, but each packs all the weights. With few positions,
 * there are only as many parts as make the tasks come out even. */
static int count_parts(int cores, int tasks_a_part, int positions) {
  if (positions / cores >= POSITIONS_TO_REPAY_PACKING) return cores;
  return min_int(parts_for_cores(tasks_a_part, cores), positions);
}

static void launch_pass(const conv_node *node, const char *name, indirect_plan plan, int work_items,
                        const argument *operands, int count) {
  enum { SHARED_ARGUMENTS = 4, MOST_OPERANDS = 5 };
  cleat_context *ctx = node->x->ctx;
  const indirect_layout s = layout_of(node);
  cleat_tensor *workspace = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(work_items, plan.room));
  argument arguments[SHARED_ARGUMENTS + MOST_OPERANDS] = {STRUCT_ARG(s), STRUCT_ARG(plan), tensor_arg(node->y->lengths),
                                                          tensor_arg(workspace)};
  for (int i = 0; i < count; i++) arguments[SHARED_ARGUMENTS + i] = operands[i];
  launch(ctx, KERNEL("conv_indirect", name), in_groups(work_items), arguments, SHARED_ARGUMENTS + count);
  tensor_release(workspace);
}

/* Where taps are joined, a filter [channels, down, across] is taken as [across, channels, down]. */
static cleat_tensor *arranged_weight(const conv_node *node) {
  if (!joins_taps(node)) return tensor_retain(node->weight);
  const int across = node->w.across.taps;
  cleat_tensor *joined = tensor_new(node->x->ctx, CLEAT_FLOAT32, node->weight->shape);
  transpose_each(node->weight, overwriting(joined), transposition_of(node->filters, node->depth / across, across));
  return joined;
}

static void forward(conv_node *node) {
  const indirect_layout s = layout_of(node);
  const int cores = conv_cores(node);
  const int panels = s.groups * divide_up(s.filters, panel_of(node));
  indirect_plan plan = {.parts = count_parts(cores, panels, positions_of(s)),
                        .slab = slab_of(node, s, s.channels, s.filters, 1)};
  plan.room = (BLOCK_POSITIONS + plan.slab * taps_of(s)) * panel_of(node);
  cleat_tensor *weight = arranged_weight(node);
  node->copy = to_channels_last(node->x, node->x->lengths, input_layout(node));
  launch_pass(node, "indirect_forward", plan, min_int(cores, plan.parts * panels),
              ARGS(tensor_arg(node->copy), tensor_arg(weight), tensor_arg(node->bias), tensor_arg(node->y)));
  tensor_release(weight);
}

static void write_input_gradient(const conv_node *node, const cleat_tensor *dy, sink dx) {
  const indirect_layout s = layout_of(node);
  const int cores = conv_cores(node);
  const int panels = s.groups * divide_up(s.channels, panel_of(node));
  const int shared_panels = joins_taps(node) ? 1 : panels;
  const int bands = count_parts(cores, shared_panels, positions_of(s));
  indirect_plan plan = {.parts = min_int(bands, s.examples * s.w.down.input),
                        .slab = slab_of(node, s, s.filters, s.channels, 1)};
  plan.room = plan.slab * taps_of(s) * panel_of(node);
  cleat_tensor *weight = arranged_weight(node);
  cleat_tensor *copy = new_copy(node->x->ctx, input_layout(node));
  launch_pass(node, "indirect_to_input", plan, min_int(cores, plan.parts * shared_panels),
              ARGS(tensor_arg(dy), tensor_arg(weight), tensor_arg(copy)));
  from_channels_last(copy, node->x->lengths, input_layout(node), dx);
  tensor_release(copy);
  tensor_release(weight);
}

/* A part of the positions costs a whole partial gradient, so with few of them it is the slabs that are cut finer. */
static indirect_plan plan_weight_pass(const conv_node *node, indirect_layout s, int cores, int panels) {
  const int rows = s.filters >= panel_of(node) ? geometry_for(node->x->ctx, FAMILY_CONV)->tile_rows : TALLEST_TILE;
  indirect_plan plan = {.parts = cores, .slab = slab_of(node, s, s.channels, s.filters, rows)};
  const int most_parts = min_int(most_partial_sums(node->weight->count), positions_of(s));
  if (cores > most_parts || positions_of(s) / cores < POSITIONS_TO_REPAY_A_PARTIAL_SUM) {
    const int cuts = parts_for_cores(panels * divide_up(s.channels, plan.slab), cores);
    plan.slab = round_up(divide_up(plan.slab, cuts), rows);
    plan.parts = clamp_int(cores / (panels * divide_up(s.channels, plan.slab)), 1, most_parts);
  }
  plan.slab = min_int(plan.slab, s.channels);
  plan.room = plan.slab * taps_of(s) * panel_of(node);
  return plan;
}

/* In the order of arranged_weight. */
static void sum_parameter_gradients(const conv_node *node, const cleat_tensor *dy, sink dweight, sink dbias) {
  cleat_context *ctx = node->x->ctx;
  const indirect_layout s = layout_of(node);
  const int cores = conv_cores(node);
  const int panels = s.groups * divide_up(s.filters, panel_of(node));
  const indirect_plan plan = plan_weight_pass(node, s, cores, panels);
  const int tasks = panels * divide_up(s.channels, plan.slab);
  cleat_tensor *partial =
      plan.parts > 1 ? tensor_new(ctx, CLEAT_FLOAT32, SHAPE(plan.parts, node->weight->count)) : NULL;
  const sink to = partial ? overwriting(partial) : dweight;
  cleat_tensor *dbiases = dbias.tensor ? tensor_new(ctx, CLEAT_FLOAT32, SHAPE(plan.parts, node->filters)) : NULL;
  launch_pass(node, "indirect_to_weight", plan, min_int(cores, plan.parts * tasks),
              ARGS(tensor_arg(node->copy), tensor_arg(dy), SINK_ARGS(to), tensor_arg(dbiases)));
  sum_columns(partial, dweight, plan.parts, node->weight->count);
  sum_columns(dbiases, dbias, plan.parts, node->filters);
  tensor_release(partial);
  tensor_release(dbiases);
}

static void write_parameter_gradients(const conv_node *node, const cleat_tensor *dy, sink dweight, sink dbias) {
  if (!joins_taps(node)) {
    sum_parameter_gradients(node, dy, dweight, dbias);
    return;
  }
  const int across = node->w.across.taps;
  cleat_tensor *joined = tensor_new(node->x->ctx, CLEAT_FLOAT32, node->weight->shape);
  sum_parameter_gradients(node, dy, overwriting(joined), dbias);
  transpose_each(joined, dweight, transposition_of(node->filters, across, node->depth / across));
  tensor_release(joined);
}

static void backward(const conv_node *node, const cleat_tensor *dy, conv_sinks d) {
  /* Summing both together writes the bias's gradient out of turn, so they must not be one. */
  const bool together = d.weight.tensor && d.weight.tensor != d.bias.tensor;
  if (!together) conv_bias_gradient(node, dy, d.bias);
  if (!d.weight.tensor && !d.x.tensor) return;
  cleat_tensor *dy_copy = to_channels_last(dy, node->y->lengths, spaced_layout(node->y));
  if (d.weight.tensor) write_parameter_gradients(node, dy_copy, d.weight, together ? d.bias : (sink){0});
  if (d.x.tensor) write_input_gradient(node, dy_copy, d.x);
  tensor_release(dy_copy);
}

const conv_algorithm conv_indirect = {.serves = serves, .suits = suits, .forward = forward, .backward = backward};
