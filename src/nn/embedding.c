/* The embedding layer. */
#include "nn/layer.h"
#include "tensor/initialize.h"

typedef struct {
  cleat_tensor *weight;
} embedding_state;

static bool read_sizes(cleat_layer *layer, const tree *entry, tensor_list inputs) {
  (void)inputs;
  return layer_read_size(layer, entry, "rows", &layer->fan_in) && layer_read_size(layer, entry, "units", &layer->units);
}

static bool create_params(cleat_layer *layer) {
  embedding_state *state = layer->state;
  state->weight = layer_add(layer, "weight", CLEAT_ROLE_OTHER, SHAPE(layer->fan_in, layer->units));
  return fill_normal(state->weight) && params_ready(layer->params);
}

static cleat_tensor *apply(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const embedding_state *state = layer->state;
  return cleat_embedding(tape, inputs.items[0], state->weight);
}

const layer_type embedding_layer = {
    .name = "embedding",
    .takes = TAKES_INDICES,
    .keys = (const char *const[]){"rows", "units", NULL},
    .state_size = sizeof(embedding_state),
    .read = read_sizes,
    .create_params = create_params,
    .apply = apply,
};

cleat_layer *cleat_embedding_create(cleat_params *params, const char *name, int rows, int units) {
  return layer_create(params, &embedding_layer, name, rows, units, NULL);
}
