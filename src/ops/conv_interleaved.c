/* Convolution in narrow groups, under the cpu preset. conv_interleaved.cl explains it. */
#include "base/numeric.h"
#include "ops/conv.h"
#include "ops/sum.h"

#include <interleaved_layout.h>

enum {
  LONGEST_STRIDE = 8, /* these two are unrolled */
  MOST_TAPS_ACROSS = 64,
  LONGEST_REACH = 256,
  MOST_WORKSPACE = 1 << 18, /* vectors */
};

/* How many windows begin before the image and yet would read it. */
static int windows_before(window_axis axis) {
  return divide_up(max_int(reach_of(axis) - axis.padding + axis.padding % axis.stride, 0), axis.stride);
}

/* The windows that begin before the image ends, or are outputs. */
static int windows_until_end(window_axis axis) {
  return max_int(divide_up(axis.padding + axis.input, axis.stride), axis.output);
}

/* The borders hold whatever a run of outputs, or of inputs going backward, may touch. */
static interleaved_layout layout_of(const conv_node *node) {
  const window_axis down = node->w.down;
  const window_axis across = node->w.across;
  interleaved_layout s = {
      .examples = node->count,
      .groups = node->groups,
      .x = {node->channels / node->groups, down.input, across.input, .top = down.padding, .left = across.padding},
      .y = {node->filters / node->groups, down.output, across.output, .top = windows_before(down),
            .left = windows_before(across)}};
  const int columns_read = (round_up(across.output, INTERLEAVED_RUN) - 1) * across.stride + reach_of(across) + 1;
  s.x.pitch = max_int(columns_read, across.padding + across.input);
  s.x.area = (down.input + 2 * down.padding) * s.x.pitch;
  s.y.pitch = s.y.left + windows_until_end(across) + INTERLEAVED_RUN - 1;
  s.y.area = (s.y.top + windows_until_end(down)) * s.y.pitch;
  s.room = s.x.planes * s.x.area + s.y.planes * s.y.area + 2 * node->weight->count / node->groups;
  return s;
}

static int64_t generous_size(window_axis axis) {
  return (int64_t)axis.input + 2 * axis.padding + reach_of(axis) + (axis.stride - 1) * INTERLEAVED_RUN;
}

/* Images with lengths are judged at one width, for the reason at conv_row_use, up to one that no line has. */
static bool fits_workspace(const conv_node *node, int planes) {
  enum { USUAL_WIDTH = 1024, ROOM_FOR_WIDER = 64 };
  const int64_t column = generous_size(node->w.down) * planes;
  const double vectors = (double)column * (double)generous_size(node->w.across);
  if (!node->x->lengths) return vectors <= MOST_WORKSPACE;
  return column <= MOST_WORKSPACE / USUAL_WIDTH && vectors <= ROOM_FOR_WIDER * MOST_WORKSPACE;
}

static bool serves(const cleat_context *ctx, const conv_node *node) {
  const window *w = &node->w;
  const int channels = node->channels / node->groups;
  const int filters = node->filters / node->groups;
  return uses_register_tiles(&ctx->preset) && conv_depthwise.serves(ctx, node) && node->x->count > 0 &&
         node->y->count > 0 && w->across.stride <= LONGEST_STRIDE && w->across.taps <= MOST_TAPS_ACROSS &&
         max_int(reach_of(w->down), reach_of(w->across)) <= LONGEST_REACH && fits_workspace(node, channels + filters);
}

/* If the groups fill vectors better than a group's channels and filters would, or a row's positions. */
static bool suits(const cleat_context *ctx, const conv_node *node) {
  const int width = geometry_for(ctx, FAMILY_CONV)->width;
  const int narrowest = min_int(node->channels, node->filters) / node->groups;
  const double use = share_of_vectors(node->groups, width);
  return narrowest < width && use >= share_of_vectors(narrowest, width) && use >= depthwise_tile_use(node);
}

/* Each work-item takes a vector of groups over a part of the examples, or several such tasks. */
static int divide_work(const conv_node *node, interleaved_layout *s) {
  const cleat_context *ctx = node->x->ctx;
  const int cores = conv_cores(node);
  s->parts = min_int(conv_partial_sums(node), node->count);
  return min_int(cores, s->parts * divide_up(node->groups, geometry_for(ctx, FAMILY_CONV)->width));
}

static cleat_tensor *new_workspace(cleat_context *ctx, interleaved_layout s, int work_items) {
  return tensor_new(ctx, CLEAT_FLOAT32, SHAPE(work_items, s.room, geometry_for(ctx, FAMILY_CONV)->width));
}

static kernel_id variant(const conv_node *node, const char *name) {
  return kernel_variant("conv_interleaved", name, WINDOW_DEFINES, WINDOW_VALUES(node->w));
}

static void forward(conv_node *node) {
  cleat_context *ctx = node->x->ctx;
  interleaved_layout s = layout_of(node);
  const int work_items = divide_work(node, &s);
  cleat_tensor *workspace = new_workspace(ctx, s, work_items);
  launch(ctx, variant(node, "interleaved_forward"), in_groups(work_items),
         ARGS(STRUCT_ARG(s), tensor_arg(node->x->lengths), tensor_arg(workspace), tensor_arg(node->x),
              tensor_arg(node->weight), tensor_arg(node->bias), tensor_arg(node->y)));
  tensor_release(workspace);
}

static void backward(const conv_node *node, const cleat_tensor *dy, conv_sinks d) {
  cleat_context *ctx = node->x->ctx;
  conv_bias_gradient(node, dy, d.bias);
  if (!d.weight.tensor && !d.x.tensor) return;
  interleaved_layout s = layout_of(node);
  const int work_items = divide_work(node, &s);
  cleat_tensor *workspace = new_workspace(ctx, s, work_items);
  cleat_tensor *dweights = d.weight.tensor ? tensor_new(ctx, CLEAT_FLOAT32, SHAPE(s.parts, node->weight->count)) : NULL;
  /* If one tensor takes both gradients, the input's is the first to be written here. */
  if (d.x.tensor == d.weight.tensor) {
    d.x.add = d.weight.add;
    d.weight.add = true;
  }
  launch(ctx, variant(node, "interleaved_backward"), in_groups(work_items),
         ARGS(STRUCT_ARG(s), tensor_arg(node->x->lengths), tensor_arg(workspace), tensor_arg(node->x),
              tensor_arg(node->weight), tensor_arg(dy), tensor_arg(dweights), SINK_ARGS(d.x)));
  sum_columns(dweights, d.weight, s.parts, node->weight->count);
  tensor_release(dweights);
  tensor_release(workspace);
}

const conv_algorithm conv_interleaved = {.serves = serves, .suits = suits, .forward = forward, .backward = backward};
