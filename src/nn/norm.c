#include "nn/norm.h"

#include "ops/norm.h"

typedef struct {
  cleat_norm_options options;
  int groups;
  affine_params params;
} norm_state;

static bool create_params(cleat_layer *layer) {
  norm_state *state = layer->state;
  state->params.weight = layer_add(layer, "weight", CLEAT_ROLE_OTHER, SHAPE(layer->units));
  state->params.bias = layer_add(layer, "bias", CLEAT_ROLE_OTHER, SHAPE(layer->units));
  return tensor_fill(state->params.weight, 1);
}

static bool read_layernorm(cleat_layer *layer, const tree *entry, tensor_list inputs) {
  (void)entry;
  layer->fan_in = layer->units = last_dim(inputs.items[0]->shape);
  return true;
}

static cleat_tensor *apply_layernorm(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const norm_state *state = layer->state;
  return cleat_layernorm(tape, inputs.items[0], state->params.weight, state->params.bias, &state->options);
}

const layer_type layernorm_layer = {
    .name = "layernorm",
    .options = &norm_option_table,
    .state_size = sizeof(norm_state),
    .read = read_layernorm,
    .create_params = create_params,
    .apply = apply_layernorm,
};

cleat_layer *cleat_layernorm_create(cleat_params *params, const char *name, int channels,
                                    const cleat_norm_options *options) {
  return layer_create(params, &layernorm_layer, name, channels, channels, options);
}

static bool read_groupnorm(cleat_layer *layer, const tree *entry, tensor_list inputs) {
  norm_state *state = layer->state;
  const shape input = inputs.items[0]->shape;
  layer->fan_in = layer->units = input.rank == 4 ? input.dims[1] : last_dim(input);
  return layer_read_size(layer, entry, "groups", &state->groups);
}

int groupnorm_layer_groups(const cleat_layer *layer) { return ((const norm_state *)layer->state)->groups; }

static cleat_tensor *apply_groupnorm(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const norm_state *state = layer->state;
  const affine_params *p = &state->params;
  return cleat_groupnorm(tape, inputs.items[0], state->groups, p->weight, p->bias, &state->options);
}

const layer_type groupnorm_layer = {
    .name = "groupnorm",
    .options = &norm_option_table,
    .keys = (const char *const[]){"groups", NULL},
    .state_size = sizeof(norm_state),
    .read = read_groupnorm,
    .create_params = create_params,
    .apply = apply_groupnorm,
    .view = sees_any_frame,
};

cleat_layer *cleat_groupnorm_create(cleat_params *params, const char *name, int groups, int channels,
                                    const cleat_norm_options *options) {
  if (params_ready(params) && (groups < 1 || channels % groups != 0))
    error_set(&params->ctx->error, "cleat_groupnorm_create: %d channels do not divide into %d groups", channels,
              groups);
  cleat_layer *layer = layer_create(params, &groupnorm_layer, name, channels, channels, options);
  if (layer) ((norm_state *)layer->state)->groups = groups;
  return layer;
}
