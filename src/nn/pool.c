/* The pooling layer. */
#include "nn/fusible.h"
#include "ops/window.h"

const cleat_maxpool_options *maxpool_layer_options(const cleat_layer *layer) { return layer->state; }

static cleat_tensor *apply(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  return cleat_maxpool(tape, inputs.items[0], maxpool_layer_options(layer));
}

static int map_length(const cleat_layer *layer, int length) {
  return windows_within(maxpool_window(maxpool_layer_options(layer)).across, length);
}

const layer_type maxpool_layer = {
    .name = "maxpool",
    .keeps_values = true,
    .takes = TAKES_IMAGES,
    .options = &maxpool_option_table,
    .state_size = sizeof(cleat_maxpool_options),
    .apply = apply,
    .map_length = map_length,
};
