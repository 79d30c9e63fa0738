/* The self-attention layer, with its two projections. */
#include "nn/layer.h"
#include "ops/lengths.h"
#include "ops/sequence.h"
#include "tensor/initialize.h"

#include <math.h>

typedef struct {
  cleat_attention_options options;
  affine_params in, out;
} attention_state;

static bool read_sizes(cleat_layer *layer, const tree *entry, tensor_list inputs) {
  (void)entry;
  layer->fan_in = layer->units = last_dim(inputs.items[0]->shape);
  return true;
}

static bool create_params(cleat_layer *layer) {
  attention_state *state = layer->state;
  const int channels = layer->units;
  if (!check_size(&layer->params->ctx->error, SHAPE(ATTENTION_PARTS, channels, channels))) return false;
  const int projections = ATTENTION_PARTS * channels;
  state->in.weight = layer_add(layer, "in_proj_weight", CLEAT_ROLE_WEIGHT, SHAPE(projections, channels));
  if (state->options.bias) state->in.bias = layer_add(layer, "in_proj_bias", CLEAT_ROLE_OTHER, SHAPE(projections));
  state->out.weight = layer_add(layer, "out_proj.weight", CLEAT_ROLE_WEIGHT, SHAPE(channels, channels));
  if (state->options.bias) state->out.bias = layer_add(layer, "out_proj.bias", CLEAT_ROLE_OTHER, SHAPE(channels));
  const double glorot_bound = sqrt(6.0 / (projections + channels));
  return initialize_within(state->in.weight, glorot_bound) && initialize_within(state->out.weight, 1 / sqrt(channels));
}

static cleat_tensor *apply(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const attention_state *state = layer->state;
  if (!check_sequences(tape, "attention", inputs.items[0])) return NULL;
  cleat_tensor *projections = cleat_dense(tape, inputs.items[0], state->in.weight, state->in.bias, CLEAT_IDENTITY);
  cleat_tensor *mixed = cleat_attention(tape, projections, &state->options);
  return cleat_dense(tape, mixed, state->out.weight, state->out.bias, CLEAT_IDENTITY);
}

static frame_view view(const cleat_layer *layer) {
  const attention_state *state = layer->state;
  return state->options.causal ? SEES_EARLIER_FRAMES : SEES_ANY_FRAME;
}

const layer_type attention_layer = {
    .name = "attention",
    .takes = TAKES_SEQUENCES,
    .options = &attention_option_table,
    .state_size = sizeof(attention_state),
    .read = read_sizes,
    .create_params = create_params,
    .apply = apply,
    .view = view,
};

cleat_layer *cleat_attention_create(cleat_params *params, const char *name, int channels,
                                    const cleat_attention_options *options) {
  return layer_create(params, &attention_layer, name, channels, channels, options);
}
