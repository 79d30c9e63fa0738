/* The batch-norm layer. */
#include "ops/batchnorm.h"
#include "nn/fusible.h"
#include "ops/lengths.h"

typedef struct {
  cleat_batchnorm_options options;
  batchnorm_tensors tensors;
  bool estimating; /* averaging its statistics over a data set */
} batchnorm_state;

static bool read_sizes(cleat_layer *layer, const tree *entry, tensor_list inputs) {
  const batchnorm_state *state = layer->state;
  const cleat_tensor *x = inputs.items[0];
  const int axis = batchnorm_axis(&x->ctx->error, x, &state->options);
  if (axis < 0) return FAIL_WITHIN(&x->ctx->error, "%s", entry->origin);
  layer->fan_in = layer->units = x->shape.dims[axis];
  return true;
}

static bool create_params(cleat_layer *layer) {
  batchnorm_state *state = layer->state;
  batchnorm_tensors *tensors = &state->tensors;
  const shape channels = SHAPE(layer->units);
  if (state->options.scale != CLEAT_SCALE_NONE) {
    tensors->weight = layer_add(layer, "weight", CLEAT_ROLE_OTHER, channels);
    tensors->bias = layer_add(layer, "bias", CLEAT_ROLE_OTHER, channels);
  }
  if (state->options.scale == CLEAT_SCALE_LINEAR) tensor_fill(tensors->weight, 1);
  tensors->running_mean = layer_add(layer, "running_mean", CLEAT_ROLE_STATISTIC, channels);
  tensors->running_var = layer_add(layer, "running_var", CLEAT_ROLE_STATISTIC, channels);
  tensors->count = layer_add(layer, "num_batches_tracked", CLEAT_ROLE_STATISTIC, SCALAR_SHAPE);
  return tensor_fill(tensors->running_var, 1);
}

static cleat_batchnorm_options options_for_batch(const cleat_tape *tape, const cleat_layer *layer,
                                                 const cleat_tensor *x) {
  const batchnorm_state *state = layer->state;
  cleat_batchnorm_options options = state->options;
  const bool learning = state->estimating || (tape->mode == CLEAT_TRAINING && !layer->frozen);
  if (!learning || count_filled(x) == layer->units) options.stats = CLEAT_STATS_GIVEN;
  if (state->estimating) options.update = CLEAT_UPDATE_CUMULATIVE;
  return options;
}

bool batchnorm_layer_is_linear(const cleat_layer *layer) {
  const batchnorm_state *state = layer->state;
  return state->options.activation == CLEAT_IDENTITY;
}

bool batchnorm_layer_can_pool(const cleat_layer *layer, const cleat_tensor *x, const cleat_maxpool_options *pooling) {
  const batchnorm_state *state = layer->state;
  return batchnorm_can_pool(x, &state->options, maxpool_window(pooling));
}

cleat_tensor *batchnorm_layer_apply(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x,
                                    cleat_activation activation, const cleat_maxpool_options *pooling) {
  const batchnorm_state *state = layer->state;
  cleat_batchnorm_options options = options_for_batch(tape, layer, x);
  if (activation != CLEAT_IDENTITY) options.activation = activation;
  if (pooling) return batchnorm_pooled(tape, x, state->tensors, &options, maxpool_window(pooling));
  return batchnorm(tape, x, state->tensors, &options);
}

static cleat_tensor *apply(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  return batchnorm_layer_apply(tape, layer, inputs.items[0], CLEAT_IDENTITY, NULL);
}

static bool learns(const cleat_layer *layer) {
  const batchnorm_state *state = layer->state;
  return !layer->frozen && state->options.stats == CLEAT_STATS_BATCH && state->options.update != CLEAT_UPDATE_NONE;
}

static void set_estimating(cleat_layer *layer, bool estimating) {
  batchnorm_state *state = layer->state;
  state->estimating = estimating;
  if (estimating) tensor_fill(state->tensors.count, 0);
}

const layer_type batchnorm_layer = {
    .name = "batchnorm",
    .options = &batchnorm_option_table,
    .state_size = sizeof(batchnorm_state),
    .read = read_sizes,
    .create_params = create_params,
    .apply = apply,
    .statistics = &(const statistics_hooks){learns, set_estimating},
};

cleat_layer *cleat_batchnorm_create(cleat_params *params, const char *name, int channels,
                                    const cleat_batchnorm_options *options) {
  return layer_create(params, &batchnorm_layer, name, channels, channels, options);
}
