/* Batch normalization fused with the max pooling that follows it. See batchnorm_pooled.cl and batchnorm_pairs.cl. */
#include "base/numeric.h"
#include "base/text.h"
#include "ops/batchnorm_node.h"

#include <batchnorm_pooled.h>

enum { MOST_TAPS = 16 }; /* a work-item holds a window in registers */

typedef struct {
  batchnorm_node norm; /* whose `y` is the pooled result */
  window w;
  cleat_tensor *winners, *chosen;
} pooled_node;

static bool on_cpu(const cleat_tensor *x) { return x->ctx->preset.kind == PRESET_CPU; }

static bool tiles_the_axis(window_axis axis, int size) {
  return axis.stride == axis.taps && axis.padding == 0 && axis.taps <= size;
}

bool batchnorm_can_pool(const cleat_tensor *x, const cleat_batchnorm_options *options, window pooling) {
  const shape s = x->shape;
  const bool is_images = x->type == CLEAT_FLOAT32 && s.rank == 4 && (!x->lengths || x->length_axis == 3);
  const bool has_planes = options->channel_axis == 0 || options->channel_axis == 1;
  const int taps = pooling.down.taps * pooling.across.taps;
  const bool has_kernel =
      on_cpu(x) ? pooling.down.taps == 2 && pooling.across.taps == 2 : taps > 1 && taps <= MOST_TAPS;
  return has_kernel && is_images && has_planes && x->count > 0 && tiles_the_axis(pooling.down, s.dims[2]) &&
         tiles_the_axis(pooling.across, s.dims[3]);
}

/* `dx` may be NULL. */
static bool moves_pairs(const pooled_node *node, const cleat_tensor *dx) {
  const window_axis across = node->w.across;
  return across.taps == 2 && across.input % 2 == 0 && is_aligned_to(node->norm.x, 2) && (!dx || is_aligned_to(dx, 2));
}

static kernel_id variant(const pooled_node *node, bool in_pairs, const char *name) {
  if (on_cpu(node->norm.x)) return batchnorm_variant(&node->norm, "batchnorm_pairs", name);
  kernel_id id = batchnorm_variant(&node->norm, "batchnorm_pooled", name);
  append_text(id.defines, sizeof id.defines, " -DTAPS_DOWN=%d -DTAPS_ACROSS=%d -DIN_PAIRS=%d", node->w.down.taps,
              node->w.across.taps, in_pairs);
  return id;
}

static plane_grid grid_of(int rows, int columns) {
  return (plane_grid){divisor_of(columns), divisor_of(rows * columns)};
}

static pooled_layout lay_out(const pooled_node *node, bool in_pairs) {
  const window_axis down = node->w.down;
  const window_axis across = node->w.across;
  return (pooled_layout){node->norm.x->shape.dims[0],
                         down.input,
                         across.input,
                         down.output,
                         grid_of(down.output, across.output),
                         grid_of(down.input, across.input / (in_pairs ? 2 : 1))};
}

static void pooled_backward(cleat_context *ctx, const void *saved) {
  const pooled_node *node = saved;
  const batchnorm_node *norm = &node->norm;
  const sink dx = gradient_sink(norm->x);
  const sink dbias = gradient_sink(norm->tensors.bias);
  const sink dweight = gradient_sink(norm->tensors.weight);
  const cleat_tensor *dy = gradient_of(norm->y);
  const bool in_pairs = moves_pairs(node, dx.tensor);
  const pooled_layout layout = lay_out(node, in_pairs);
  cleat_tensor *slices = slice_sums(norm);
  launch(ctx, variant(node, in_pairs, "sum_winners"), over_channels(norm),
         ARGS(NORMALIZED_INPUT(norm), STRUCT_ARG(layout), tensor_arg(norm->moments), tensor_arg(dy),
              tensor_arg(node->winners), tensor_arg(slices)));
  launch(ctx, variant(node, in_pairs, "unpool_and_normalize_backward"), over_channels(norm),
         ARGS(NORMALIZED_INPUT(norm), STRUCT_ARG(layout), tensor_arg(norm->moments), tensor_arg(dy),
              tensor_arg(on_cpu(dy) ? node->winners : node->chosen), tensor_arg(slices), SINK_ARGS(dx),
              SINK_ARGS(dweight), SINK_ARGS(dbias)));
  tensor_release(slices);
}

cleat_tensor *batchnorm_pooled(cleat_tape *tape, cleat_tensor *x, batchnorm_tensors tensors,
                               const cleat_batchnorm_options *options, window pooling) {
  pooled_node node = {.norm = {.x = x, .tensors = tensors, .options = *options}, .w = pooling};
  batchnorm_node *norm = &node.norm;
  if (!batchnorm_begin(tape, norm)) return NULL;
  norm->sliced = true;
  norm->y = slide_window(tape, "maxpool", x, &node.w, norm->layout.channels);
  if (!norm->y) return NULL;
  const bool in_pairs = moves_pairs(&node, NULL);
  const pooled_layout layout = lay_out(&node, in_pairs);
  const tensor_list inputs = TENSORS(x, tensors.weight, tensors.bias);
  if (tape_records(tape, inputs)) {
    node.winners = tape_tensor(tape, norm->y->shape);
    if (!on_cpu(x)) node.chosen = tape_tensor(tape, SHAPE(divide_up(norm->y->count, ELEMENT_SIZE))); /* a byte each */
  }
  cleat_tensor *slices = measure_slices(norm);
  launch(tape->ctx, variant(&node, in_pairs, "normalize_and_pool"), over_channels(norm),
         ARGS(NORMALIZED_INPUT(norm), STRUCT_ARG(layout), tensor_arg(slices), tensor_arg(tensors.running_mean),
              tensor_arg(tensors.running_var), tensor_arg(norm->moments), tensor_arg(norm->y), tensor_arg(node.winners),
              tensor_arg(node.chosen)));
  tensor_release(slices);
  update_running(norm);
  return RECORD(tape, pooled_backward, node, inputs, TENSORS(norm->y));
}
