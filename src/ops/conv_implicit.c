/* Convolution without unfolding, under the gpu preset. */
#include "base/numeric.h"
#include "ops/conv.h"

static image_layout images_of(int planes, int height, int width) {
  return (image_layout){planes, height, planes * height * width, divisor_of(width), divisor_of(height * width)};
}

conv_layout conv_layout_of(const conv_node *node) {
  const window *w = &node->w;
  return (conv_layout){node->count, w->down.padding, w->across.padding,
                       images_of(node->channels, w->down.input, w->across.input),
                       images_of(node->filters, w->down.output, w->across.output)};
}

/* conv_implicit.cl says what each pass multiplies. */
static tiling_request request_for(const conv_node *node, conv_pass pass) {
  const int outputs = node->y->count / node->filters;
  const int inputs = node->x->count / node->channels;
  if (pass == FORWARD_PASS) return (tiling_request){node->filters, outputs, node->depth, .may_be_wide = true};
  if (pass == INPUT_GRADIENT)
    return (tiling_request){node->channels, inputs, node->weight->count / node->channels, .may_be_wide = true};
  return (tiling_request){node->filters, node->depth, outputs, .may_divide = true, .may_be_wide = true};
}

void implicit_choose_tiles(const cleat_context *ctx, conv_node *node) {
  for (conv_pass pass = 0; pass < CONV_PASSES; pass++)
    node->tiles[pass] = choose_tiling(ctx, FAMILY_CONV, request_for(node, pass));
}

/* `p` gives only the results. */
static void run_pass(const conv_node *node, conv_pass pass, const cleat_tensor *left, const cleat_tensor *right,
                     product p) {
  cleat_context *ctx = node->x->ctx;
  const bool for_weights = pass == WEIGHT_GRADIENT;
  const tiling_request request = with_tile_of(request_for(node, pass), node->tiles[pass]);
  const tiling tiles = choose_tiling(ctx, FAMILY_CONV, request);
  p.m = request.m;
  p.n = request.n;
  p.k = request.k;
  const conv_layout layout = conv_layout_of(node);
  const tiled_results results = tiled_results_begin(ctx, p, tiles);
  const tile_grid numbering = grid_of(tiles, p.m, p.n);
  const product *to = &results.written;
  launch(ctx,
         kernel_variant("conv_implicit", "convolve", TILING_DEFINES " " WINDOW_DEFINES " -DPASS=%d -DROW_SUMS=%d",
                        TILING_VALUES(tiles), WINDOW_VALUES(node->w), pass, for_weights),
         in_groups(tiles.groups),
         ARGS(int_arg(p.m), int_arg(p.n), int_arg(p.k), STRUCT_ARG(layout), tensor_arg(node->x->lengths),
              tensor_arg(left), tensor_arg(right), tensor_arg(to->bias), view_arg(to->c.memory, to->c.offset),
              int_arg(to->add), SINK_ARGS(to->row_sums), STRUCT_ARG(numbering)));
  tiled_results_end(ctx, &results);
}

bool implicit_serves(const cleat_context *ctx, const conv_node *node) {
  /* A group takes the whole of each sum, except in the weight's gradient. */
  const int terms = max_int(node->depth, node->weight->count / node->channels);
  /* One launch writes the gradients of both, so they must not be one. */
  const cleat_tensor *bias = node->bias;
  const cleat_tensor *weight = node->weight;
  const bool bias_is_weight = bias && bias->storage == weight->storage && bias->offset == weight->offset;
  return ctx->preset.kind == PRESET_GPU && node->groups == 1 && node->x->count > 0 && node->y->count > 0 &&
         !bias_is_weight && terms <= DEEPEST_PART;
}

static void implicit_forward(conv_node *node) {
  run_pass(node, FORWARD_PASS, node->weight, node->x, (product){.c = matrix_of(node->y, 0), .bias = node->bias});
}

static void write_weight_gradients(const conv_node *node, const cleat_tensor *dy, sink dweight, sink dbias) {
  /* The bias's gradient comes only as a by-product of the weight's. */
  cleat_tensor *unwanted = dweight.tensor ? NULL : tensor_new(dy->ctx, CLEAT_FLOAT32, node->weight->shape);
  run_pass(node, WEIGHT_GRADIENT, dy, node->x,
           (product){.c = matrix_of(unwanted ? unwanted : dweight.tensor, node->depth),
                     .add = dweight.add,
                     .row_sums = dbias});
  tensor_release(unwanted);
}

static void write_input_gradient(const conv_node *node, const cleat_tensor *dy, sink dx) {
  const int taps = node->depth / node->channels;
  cleat_tensor *by_channel = tensor_new(dy->ctx, CLEAT_FLOAT32, SHAPE(node->channels, node->filters, taps));
  swap_planes(dy->ctx, tensor_arg(node->weight), NULL, SHAPE(node->filters, node->channels, taps),
              tensor_arg(by_channel));
  run_pass(node, INPUT_GRADIENT, by_channel, dy, (product){.c = matrix_of(dx.tensor, 0), .add = dx.add});
  tensor_release(by_channel);
}

void implicit_backward(const conv_node *node, const cleat_tensor *dy, conv_sinks d) {
  if (d.weight.tensor || d.bias.tensor) write_weight_gradients(node, dy, d.weight, d.bias);
  if (d.x.tensor) write_input_gradient(node, dy, d.x);
}

const conv_algorithm conv_implicit = {.serves = implicit_serves,
                                      .forward = implicit_forward,
                                      .backward = implicit_backward,
                                      .choose_tiles = implicit_choose_tiles};
