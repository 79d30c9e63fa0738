#include "ops/batchnorm.h"

#include "base/numeric.h"
#include "ops/batchnorm_node.h"
#include "ops/elementwise.h"
#include "ops/lengths.h"

static const char *const stats_names[] = {"batch", "given", NULL};
static const char *const scale_names[] = {"linear", "exp", "none", NULL};
static const char *const update_names[] = {"ema", "cumulative", "none", NULL};
static const option batchnorm_options[] = {
    WORD_OPTION(cleat_batchnorm_options, stats, stats_names),
    WORD_OPTION(cleat_batchnorm_options, scale, scale_names),
    WORD_OPTION(cleat_batchnorm_options, update, update_names),
    REAL_OPTION(cleat_batchnorm_options, momentum, 0.1, BETWEEN(0, 1)),
    REAL_OPTION(cleat_batchnorm_options, eps, 1e-5, POSITIVE),
    INT_OPTION(cleat_batchnorm_options, channel_axis, 0, BETWEEN(-MAX_RANK, MAX_RANK)),
    WORD_OPTION(cleat_batchnorm_options, activation, activation_names),
};
const option_table batchnorm_option_table = OPTION_TABLE("batchnorm", cleat_batchnorm_options, batchnorm_options);

void cleat_batchnorm_options_init_sized(cleat_batchnorm_options *options, size_t size) {
  options_init(&batchnorm_option_table, options, size);
}

enum {
  MOMENT_ROWS = 3,
  SLICE_ROWS = 4,
  ROWS_IN_A_RUN = 256,
  FEW_RUNS = 16,
  LONG_ROW = 64,
  GPU_GROUPS_A_UNIT = 8,
  FEWEST_SHARES_A_SLICE = 2,
  MOST_SHARES_A_SLICE = 256, /* which keeps a work-item within llvmpipe's limit on loops */
};

kernel_id batchnorm_variant(const batchnorm_node *node, const char *file, const char *name) {
  const cleat_batchnorm_options *o = &node->options;
  return kernel_variant(file, name, "-DPLANES=%d -DSLICED=%d -DGIVEN=%d -DSCALE=%d -DACTIVATION=%d", node->in_planes,
                        node->sliced, o->stats == CLEAT_STATS_GIVEN, o->scale, o->activation);
}

static kernel_id variant(const batchnorm_node *node, const char *name) {
  return batchnorm_variant(node, "batchnorm", name);
}

static int channels_a_group(const batchnorm_node *node) {
  return node->in_planes ? 1 : columns_of(geometry_for(node->x->ctx, FAMILY_BATCHNORM));
}

grid over_channels(const batchnorm_node *node) {
  return in_groups(divide_up(node->layout.channels, channels_a_group(node)) * node->layout.slices);
}

static int count_slices(const batchnorm_node *node) {
  const cleat_context *ctx = node->x->ctx;
  const int blocks = max_int(divide_up(node->layout.channels, channels_a_group(node)), 1);
  const int shares = node->x->count / blocks / geometry_for(ctx, FAMILY_BATCHNORM)->share;
  const int to_fill = ctx->device.cores * (ctx->preset.kind == PRESET_GPU ? GPU_GROUPS_A_UNIT : 1) / blocks;
  const int wanted = max_int(min_int(to_fill, shares / FEWEST_SHARES_A_SLICE), shares / MOST_SHARES_A_SLICE);
  return wanted > 1 ? divide_up(node->layout.runs, divide_up(node->layout.runs, wanted)) : 1;
}

cleat_tensor *slice_sums(const batchnorm_node *node) {
  const channel_layout *layout = &node->layout;
  if (!node->sliced) return NULL;
  return tensor_new(node->x->ctx, CLEAT_FLOAT32, SHAPE(SLICE_ROWS, layout->channels, layout->slices));
}

cleat_tensor *measure_slices(const batchnorm_node *node) {
  cleat_tensor *slices = node->options.stats == CLEAT_STATS_BATCH ? slice_sums(node) : NULL;
  if (slices)
    launch(node->x->ctx, variant(node, "measure_slices"), over_channels(node),
           ARGS(LAID_OUT(node), tensor_arg(slices)));
  return slices;
}

static void batchnorm_forward(const batchnorm_node *node) {
  cleat_context *ctx = node->x->ctx;
  cleat_tensor *slices = measure_slices(node);
  launch(ctx, variant(node, "normalize_batch"), over_channels(node),
         ARGS(NORMALIZED_INPUT(node), tensor_arg(slices), tensor_arg(node->tensors.running_mean),
              tensor_arg(node->tensors.running_var), tensor_arg(node->moments), tensor_arg(node->y)));
  tensor_release(slices);
}

static void batchnorm_backward(cleat_context *ctx, const void *saved) {
  const batchnorm_node *node = saved;
  const sink dx = gradient_sink(node->x);
  const sink dbias = gradient_sink(node->tensors.bias);
  const sink dweight = gradient_sink(node->tensors.weight);
  const cleat_tensor *dy = gradient_of(node->y);
  cleat_tensor *slices = slice_sums(node);
  if (slices)
    launch(ctx, variant(node, "sum_slices_backward"), over_channels(node),
           ARGS(NORMALIZED_INPUT(node), tensor_arg(node->moments), tensor_arg(dy), tensor_arg(slices)));
  launch(ctx, variant(node, "normalize_backward"), over_channels(node),
         ARGS(NORMALIZED_INPUT(node), tensor_arg(node->moments), tensor_arg(dy), tensor_arg(slices), SINK_ARGS(dx),
              SINK_ARGS(dweight), SINK_ARGS(dbias)));
  tensor_release(slices);
}

int batchnorm_axis(error_state *err, const cleat_tensor *x, const cleat_batchnorm_options *options) {
  int axis = options->channel_axis ? options->channel_axis : x->shape.rank == 3 ? 2 : 1;
  if (resolve_axis(err, x->shape, &axis) && axis == 0) error_set(err, "the channels cannot be axis 0, the batch");
  if (x->lengths && axis != (x->length_axis == 1 ? x->shape.rank - 1 : 1))
    error_set(err, "with lengths along axis %d of %s, the channels cannot be axis %d", x->length_axis,
              SHAPE_TEXT(x->shape), axis);
  if (x->lengths && axis == x->length_axis) error_set(err, "the channels, axis %d, cannot have lengths", axis);
  error_prefix(err, "batchnorm");
  return err->failed ? -1 : axis;
}

static void lay_out(batchnorm_node *node, int axis) {
  const cleat_tensor *x = node->x;
  const shape s = x->shape;
  const int outer = (int)shape_product(s, 0, axis);
  const int inner = (int)shape_product(s, axis + 1, s.rank);
  channel_layout *layout = &node->layout;
  node->in_planes = x->lengths ? x->length_axis > axis : inner != 1;
  node->values = s.dims[axis] ? count_filled(x) / s.dims[axis] : 0;
  *layout = (channel_layout){
      .channels = s.dims[axis], .runs = outer, .runs_per_example = 1, .run_length = inner, .positions = outer * inner};
  const bool has_few_runs = x->ctx->preset.kind == PRESET_GPU
                                ? outer * s.dims[axis] < GPU_GROUPS_A_UNIT * x->ctx->device.cores
                                : outer < FEW_RUNS;
  if (node->in_planes && (x->lengths || (has_few_runs && last_dim(s) >= LONG_ROW))) {
    /* Slices are whole runs, so a few large images are taken a row at a time. */
    const int run_axis = x->lengths ? x->length_axis : s.rank - 1;
    layout->runs_per_example = (int)shape_product(s, axis + 1, run_axis);
    layout->runs = outer * layout->runs_per_example;
    layout->run_length = (int)shape_product(s, run_axis, s.rank);
    layout->step = (int)shape_product(s, run_axis + 1, s.rank);
  } else if (!node->in_planes) {
    layout->runs = x->lengths ? s.dims[0] : divide_up(outer, ROWS_IN_A_RUN);
    layout->run_length = x->lengths ? (int)shape_product(s, 1, axis) : ROWS_IN_A_RUN;
    layout->step = (int)shape_product(s, 2, axis);
  }
  layout->slices = count_slices(node);
  node->sliced = layout->slices > 1;
}

static bool check_pair(cleat_tape *tape, const char *first_name, const cleat_tensor *first, const char *second_name,
                       const cleat_tensor *second, int channels) {
  return check_shaped(tape, "batchnorm", first_name, first, CLEAT_FLOAT32, SHAPE(channels)) &&
         check_shaped(tape, "batchnorm", second_name, second, CLEAT_FLOAT32, SHAPE(channels));
}

static bool updates_running(const batchnorm_node *node) {
  return node->tensors.running_mean && node->options.stats == CLEAT_STATS_BATCH &&
         node->options.update != CLEAT_UPDATE_NONE;
}

static bool check_tensors(cleat_tape *tape, const batchnorm_node *node) {
  error_state *err = &tape->ctx->error;
  const batchnorm_tensors *t = &node->tensors;
  const cleat_batchnorm_options *o = &node->options;
  const int channels = node->layout.channels;
  if (o->scale == CLEAT_SCALE_NONE && (t->weight || t->bias))
    return FAIL(err, "batchnorm: with scale none there is no weight or bias");
  if (o->scale != CLEAT_SCALE_NONE && !check_pair(tape, "the weight", t->weight, "the bias", t->bias, channels))
    return false;
  if ((t->running_mean || t->running_var || o->stats == CLEAT_STATS_GIVEN) &&
      !check_pair(tape, "running_mean", t->running_mean, "running_var", t->running_var, channels))
    return false;
  if (!updates_running(node)) return true;
  if (node->values == 1)
    return FAIL(err, "batchnorm: the input %s has one value a channel, which gives no variance; use a larger batch",
                SHAPE_TEXT(node->x->shape));
  if (!t->count && o->update != CLEAT_UPDATE_CUMULATIVE) return true;
  return check_operand(tape, "batchnorm", "count", t->count, CLEAT_INT32) &&
         (cleat_elements(t->count) == 1 ||
          FAIL(err, "batchnorm: count must be one integer, not %zu", cleat_elements(t->count)));
}

void update_running(const batchnorm_node *node) {
  if (!updates_running(node) || node->values == 0) return;
  const batchnorm_tensors *t = &node->tensors;
  launch(node->x->ctx, variant(node, "update_running"), in_groups(1),
         ARGS(tensor_arg(node->moments), int_arg(node->layout.channels), float_arg(node->values / (node->values - 1.0)),
              tensor_arg(t->running_mean), tensor_arg(t->running_var), tensor_arg(t->count),
              int_arg(node->options.update == CLEAT_UPDATE_CUMULATIVE), float_arg(node->options.momentum)));
  tensor_changed_on_device(t->count);
}

bool batchnorm_begin(cleat_tape *tape, batchnorm_node *node) {
  const int axis = batchnorm_axis(&tape->ctx->error, node->x, &node->options);
  if (axis < 0) return false;
  lay_out(node, axis);
  if (!check_tensors(tape, node)) return false;
  node->moments = tape_tensor(tape, SHAPE(MOMENT_ROWS, node->layout.channels));
  return node->moments != NULL;
}

cleat_tensor *batchnorm(cleat_tape *tape, cleat_tensor *x, batchnorm_tensors tensors,
                        const cleat_batchnorm_options *options) {
  batchnorm_node node = {.x = x, .tensors = tensors, .options = *options};
  if (!batchnorm_begin(tape, &node)) return NULL;
  node.y = tape_tensor_like(tape, x, x->shape);
  if (x->count > 0 || tape_records(tape, TENSORS(x, tensors.weight, tensors.bias))) batchnorm_forward(&node);
  update_running(&node);
  return RECORD(tape, batchnorm_backward, node, TENSORS(x, tensors.weight, tensors.bias), TENSORS(node.y));
}

cleat_tensor *cleat_batchnorm(cleat_tape *tape, cleat_tensor *x, cleat_tensor *weight, cleat_tensor *bias,
                              cleat_tensor *running_mean, cleat_tensor *running_var, cleat_tensor *count,
                              const cleat_batchnorm_options *options) {
  cleat_batchnorm_options o;
  if (!check_operand(tape, "batchnorm", "the input", x, CLEAT_FLOAT32) ||
      !options_adopt(&tape->ctx->error, &batchnorm_option_table, &o, options))
    return NULL;
  if (o.update != CLEAT_UPDATE_CUMULATIVE) count = NULL;
  return batchnorm(tape, x, (batchnorm_tensors){weight, bias, running_mean, running_var, count}, &o);
}
