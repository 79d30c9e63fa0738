/* Activations as layers of their own. */
#include "nn/layer.h"

#define ACTIVATION_LAYER(op)                                                                                           \
  static cleat_tensor *apply_##op(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {                    \
    (void)layer;                                                                                                       \
    return cleat_##op(tape, inputs.items[0]);                                                                          \
  }                                                                                                                    \
  const layer_type op##_layer = {.name = #op, .apply = apply_##op}

ACTIVATION_LAYER(relu);
ACTIVATION_LAYER(sigmoid);
ACTIVATION_LAYER(tanh);
ACTIVATION_LAYER(softmax);
ACTIVATION_LAYER(gelu);
ACTIVATION_LAYER(silu);
ACTIVATION_LAYER(relu6);
ACTIVATION_LAYER(hardswish);
ACTIVATION_LAYER(hardsigmoid);

typedef struct {
  size_t size;
  double slope;
} leaky_options;

static const option leaky_rows[] = {REAL_OPTION(leaky_options, slope, 0.01, ANY_NUMBER)};
static const option_table leaky_option_table = OPTION_TABLE("leaky_relu", leaky_options, leaky_rows);

static cleat_tensor *apply_leaky_relu(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const leaky_options *options = layer->state;
  return cleat_leaky_relu(tape, inputs.items[0], options->slope);
}

const layer_type leaky_relu_layer = {
    .name = "leaky_relu",
    .options = &leaky_option_table,
    .state_size = sizeof(leaky_options),
    .apply = apply_leaky_relu,
};
