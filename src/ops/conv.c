#include "ops/conv.h"

static const option conv2d_options[] = {
    PAIR_OPTION(cleat_conv2d_options, kernel, 3, WINDOW_RANGE(1)),
    PAIR_OPTION(cleat_conv2d_options, stride, 1, WINDOW_RANGE(1)),
    PAIR_OPTION(cleat_conv2d_options, padding, 0, WINDOW_RANGE(0)),
    PAIR_OPTION(cleat_conv2d_options, dilation, 1, WINDOW_RANGE(1)),
    FLAG_OPTION(cleat_conv2d_options, bias, true),
};
const option_table conv2d_option_table = OPTION_TABLE("conv2d", cleat_conv2d_options, conv2d_options);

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

static const conv_algorithm *const algorithms[CONV_ALGORITHMS] = {[CONV_DIRECT] = &conv_direct,
                                                                  [CONV_SHALLOW] = &conv_shallow,
                                                                  [CONV_IMPLICIT] = &conv_implicit,
                                                                  [CONV_UNFOLDED] = &conv_unfolded};

static conv_choice choose_algorithm(const cleat_context *ctx, const conv_node *node) {
  conv_choice choice = (conv_choice)ctx->preset.conv_algorithm;
  if (choice != CONV_AUTO && algorithms[choice]->serves(ctx, node)) return choice;
  choice = CONV_AUTO + 1;
  while (!algorithms[choice]->serves(ctx, node)) choice++;
  return choice;
}

/* An algorithm that fails its check gives way to the one that serves every case. CONV_AUTO after an error. */
static conv_choice trusted_algorithm(cleat_tape *tape, conv_node *node) {
  cleat_context *ctx = tape->ctx;
  const bool trains = tape_records(tape, TENSORS(node->x, node->weight, node->bias));
  const conv_choice choice = choose_algorithm(ctx, node);
  if (algorithms[choice]->choose_tiles) algorithms[choice]->choose_tiles(ctx, node);
  if (node->y->count == 0 || conv_check(node, choice, trains)) return choice;
  if (choice == CONV_UNFOLDED || !context_fall_back(ctx, "the unfolded one takes over")) return CONV_AUTO;
  ctx->preset.conv_algorithm = CONV_UNFOLDED;
  return trusted_algorithm(tape, node);
}

bool conv_begin(cleat_tape *tape, conv_node *node) {
  node->count = node->x->shape.dims[0];
  node->filters = node->weight->shape.dims[0];
  node->channels = node->weight->shape.dims[1];
  node->depth = node->weight->count / node->filters;
  node->y = slide_window(tape, "conv2d", node->x, &node->w, node->filters);
  return node->y != NULL;
}

cleat_tensor *conv_run(cleat_tape *tape, conv_node *node, conv_choice choice) {
  algorithms[choice]->forward(tape, node);
  return RECORD(tape, algorithms[choice]->backward, *node, TENSORS(node->x, node->weight, node->bias),
                TENSORS(node->y));
}

cleat_tensor *cleat_conv2d(cleat_tape *tape, cleat_tensor *x, cleat_tensor *weight, cleat_tensor *bias,
                           const cleat_conv2d_options *options) {
  cleat_conv2d_options o;
  if (!check_images(tape, "conv2d", x) || !check_operand(tape, "conv2d", "the weight", weight, CLEAT_FLOAT32) ||
      !options_adopt(&tape->ctx->error, &conv2d_option_table, &o, options))
    return NULL;
  const int *dims = weight->shape.dims;
  if (weight->shape.rank != 4 || weight->count == 0)
    return FAIL_OP(tape, "conv2d: the weight must be [filters, C, kh, kw], not %s", SHAPE_TEXT(weight->shape));
  if (dims[1] != x->shape.dims[1])
    return FAIL_OP(tape, "conv2d: the input %s has %d channels but the weight %s expects %d", SHAPE_TEXT(x->shape),
                   x->shape.dims[1], SHAPE_TEXT(weight->shape), dims[1]);
  if (bias && !check_shaped(tape, "conv2d", "the bias", bias, CLEAT_FLOAT32, SHAPE(dims[0]))) return NULL;

  o.kernel[0] = dims[2];
  o.kernel[1] = dims[3];
  conv_node node = {.x = x, .weight = weight, .bias = bias, .w = conv2d_window(&o)};
  if (!conv_begin(tape, &node)) return NULL;
  const conv_choice choice = trusted_algorithm(tape, &node);
  return choice == CONV_AUTO ? NULL : conv_run(tape, &node, choice);
}
