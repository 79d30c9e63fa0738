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
