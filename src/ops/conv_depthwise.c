/* Convolution in narrow groups, for which a matrix product has too few terms. */
#include "base/numeric.h"
#include "ops/conv.h"
#include "ops/reduction.h"
#include "ops/sum.h"

#include <depthwise_layout.h>

static bool serves(const cleat_context *ctx, const conv_node *node) {
  (void)ctx;
  enum { MOST_PAIRS_A_GROUP = 256 }; /* of a channel and a filter */
  const int64_t pairs = (int64_t)(node->channels / node->groups) * (node->filters / node->groups);
  return node->groups > 1 && pairs <= MOST_PAIRS_A_GROUP;
}

/* It keeps one sum at a time, and gathers its inputs one by one if the stride is over 2. */
double depthwise_tile_use(const conv_node *node) {
  return conv_row_use(node) * (node->w.across.stride <= 2 ? 0.25 : 0.1);
}

static depthwise_layout layout_of(const conv_node *node) {
  return (depthwise_layout){.w = node->w,
                            .examples = node->count,
                            .channels = divisor_of(node->channels),
                            .filters = divisor_of(node->filters),
                            .channels_a_group = divisor_of(node->channels / node->groups),
                            .filters_a_group = divisor_of(node->filters / node->groups),
                            .input_height = divisor_of(node->w.down.input),
                            .output_height = divisor_of(node->w.down.output)};
}

static kernel_id variant(const conv_node *node, const char *name) {
  return kernel_variant("conv_depthwise", name, WINDOW_DEFINES, WINDOW_VALUES(node->w));
}

/* Each element is a sum over all the taps of `planes` planes. */
static void launch_on_lines(const conv_node *node, const char *name, const cleat_tensor *like, int planes,
                            const argument *arguments, int count) {
  cleat_context *ctx = like->ctx;
  const int width = like->shape.dims[WIDTH_AXIS];
  const int64_t terms = (int64_t)planes * node->w.down.taps * node->w.across.taps;
  if (like->count > 0 && check_loop(ctx, name, terms))
    launch(ctx, variant(node, name), over_split_rows(like->count / width, width), arguments, count);
}

void depthwise_forward(const conv_node *node, const cleat_tensor *x, double constant_weight, sink y) {
  if (!y.tensor) return;
  const depthwise_layout layout = layout_of(node);
  launch_on_lines(node, "depthwise_forward", node->y, layout.channels_a_group.value,
                  ARGS(STRUCT_ARG(layout), tensor_arg(node->x->lengths), tensor_arg(x), tensor_arg(node->weight),
                       float_arg(constant_weight), tensor_arg(node->bias), SINK_ARGS(y)));
}

void depthwise_to_input(const conv_node *node, const cleat_tensor *dy, double constant_weight, sink dx) {
  if (!dx.tensor) return;
  const depthwise_layout layout = layout_of(node);
  launch_on_lines(node, "depthwise_to_input", node->x, layout.filters_a_group.value,
                  ARGS(STRUCT_ARG(layout), tensor_arg(node->x->lengths), tensor_arg(dy), tensor_arg(node->weight),
                       float_arg(constant_weight), SINK_ARGS(dx)));
}

static void forward(conv_node *node) { depthwise_forward(node, node->x, 0, overwriting(node->y)); }

static void write_weight_gradient(const conv_node *node, const cleat_tensor *dy, sink dweight) {
  cleat_context *ctx = dy->ctx;
  const depthwise_layout layout = layout_of(node);
  const int taps_across = node->w.across.taps;
  cleat_tensor *dweights = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(node->count, node->weight->count));
  if (!dweights) return;
  const int run_count = dweights->count / taps_across * divide_up(taps_across, LONGEST_RUN_OF_TAPS);
  launch_on_rows(ctx, variant(node, "depthwise_to_weight"), run_count, node->w.down.output * node->w.across.output,
                 ARGS(STRUCT_ARG(layout), tensor_arg(node->x->lengths), tensor_arg(node->x), tensor_arg(dy),
                      tensor_arg(dweights)));
  sum_columns(dweights, dweight, node->count, node->weight->count);
  tensor_release(dweights);
}

static void backward(const conv_node *node, const cleat_tensor *dy, conv_sinks d) {
  sum_down_to(dy, node->y->shape, SHAPE(1, node->filters, 1, 1), d.bias);
  if (d.weight.tensor) write_weight_gradient(node, dy, d.weight);
  depthwise_to_input(node, dy, 0, d.x);
}

const conv_algorithm conv_depthwise = {.serves = serves, .forward = forward, .backward = backward};
