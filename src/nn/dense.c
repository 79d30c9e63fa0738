/* The dense layer. */
#include "nn/layer.h"
#include "ops/elementwise.h"

static const option dense_options[] = {
    FLAG_OPTION(cleat_dense_options, bias, true),
    WORD_OPTION(cleat_dense_options, activation, activation_names),
};
static const option_table dense_option_table = OPTION_TABLE("dense", cleat_dense_options, dense_options);

void cleat_dense_options_init_sized(cleat_dense_options *options, size_t size) {
  options_init(&dense_option_table, options, size);
}

static bool read_sizes(cleat_layer *layer, const tree *entry, const cleat_tensor *x) {
  layer->inputs = last_dim(x->shape);
  return layer_read_size(layer, entry, "units", &layer->units);
}

static bool create_params(cleat_layer *layer) {
  return layer_add_affine(layer, SHAPE(layer->units, layer->inputs), layer->options.dense.bias);
}

static cleat_tensor *apply(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x) {
  return cleat_dense(tape, x, layer->tensors[WEIGHT], layer->tensors[BIAS], layer->options.dense.activation);
}

static cleat_activation *activation(cleat_layer *layer) { return &layer->options.dense.activation; }

const layer_type dense_layer = {.name = "dense",
                                .takes = TAKES_FEATURES,
                                .options = &dense_option_table,
                                .keys = (const char *const[]){"units", NULL},
                                .read = read_sizes,
                                .create_params = create_params,
                                .apply = apply,
                                .activation = activation};

cleat_layer *cleat_dense_create(cleat_params *params, const char *name, int inputs, int units,
                                const cleat_dense_options *options) {
  return layer_create(params, &dense_layer, name, inputs, units, options);
}
