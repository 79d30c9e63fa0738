/* Convolution without unfolding, under the gpu preset. */
#include "base/numeric.h"
#include "ops/conv.h"
#include "ops/tiling.h"

#include <conv_layout.h>

#define WINDOW_DEFINES                                                                                                 \
  "-DTAPS_DOWN=%d -DSTRIDE_DOWN=%d -DDILATION_DOWN=%d -DTAPS_ACROSS=%d -DSTRIDE_ACROSS=%d -DDILATION_ACROSS=%d"
#define WINDOW_VALUES(w)                                                                                               \
  (w).down.taps, (w).down.stride, (w).down.dilation, (w).across.taps, (w).across.stride, (w).across.dilation

static image_layout images_of(int planes, int height, int width) {
  return (image_layout){planes, height, planes * height * width, divisor_of(width), divisor_of(height * width)};
}

static conv_layout layout_of(const conv_node *node) {
  const window *w = &node->w;
  return (conv_layout){node->count, w->down.padding, w->across.padding,
                       images_of(node->channels, w->down.input, w->across.input),
                       images_of(node->filters, w->down.output, w->across.output)};
}

static int count_outputs(const conv_node *node) { return node->y->count / node->filters; }

/* `p` gives the sizes and the results; conv_implicit.cl says what each pass multiplies. */
static void run_pass(const conv_node *node, conv_pass pass, const cleat_tensor *left, const cleat_tensor *right,
                     product p) {
  cleat_context *ctx = node->x->ctx;
  const bool for_weights = pass == WEIGHT_GRADIENT;
  const tiling tiles =
      choose_tiling(ctx, FAMILY_CONV, (tiling_request){p.m, p.n, p.k, .may_divide = for_weights, .may_be_wide = true});
  const conv_layout layout = layout_of(node);
  const tiled_results results = tiled_results_begin(ctx, p, tiles);
  const product *to = &results.written;
  launch(ctx,
         kernel_variant("conv_implicit", "convolve", TILING_DEFINES " " WINDOW_DEFINES " -DPASS=%d -DROW_SUMS=%d",
                        TILING_VALUES(tiles), WINDOW_VALUES(node->w), pass, for_weights),
         in_groups(tiles.groups),
         ARGS(int_arg(p.m), int_arg(p.n), int_arg(p.k), STRUCT_ARG(layout), tensor_arg(node->x->lengths),
              tensor_arg(left), tensor_arg(right), tensor_arg(to->bias), view_arg(to->c.memory, to->c.offset),
              int_arg(to->add), SINK_ARGS(to->row_sums), int_arg(tiles.part_depth)));
  tiled_results_end(ctx, &results);
}

static bool implicit_serves(const cleat_context *ctx, const conv_node *node) {
  /* A group takes the whole of each sum, except in the weight's gradient. */
  const int terms = max_int(node->depth, node->weight->count / node->channels);
  return ctx->preset.kind == PRESET_GPU && node->y->count > 0 && terms <= DEEPEST_PART;
}

static void implicit_forward(cleat_tape *tape, conv_node *node) {
  (void)tape;
  run_pass(node, FORWARD_PASS, node->weight, node->x,
           (product){node->filters, count_outputs(node), node->depth, .c = matrix_of(node->y, 0), .bias = node->bias});
}

static void pour_weight_gradients(const conv_node *node, const cleat_tensor *dy) {
  const sink dweight = gradient_sink(node->weight);
  /* The bias's gradient comes only as a by-product of the weight's. */
  cleat_tensor *unwanted = dweight.tensor ? NULL : tensor_new(dy->ctx, CLEAT_FLOAT32, node->weight->shape);
  run_pass(node, WEIGHT_GRADIENT, dy, node->x,
           (product){node->filters, node->depth, count_outputs(node),
                     .c = matrix_of(unwanted ? unwanted : dweight.tensor, node->depth), .add = dweight.add,
                     .row_sums = gradient_sink(node->bias)});
  tensor_release(unwanted);
}

static void implicit_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const conv_node *node = saved;
  const cleat_tensor *dy = gradient_of(node->y);
  if (wants_gradient(node->weight) || wants_gradient(node->bias)) pour_weight_gradients(node, dy);
  const sink dx = gradient_sink(node->x);
  if (!dx.tensor) return;
  run_pass(node, INPUT_GRADIENT, node->weight, dy,
           (product){node->channels, node->x->count / node->channels, node->weight->count / node->channels,
                     .c = matrix_of(dx.tensor, 0), .add = dx.add});
}

const conv_algorithm conv_implicit = {implicit_serves, implicit_forward, implicit_backward};

enum { MOST_SHALLOW_TERMS = 32, BLOCK_FILTERS = 16 };

static bool shallow_serves(const cleat_context *ctx, const conv_node *node) {
  return node->depth <= MOST_SHALLOW_TERMS && implicit_serves(ctx, node);
}

static void shallow_forward(cleat_tape *tape, conv_node *node) {
  const conv_layout layout = layout_of(node);
  const kernel_id id =
      kernel_variant("conv_shallow", "convolve_shallow", WINDOW_DEFINES " -DMOST_TERMS=%d -DBLOCK_FILTERS=%d",
                     WINDOW_VALUES(node->w), MOST_SHALLOW_TERMS, BLOCK_FILTERS);
  const int group = group_size_of(tape->ctx, id);
  if (group == 0) return;
  launch(tape->ctx, id, in_groups(divide_up(count_outputs(node), group) * divide_up(node->filters, BLOCK_FILTERS)),
         ARGS(STRUCT_ARG(layout), tensor_arg(node->x->lengths), tensor_arg(node->x), tensor_arg(node->weight),
              tensor_arg(node->bias), tensor_arg(node->y)));
}

const conv_algorithm conv_shallow = {shallow_serves, shallow_forward, implicit_backward};
