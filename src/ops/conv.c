#include "ops/conv.h"

#include "ops/sum.h"
#include "ops/transpose.h"

#include <cleat/ops.h>

static const option conv2d_options[] = {
    PAIR_OPTION(cleat_conv2d_options, kernel, 3, WINDOW_RANGE(1)),
    PAIR_OPTION(cleat_conv2d_options, stride, 1, WINDOW_RANGE(1)),
    PAIR_OPTION(cleat_conv2d_options, padding, 0, WINDOW_RANGE(0)),
    PAIR_OPTION(cleat_conv2d_options, dilation, 1, WINDOW_RANGE(1)),
    FLAG_OPTION(cleat_conv2d_options, bias, true),
    INT_OPTION(cleat_conv2d_options, groups, 1, AT_LEAST(1)),
};
const option_table conv2d_option_table = OPTION_TABLE("conv2d", cleat_conv2d_options, conv2d_options);

/* The same, without groups. */
const option_table conv_transpose2d_option_table = {"conv_transpose2d", sizeof(cleat_conv2d_options), conv2d_options,
                                                    COUNT_OF(conv2d_options) - 1};

void cleat_conv2d_options_init_sized(cleat_conv2d_options *options, size_t size) {
  options_init(&conv2d_option_table, options, size);
}

static window_axis convolution_axis(const cleat_conv2d_options *o, int axis) {
  return (window_axis){
      .taps = o->kernel[axis], .stride = o->stride[axis], .padding = o->padding[axis], .dilation = o->dilation[axis]};
}

window conv2d_window(const cleat_conv2d_options *options) {
  return (window){convolution_axis(options, 0), convolution_axis(options, 1)};
}

static const conv_algorithm *const algorithms[CONV_ALGORITHMS] = {
    [CONV_POINTWISE] = &conv_pointwise, [CONV_WINOGRAD] = &conv_winograd,       [CONV_DIRECT] = &conv_direct,
    [CONV_PHASES] = &conv_phases,       [CONV_INTERLEAVED] = &conv_interleaved, [CONV_INDIRECT] = &conv_indirect,
    [CONV_SHALLOW] = &conv_shallow,     [CONV_IMPLICIT] = &conv_implicit,       [CONV_UNFOLDED] = &conv_unfolded,
    [CONV_DEPTHWISE] = &conv_depthwise};

/* CONV_AUTO if none takes the node's groups together. */
static conv_choice choose_algorithm(const cleat_context *ctx, const conv_node *node) {
  const conv_choice preferred = (conv_choice)ctx->preset.conv_algorithm;
  if (preferred != CONV_AUTO && algorithms[preferred]->serves(ctx, node)) return preferred;
  if (preferred == CONV_UNFOLDED) return CONV_AUTO;
  for (conv_choice choice = CONV_AUTO + 1; choice < CONV_ALGORITHMS; choice++) {
    const conv_algorithm *algorithm = algorithms[choice];
    if (algorithm->serves(ctx, node) && (!algorithm->suits || algorithm->suits(ctx, node))) return choice;
  }
  return CONV_AUTO;
}

/* An algorithm that fails its check gives way to the one that serves every case. That leaves no error. */
static bool try_algorithm(conv_node *node, conv_choice choice, bool with_gradients) {
  cleat_context *ctx = node->x->ctx;
  if (algorithms[choice]->choose_tiles) algorithms[choice]->choose_tiles(ctx, node);
  if (node->y->count == 0 || conv_check(node, choice, with_gradients)) return true;
  if (choice != CONV_UNFOLDED && context_fall_back(ctx, "the unfolded one takes over"))
    ctx->preset.conv_algorithm = CONV_UNFOLDED;
  return false;
}

const conv_algorithm *conv_trusted_algorithm(conv_node *node, bool with_gradients) {
  const conv_choice choice = choose_algorithm(node->x->ctx, node);
  if (choice == CONV_AUTO) {
    error_set(&node->x->ctx->error, "no algorithm convolves these %d groups together", node->groups);
    return NULL;
  }
  if (try_algorithm(node, choice, with_gradients)) return algorithms[choice];
  return healthy(node->x->ctx) ? conv_trusted_algorithm(node, with_gradients) : NULL;
}

void conv_measure(conv_node *node) {
  node->count = node->x->shape.dims[0];
  node->channels = node->x->shape.dims[1];
  node->filters = node->weight->shape.dims[0];
  node->groups = node->channels / node->weight->shape.dims[1];
  node->depth = node->weight->count / node->filters;
}

int conv_cores(const conv_node *node) {
  enum { MOVING_AN_ELEMENT = 16 }; /* in multiply-adds */
  return cores_worth_waking(node->x->ctx, node->y->count * ((double)node->depth + MOVING_AN_ELEMENT));
}

double conv_row_use(const conv_node *node) {
  if (node->x->lengths) return 1;
  return share_of_vectors(node->w.across.output, geometry_for(node->x->ctx, FAMILY_CONV)->width);
}

int conv_partial_sums(const conv_node *node) {
  return min_int(conv_cores(node), most_partial_sums(node->weight->count));
}

bool conv_begin(cleat_tape *tape, conv_node *node) {
  conv_measure(node);
  node->y = slide_window(tape, "conv2d", node->x, &node->w, node->filters);
  return node->y != NULL;
}

typedef struct {
  conv_node node;
  const conv_algorithm *algorithm;
} recorded_convolution;

static void conv_backward(cleat_context *ctx, const void *saved) {
  const recorded_convolution *recorded = saved;
  const conv_node *node = &recorded->node;
  conv_sinks d;
  d.bias = gradient_sink(node->bias);
  d.weight = gradient_sink(node->weight);
  d.x = gradient_sink(node->x);
  if (healthy(ctx)) recorded->algorithm->backward(node, gradient_of(node->y), d);
}

cleat_tensor *conv_run(cleat_tape *tape, conv_node *node, conv_choice choice) {
  algorithms[choice]->forward(node);
  tape_keep(tape, node->copy);
  const recorded_convolution recorded = {*node, algorithms[choice]};
  return RECORD(tape, conv_backward, recorded, TENSORS(node->x, node->weight, node->bias), TENSORS(node->y));
}

static cleat_tensor *convolve(cleat_tape *tape, conv_node node);

static cleat_tensor *part_of_group(cleat_tape *tape, const conv_node *node, cleat_tensor *whole, int axis, int group) {
  if (!whole) return NULL;
  const int size = whole->shape.dims[axis] / node->groups;
  return cleat_slice(tape, whole, axis, group * size, size);
}

static cleat_tensor *convolve_each_group(cleat_tape *tape, const conv_node *node) {
  cleat_tensor **parts = NEW(&tape->ctx->error, cleat_tensor *, node->groups);
  for (int group = 0; parts && group < node->groups && tape_ready(tape); group++) {
    conv_node part = {.w = node->w};
    part.x = part_of_group(tape, node, node->x, 1, group);
    part.weight = part_of_group(tape, node, node->weight, 0, group);
    part.bias = part_of_group(tape, node, node->bias, 0, group);
    parts[group] = convolve(tape, part);
  }
  cleat_tensor *y = cleat_concatenate(tape, parts, node->groups, 1);
  free(parts);
  return y;
}

/* Filters as wide as the image give a CPU long sums if their columns are taken as channels. The indirect way does as
 * much itself, with one group. */
static bool has_grouped_whole_rows(const conv_node *node) {
  enum { SHORTEST_ROW = 8 };
  const preset *settings = &node->x->ctx->preset;
  const int *dims = node->x->shape.dims;
  const window_axis across = node->w.across;
  const bool is_grouped = node->weight->shape.dims[1] < dims[1];
  const bool spans_rows = across.taps == dims[WIDTH_AXIS] && across.padding == 0 && across.dilation == 1;
  const bool has_results = node->x->count > 0 && windows_within(node->w.down, dims[2]) > 0;
  return uses_register_tiles(settings) && settings->conv_algorithm != CONV_UNFOLDED && is_grouped && spans_rows &&
         across.taps >= SHORTEST_ROW && has_results && !node->x->lengths;
}

/* [N, C, H, W] as [N, C W, H, 1]. */
static cleat_tensor *columns_as_channels(cleat_tape *tape, cleat_tensor *x) {
  const int *dims = x->shape.dims;
  return transposed_each(tape, x, transposition_of(dims[0] * dims[1], dims[2], dims[3]),
                         SHAPE(dims[0], dims[1] * dims[3], dims[2], 1));
}

static cleat_tensor *convolve_whole_rows(cleat_tape *tape, conv_node node) {
  node.x = columns_as_channels(tape, node.x);
  node.weight = columns_as_channels(tape, node.weight);
  node.w.across = (window_axis){.taps = 1, .stride = 1, .dilation = 1};
  return convolve(tape, node);
}

static cleat_tensor *convolve(cleat_tape *tape, conv_node node) {
  if (!tape_ready(tape) || !node.x || !node.weight) return NULL;
  if (has_grouped_whole_rows(&node)) return convolve_whole_rows(tape, node);
  if (!conv_begin(tape, &node)) return NULL;
  const conv_choice choice = choose_algorithm(tape->ctx, &node);
  if (choice == CONV_AUTO) return convolve_each_group(tape, &node);
  const bool trains = tape_records(tape, TENSORS(node.x, node.weight, node.bias));
  return try_algorithm(&node, choice, trains) ? conv_run(tape, &node, choice) : convolve(tape, node);
}

bool check_groups(error_state *err, const char *op, int channels, int filters, int groups) {
  return (channels % groups == 0 && filters % groups == 0) ||
         FAIL(err, "%s: %d channels and %d filters do not both divide into %d groups", op, channels, filters, groups);
}

cleat_tensor *cleat_conv2d(cleat_tape *tape, cleat_tensor *x, cleat_tensor *weight, cleat_tensor *bias,
                           const cleat_conv2d_options *options) {
  cleat_conv2d_options o;
  if (!check_images(tape, "conv2d", x) || !check_operand(tape, "conv2d", "the weight", weight, CLEAT_FLOAT32) ||
      !options_adopt(&tape->ctx->error, &conv2d_option_table, &o, options))
    return NULL;
  const int *dims = weight->shape.dims;
  const int channels = x->shape.dims[1];
  if (weight->shape.rank != 4 || weight->count == 0)
    return FAIL_OP(tape, "conv2d: the weight must be [filters, C, kh, kw], not %s", SHAPE_TEXT(weight->shape));
  if (!check_groups(&tape->ctx->error, "conv2d", channels, dims[0], o.groups)) return NULL;
  if (dims[1] != channels / o.groups)
    return FAIL_OP(tape, "conv2d: the input %s has %d channels%s but the weight %s expects %d", SHAPE_TEXT(x->shape),
                   channels / o.groups, o.groups > 1 ? " in a group" : "", SHAPE_TEXT(weight->shape), dims[1]);
  if (bias && !check_shaped(tape, "conv2d", "the bias", bias, CLEAT_FLOAT32, SHAPE(dims[0]))) return NULL;

  o.kernel[0] = dims[2];
  o.kernel[1] = dims[3];
  return convolve(tape, (conv_node){.x = x, .weight = weight, .bias = bias, .w = conv2d_window(&o)});
}
