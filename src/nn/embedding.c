/* The embedding layer. */
#include "nn/layer.h"
#include "tensor/initialize.h"

static bool read_sizes(cleat_layer *layer, const tree *entry, const cleat_tensor *x) {
  (void)x;
  return layer_read_size(layer, entry, "rows", &layer->inputs) && layer_read_size(layer, entry, "units", &layer->units);
}

static bool create_params(cleat_layer *layer) {
  layer->tensors[WEIGHT] = layer_add(layer, "weight", CLEAT_ROLE_OTHER, SHAPE(layer->inputs, layer->units));
  return fill_normal(layer->tensors[WEIGHT]) && params_ready(layer->params);
}

static cleat_tensor *apply(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x) {
  return cleat_embedding(tape, x, layer->tensors[WEIGHT]);
}

const layer_type embedding_layer = {.name = "embedding",
                                    .takes = TAKES_INDICES,
                                    .keys = (const char *const[]){"rows", "units", NULL},
                                    .read = read_sizes,
                                    .create_params = create_params,
                                    .apply = apply};

cleat_layer *cleat_embedding_create(cleat_params *params, const char *name, int rows, int units) {
  return layer_create(params, &embedding_layer, name, rows, units, NULL);
}
