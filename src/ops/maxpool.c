/* Max pooling. */
#include "ops/window.h"

static const option maxpool_options[] = {
    PAIR_OPTION(cleat_maxpool_options, kernel, 2, WINDOW_RANGE(1)),
    PAIR_OPTION(cleat_maxpool_options, stride, 0, WINDOW_RANGE(0)),
    PAIR_OPTION(cleat_maxpool_options, padding, 0, WINDOW_RANGE(0)),
};
const option_table maxpool_option_table = OPTION_TABLE("maxpool", cleat_maxpool_options, maxpool_options);

void cleat_maxpool_options_init_sized(cleat_maxpool_options *options, size_t size) {
  options_init(&maxpool_option_table, options, size);
}

static window_axis pooling_axis(const cleat_maxpool_options *o, int axis) {
  return (window_axis){.taps = o->kernel[axis],
                       .stride = o->stride[axis] ? o->stride[axis] : o->kernel[axis],
                       .padding = o->padding[axis],
                       .dilation = 1};
}

window maxpool_window(const cleat_maxpool_options *options) {
  return (window){pooling_axis(options, 0), pooling_axis(options, 1)};
}

bool check_pooling(cleat_tape *tape, const char *op, const cleat_tensor *x, const cleat_maxpool_options *options,
                   window *w) {
  cleat_maxpool_options o;
  option_table table = maxpool_option_table;
  table.subject = op;
  if (!check_images(tape, op, x) || !options_adopt(&tape->ctx->error, &table, &o, options)) return false;
  *w = maxpool_window(&o);
  return (2 * o.padding[0] <= o.kernel[0] && 2 * o.padding[1] <= o.kernel[1]) ||
         FAIL(&tape->ctx->error, "%s: padding must be at most half the kernel, or some windows would be empty", op);
}

typedef struct {
  cleat_tensor *x, *y, *chosen;
  window w;
  int planes;
} maxpool_node;

static kernel_id variant(const window *w, const char *name) {
  return kernel_variant(
      "maxpool", name,
      "-DTAPS_DOWN=%d -DSTRIDE_DOWN=%d -DPADDING_DOWN=%d -DTAPS_ACROSS=%d -DSTRIDE_ACROSS=%d -DPADDING_ACROSS=%d",
      w->down.taps, w->down.stride, w->down.padding, w->across.taps, w->across.stride, w->across.padding);
}

static void maxpool_backward(cleat_context *ctx, const void *saved) {
  const maxpool_node *node = saved;
  const sink dx = gradient_sink(node->x);
  if (!dx.tensor) return;
  launch(ctx, variant(&node->w, "maxpool_backward"),
         over_split_rows(node->planes * node->w.down.input, node->w.across.input),
         ARGS(tensor_arg(gradient_of(node->y)), tensor_arg(node->chosen), STRUCT_ARG(node->w), int_arg(node->planes),
              SINK_ARGS(dx)));
}

cleat_tensor *cleat_maxpool(cleat_tape *tape, cleat_tensor *x, const cleat_maxpool_options *options) {
  maxpool_node node = {.x = x};
  if (!check_pooling(tape, "maxpool", x, options, &node.w)) return NULL;
  const int channels = x->shape.dims[1];
  node.planes = x->shape.dims[0] * channels;
  node.y = slide_window(tape, "maxpool", x, &node.w, channels);
  if (!node.y) return NULL;
  if (tape_records(tape, TENSORS(x))) node.chosen = tape_tensor(tape, node.y->shape);
  launch(tape->ctx, variant(&node.w, "maxpool"), over_split_rows(node.planes * node.w.down.output, node.w.across.input),
         ARGS(tensor_arg(x), tensor_arg(x->lengths), tensor_arg(node.y->lengths), STRUCT_ARG(node.w),
              int_arg(node.planes), int_arg(channels), tensor_arg(node.y), tensor_arg(node.chosen)));
  return RECORD(tape, maxpool_backward, node, TENSORS(x), TENSORS(node.y));
}
