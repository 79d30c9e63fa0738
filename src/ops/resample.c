/* Average pooling and upsampling, which are depthwise convolutions with a constant weight. */
#include "ops/conv.h"

/* `x` is the larger image, whichever way the op goes. */
static conv_node planewise(cleat_tensor *x, cleat_tensor *y, window w) {
  const int channels = x->shape.dims[1];
  return (conv_node){
      .x = x, .y = y, .w = w, .count = x->shape.dims[0], .channels = channels, .filters = channels, .groups = channels};
}

static double share_of_window(window w) { return 1.0 / (w.down.taps * w.across.taps); }

static void avgpool_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const conv_node *node = saved;
  depthwise_to_input(node, gradient_of(node->y), share_of_window(node->w), gradient_sink(node->x));
}

cleat_tensor *cleat_avgpool(cleat_tape *tape, cleat_tensor *x, const cleat_maxpool_options *options) {
  window w;
  if (!check_pooling(tape, "avgpool", x, options, &w)) return NULL;
  cleat_tensor *y = slide_window(tape, "avgpool", x, &w, x->shape.dims[1]);
  if (!y || x->shape.dims[1] == 0) return y;
  const conv_node node = planewise(x, y, w);
  depthwise_forward(&node, x, share_of_window(w), overwriting(y));
  return RECORD(tape, avgpool_backward, node, TENSORS(x), TENSORS(y));
}

static void upsample_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const conv_node *node = saved;
  depthwise_forward(node, gradient_of(node->x), 1, gradient_sink(node->y));
}

cleat_tensor *cleat_upsample(cleat_tape *tape, cleat_tensor *x, int down, int across) {
  if (!check_images(tape, "upsample", x)) return NULL;
  if (down < 1 || across < 1 || down > LONGEST_WINDOW || across > LONGEST_WINDOW)
    return FAIL_OP(tape, "upsample: a scale must be from 1 to %d, not %d by %d", LONGEST_WINDOW, down, across);
  window w = {{.taps = down, .stride = down, .dilation = 1}, {.taps = across, .stride = across, .dilation = 1}};
  cleat_tensor *y = spread_window(tape, "upsample", x, &w, x->shape.dims[1]);
  if (!y || x->shape.dims[1] == 0) return y;
  const conv_node node = planewise(y, x, w);
  depthwise_to_input(&node, x, 1, overwriting(y));
  return RECORD(tape, upsample_backward, node, TENSORS(x), TENSORS(y));
}
