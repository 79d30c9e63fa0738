/* The embedding layer. */
#include "ops/embedding.h"
#include "nn/layer.h"
#include "tensor/initialize.h"

typedef struct {
  size_t size;
  int padding_index;
} embedding_options;

static const option embedding_rows[] = {INT_OPTION(embedding_options, padding_index, NO_ROW, AT_LEAST(NO_ROW))};
static const option_table embedding_option_table = OPTION_TABLE("embedding", embedding_options, embedding_rows);

typedef struct {
  embedding_options options;
  cleat_tensor *weight;
} embedding_state;

static bool read_sizes(cleat_layer *layer, const tree *entry, tensor_list inputs) {
  (void)inputs;
  return layer_read_size(layer, entry, "rows", &layer->fan_in) && layer_read_size(layer, entry, "units", &layer->units);
}

static bool create_params(cleat_layer *layer) {
  embedding_state *state = layer->state;
  const int padding_index = state->options.padding_index;
  if (padding_index >= layer->fan_in)
    return FAIL(&layer->params->ctx->error, "padding_index is %d, and the rows are 0 to %d", padding_index,
                layer->fan_in - 1);
  state->weight = layer_add(layer, "weight", CLEAT_ROLE_OTHER, SHAPE(layer->fan_in, layer->units));
  if (fill_normal(state->weight) && padding_index != NO_ROW) {
    cleat_tensor *row = tensor_view(state->weight, padding_index * layer->units, SHAPE(layer->units));
    tensor_fill(row, 0);
    tensor_release(row);
  }
  return params_ready(layer->params);
}

static cleat_tensor *apply(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const embedding_state *state = layer->state;
  return embedding(tape, inputs.items[0], state->weight, state->options.padding_index);
}

const layer_type embedding_layer = {
    .name = "embedding",
    .takes = TAKES_INDICES,
    .options = &embedding_option_table,
    .keys = (const char *const[]){"rows", "units", NULL},
    .state_size = sizeof(embedding_state),
    .read = read_sizes,
    .create_params = create_params,
    .apply = apply,
};

cleat_layer *cleat_embedding_create(cleat_params *params, const char *name, int rows, int units) {
  return layer_create(params, &embedding_layer, name, rows, units, NULL);
}
