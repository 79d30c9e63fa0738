/* The dense layer. */
#include "nn/fusible.h"
#include "ops/elementwise.h"

static const option dense_options[] = {
    FLAG_OPTION(cleat_dense_options, bias, true),
    WORD_OPTION(cleat_dense_options, activation, activation_names),
};
static const option_table dense_option_table = OPTION_TABLE("dense", cleat_dense_options, dense_options);

void cleat_dense_options_init_sized(cleat_dense_options *options, size_t size) {
  options_init(&dense_option_table, options, size);
}

typedef struct {
  cleat_dense_options options;
  affine_params params;
} dense_state;

static bool read_sizes(cleat_layer *layer, const tree *entry, tensor_list inputs) {
  layer->fan_in = last_dim(inputs.items[0]->shape);
  return layer_read_size(layer, entry, "units", &layer->units);
}

static bool create_params(cleat_layer *layer) {
  dense_state *state = layer->state;
  return layer_add_affine(layer, SHAPE(layer->units, layer->fan_in), state->options.bias, &state->params);
}

bool dense_layer_is_linear(const cleat_layer *layer) {
  const dense_state *state = layer->state;
  return state->options.activation == CLEAT_IDENTITY;
}

cleat_tensor *dense_layer_apply(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x,
                                cleat_activation activation) {
  const dense_state *state = layer->state;
  if (activation == CLEAT_IDENTITY) activation = state->options.activation;
  return cleat_dense(tape, x, state->params.weight, state->params.bias, activation);
}

static cleat_tensor *apply(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  return dense_layer_apply(tape, layer, inputs.items[0], CLEAT_IDENTITY);
}

const layer_type dense_layer = {
    .name = "dense",
    .takes = TAKES_FEATURES,
    .options = &dense_option_table,
    .keys = (const char *const[]){"units", NULL},
    .state_size = sizeof(dense_state),
    .read = read_sizes,
    .create_params = create_params,
    .apply = apply,
};

cleat_layer *cleat_dense_create(cleat_params *params, const char *name, int inputs, int units,
                                const cleat_dense_options *options) {
  return layer_create(params, &dense_layer, name, inputs, units, options);
}
