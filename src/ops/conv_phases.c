/* Strided convolution as direct convolution, under the cpu preset. The elements that lie a stride apart are a phase of
 * an image or a filter, and each phase becomes a channel. */
#include "base/numeric.h"
#include "ops/conv.h"

enum { LONGEST_STRIDE = 4 };

static int phases_of(window_axis axis) { return min_int(axis.stride, axis.taps); }

static window_axis phased_axis(window_axis axis) {
  const int taps = divide_up(axis.taps, axis.stride);
  return (window_axis){
      .input = axis.output + taps - 1, .output = axis.output, .taps = taps, .stride = 1, .dilation = 1};
}

/* As conv_phases.cl takes them. */
static window_axis split_of_image(window_axis axis) {
  return (window_axis){axis.input, phased_axis(axis).input, phases_of(axis), axis.stride, axis.padding, 1};
}

static window_axis split_of_filter(window_axis axis) {
  return (window_axis){axis.taps, phased_axis(axis).taps, phases_of(axis), axis.stride, 0, 1};
}

static window image_split(window w) { return (window){split_of_image(w.down), split_of_image(w.across)}; }
static window filter_split(window w) { return (window){split_of_filter(w.down), split_of_filter(w.across)}; }

static double size_of_phases(const cleat_tensor *whole, window split) {
  const double planes = (double)whole->shape.dims[0] * whole->shape.dims[1];
  return planes * split.down.taps * split.across.taps * split.down.output * split.across.output;
}

static bool serves(const cleat_context *ctx, const conv_node *node) {
  const window w = node->w;
  const double weights = size_of_phases(node->weight, filter_split(w));
  const double terms = weights / min_int(node->filters, node->channels * phases_of(w.down) * phases_of(w.across));
  const int stride = max_int(w.down.stride, w.across.stride);
  return uses_register_tiles(&ctx->preset) && node->x->count > 0 && node->y->count > 0 && stride > 1 &&
         stride <= LONGEST_STRIDE && w.down.dilation == 1 && w.across.dilation == 1 && terms <= ctx->preset.scratch &&
         size_of_phases(node->x, image_split(w)) < 0.5 * MAX_ELEMENTS;
}

/* Phases of a filter are filled out with zeros, which cost as much as any other tap. */
static bool suits(const cleat_context *ctx, const conv_node *node) {
  const double cheaper_copies = 1.1; /* splitting rows, against transposing a few channels */
  const int channels = node->channels / node->groups * phases_of(node->w.down) * phases_of(node->w.across);
  const double useful_taps = node->weight->count / size_of_phases(node->weight, filter_split(node->w));
  return cheaper_copies * useful_taps * direct_tile_use(node, channels) > best_use_besides_direct(ctx, node);
}

static cleat_tensor *new_phases(const cleat_tensor *whole, window split) {
  const int *dims = whole->shape.dims;
  const int channels = dims[1] * split.down.taps * split.across.taps;
  return tensor_new(whole->ctx, CLEAT_FLOAT32, SHAPE(dims[0], channels, split.down.output, split.across.output));
}

static kernel_id variant(window split, const char *name) {
  return kernel_variant("conv_phases", name, "-DSTRIDE_ACROSS=%d", split.across.stride);
}

static cleat_tensor *split_phases(const cleat_tensor *whole, window split) {
  const int planes = whole->shape.dims[0] * whole->shape.dims[1];
  cleat_tensor *phases = new_phases(whole, split);
  launch(whole->ctx, variant(split, "split_phases"),
         over_rows(planes * split.down.taps * split.down.output, split.across.taps * split.across.output),
         ARGS(tensor_arg(whole), tensor_arg(whole->lengths), STRUCT_ARG(split), int_arg(planes),
              int_arg(whole->shape.dims[1]), tensor_arg(phases)));
  return phases;
}

static void merge_phases(const cleat_tensor *phases, const cleat_tensor *like, window split, sink whole) {
  const int planes = like->shape.dims[0] * like->shape.dims[1];
  if (!whole.tensor) return;
  launch(like->ctx, variant(split, "merge_phases"), over_rows(planes * split.down.input, split.across.input),
         ARGS(tensor_arg(phases), tensor_arg(like->lengths), STRUCT_ARG(split), int_arg(planes),
              int_arg(like->shape.dims[1]), SINK_ARGS(whole)));
}

/* The caller releases its `x` and `weight`. */
static bool phase_node(const conv_node *node, cleat_tensor *x, conv_node *phased) {
  *phased = *node;
  phased->x = x;
  phased->weight = split_phases(node->weight, filter_split(node->w));
  phased->w = (window){phased_axis(node->w.down), phased_axis(node->w.across)};
  if (!healthy(node->x->ctx)) return false;
  conv_measure(phased);
  return true;
}

static void forward(conv_node *node) {
  conv_node phased;
  if (phase_node(node, split_phases(node->x, image_split(node->w)), &phased)) conv_direct.forward(&phased);
  node->copy = phased.copy;
  tensor_release(phased.x);
  tensor_release(phased.weight);
}

/* Going backward, the direct way reads its own copy of the input, so `x` is free to take the gradient. */
static void backward(const conv_node *node, const cleat_tensor *dy, conv_sinks d) {
  conv_node phased;
  cleat_tensor *dweight = d.weight.tensor ? new_phases(node->weight, filter_split(node->w)) : NULL;
  if (phase_node(node, new_phases(node->x, image_split(node->w)), &phased)) {
    conv_direct.backward(&phased, dy,
                         (conv_sinks){d.bias, overwriting(dweight), overwriting(d.x.tensor ? phased.x : NULL)});
    merge_phases(dweight, node->weight, filter_split(node->w), d.weight);
    merge_phases(phased.x, node->x, image_split(node->w), d.x);
  }
  tensor_release(phased.x);
  tensor_release(phased.weight);
  tensor_release(dweight);
}

const conv_algorithm conv_phases = {.serves = serves, .suits = suits, .forward = forward, .backward = backward};
