/* The batch-norm layer. */
#include "ops/batchnorm.h"
#include "nn/layer.h"
#include "ops/lengths.h"

enum { RUNNING_MEAN = BIAS + 1, RUNNING_VAR, BATCHES_TRACKED };

static bool read_sizes(cleat_layer *layer, const tree *entry, const cleat_tensor *x) {
  error_state *err = &x->ctx->error;
  const int axis = batchnorm_axis(err, x, &layer->options.batchnorm);
  if (axis < 0) return FAIL_WITHIN(err, "%s", entry->origin);
  layer->inputs = layer->units = x->shape.dims[axis];
  return true;
}

static bool create_params(cleat_layer *layer) {
  const shape channels = SHAPE(layer->units);
  const cleat_batchnorm_scale scale = layer->options.batchnorm.scale;
  cleat_tensor **t = layer->tensors;
  if (scale != CLEAT_SCALE_NONE) {
    t[WEIGHT] = layer_add(layer, "weight", CLEAT_ROLE_OTHER, channels);
    t[BIAS] = layer_add(layer, "bias", CLEAT_ROLE_OTHER, channels);
  }
  if (scale == CLEAT_SCALE_LINEAR) tensor_fill(t[WEIGHT], 1);
  t[RUNNING_MEAN] = layer_add(layer, "running_mean", CLEAT_ROLE_STATISTIC, channels);
  t[RUNNING_VAR] = layer_add(layer, "running_var", CLEAT_ROLE_STATISTIC, channels);
  t[BATCHES_TRACKED] = layer_add(layer, "num_batches_tracked", CLEAT_ROLE_STATISTIC, SCALAR_SHAPE);
  return tensor_fill(t[RUNNING_VAR], 1);
}

static cleat_batchnorm_options options_for_batch(const cleat_tape *tape, const cleat_layer *layer,
                                                 const cleat_tensor *x) {
  cleat_batchnorm_options o = layer->options.batchnorm;
  const bool learning = layer->estimating || (tape->mode == CLEAT_TRAINING && !layer->frozen);
  if (!learning || count_filled(x) == layer->units) o.stats = CLEAT_STATS_GIVEN;
  if (layer->estimating) o.update = CLEAT_UPDATE_CUMULATIVE;
  return o;
}

static batchnorm_tensors tensors_of(const cleat_layer *layer) {
  cleat_tensor *const *t = layer->tensors;
  return (batchnorm_tensors){t[WEIGHT], t[BIAS], t[RUNNING_MEAN], t[RUNNING_VAR], t[BATCHES_TRACKED]};
}

static cleat_tensor *apply(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x) {
  const cleat_batchnorm_options o = options_for_batch(tape, layer, x);
  return batchnorm(tape, x, tensors_of(layer), &o);
}

bool layer_can_pool(const cleat_layer *layer, const cleat_tensor *x, const cleat_maxpool_options *pooling) {
  return layer->type == &batchnorm_layer && x && healthy(x->ctx) && x->ctx == layer->params->ctx &&
         batchnorm_can_pool(x, &layer->options.batchnorm, maxpool_window(pooling));
}

cleat_tensor *layer_apply_pooled(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x,
                                 const cleat_maxpool_options *pooling) {
  if (!check_operand(tape, "batchnorm", "the input", x, CLEAT_FLOAT32)) return NULL;
  const cleat_batchnorm_options o = options_for_batch(tape, layer, x);
  cleat_tensor *y = batchnorm_pooled(tape, x, tensors_of(layer), &o, maxpool_window(pooling));
  if (!y) layer_blame(layer);
  return y;
}

static cleat_activation *activation(cleat_layer *layer) { return &layer->options.batchnorm.activation; }

bool batchnorm_learns(const cleat_layer *layer) {
  const cleat_batchnorm_options *o = &layer->options.batchnorm;
  return layer->type == &batchnorm_layer && !layer->frozen && o->stats == CLEAT_STATS_BATCH &&
         o->update != CLEAT_UPDATE_NONE;
}

void batchnorm_set_estimating(cleat_layer *layer, bool estimating) {
  if (!batchnorm_learns(layer)) return;
  layer->estimating = estimating;
  if (estimating) tensor_fill(layer->tensors[BATCHES_TRACKED], 0);
}

const layer_type batchnorm_layer = {.name = "batchnorm",
                                    .options = &batchnorm_option_table,
                                    .read = read_sizes,
                                    .create_params = create_params,
                                    .apply = apply,
                                    .activation = activation};

cleat_layer *cleat_batchnorm_create(cleat_params *params, const char *name, int channels,
                                    const cleat_batchnorm_options *options) {
  return layer_create(params, &batchnorm_layer, name, channels, channels, options);
}
