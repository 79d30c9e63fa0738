/* Transposed convolution, which is the input's gradient of a convolution from its result to its input. */
#include "ops/conv.h"
#include "ops/lengths.h"

#include <cleat/axes.h>

typedef struct {
  conv_node reverse; /* whose `x` is this op's result, and whose `y` is its input */
  const conv_algorithm *algorithm;
} transposed_node;

static void transposed_backward(cleat_context *ctx, const void *saved) {
  const transposed_node *recorded = saved;
  cleat_tensor *input = recorded->reverse.y;
  const cleat_tensor *result = recorded->reverse.x;
  conv_node node = recorded->reverse;
  node.x = tensor_view(gradient_of(result), 0, result->shape);
  node.y = tensor_new(ctx, CLEAT_FLOAT32, input->shape);
  tensor_set_lengths(node.x, result->lengths, WIDTH_AXIS);
  tensor_set_lengths(node.y, input->lengths, WIDTH_AXIS);
  if (healthy(ctx)) {
    recorded->algorithm->forward(&node);
    pass_gradient(input, node.y);
    const conv_sinks d = {.weight = gradient_sink(node.weight)};
    if (d.weight.tensor) recorded->algorithm->backward(&node, input, d);
  }
  tensor_release(node.copy);
  tensor_release(node.x);
  tensor_release(node.y);
}

static bool check_weight(cleat_tape *tape, const char *op, const cleat_tensor *x, const cleat_tensor *weight) {
  if (!check_operand(tape, op, "the weight", weight, CLEAT_FLOAT32)) return false;
  const int channels = x->shape.dims[1];
  return (weight->shape.rank == 4 && weight->count > 0 && weight->shape.dims[0] == channels) ||
         FAIL(&tape->ctx->error, "%s: the input %s needs a weight [%d, filters, kh, kw], not %s", op,
              SHAPE_TEXT(x->shape), channels, SHAPE_TEXT(weight->shape));
}

cleat_tensor *cleat_conv_transpose2d(cleat_tape *tape, cleat_tensor *x, cleat_tensor *weight, cleat_tensor *bias,
                                     const cleat_conv2d_options *options) {
  const char *op = "conv_transpose2d";
  cleat_conv2d_options o;
  if (!check_images(tape, op, x) || !check_weight(tape, op, x, weight) ||
      !options_adopt(&tape->ctx->error, &conv_transpose2d_option_table, &o, options))
    return NULL;
  if (o.groups > 1) return FAIL_OP(tape, "%s does not use groups", op);
  const int filters = weight->shape.dims[1];
  if (bias && !check_shaped(tape, op, "the bias", bias, CLEAT_FLOAT32, SHAPE(filters))) return NULL;

  o.kernel[0] = weight->shape.dims[2];
  o.kernel[1] = weight->shape.dims[3];
  /* The input stands for a gradient, whose padding must be zero. */
  conv_node node = {.weight = weight, .y = zero_padding(tape, x), .w = conv2d_window(&o)};
  node.x = node.y ? spread_window(tape, op, x, &node.w, filters) : NULL;
  if (!node.x) return NULL;
  conv_measure(&node);
  const conv_algorithm *algorithm = conv_trusted_algorithm(&node, true);
  if (!algorithm) return NULL;
  algorithm->backward(&node, node.y, (conv_sinks){.x = overwriting(node.x)});
  const transposed_node recorded = {node, algorithm};
  cleat_tensor *y = RECORD(tape, transposed_backward, recorded, TENSORS(node.y, weight), TENSORS(node.x));
  return bias ? cleat_broadcast_add(tape, y, tape_view(tape, bias, SHAPE(filters, 1, 1))) : y;
}
