/* The convolution layer. */
#include "nn/layer.h"
#include "ops/window.h"

typedef struct {
  cleat_conv2d_options options;
  affine_params params;
} conv2d_state;

static bool read_sizes(cleat_layer *layer, const tree *entry, tensor_list inputs) {
  layer->fan_in = inputs.items[0]->shape.dims[1];
  return layer_read_size(layer, entry, "filters", &layer->units);
}

static bool create_params(cleat_layer *layer) {
  conv2d_state *state = layer->state;
  const shape weight = SHAPE(layer->units, layer->fan_in, state->options.kernel[0], state->options.kernel[1]);
  return layer_add_affine(layer, weight, state->options.bias, &state->params);
}

static cleat_tensor *apply(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const conv2d_state *state = layer->state;
  return cleat_conv2d(tape, inputs.items[0], state->params.weight, state->params.bias, &state->options);
}

static int map_length(const cleat_layer *layer, int length) {
  const conv2d_state *state = layer->state;
  return windows_within(conv2d_window(&state->options).across, length);
}

const layer_type conv2d_layer = {
    .name = "conv2d",
    .takes = TAKES_IMAGES,
    .options = &conv2d_option_table,
    .keys = (const char *const[]){"filters", NULL},
    .state_size = sizeof(conv2d_state),
    .read = read_sizes,
    .create_params = create_params,
    .apply = apply,
    .map_length = map_length,
};

cleat_layer *cleat_conv2d_create(cleat_params *params, const char *name, int channels, int filters,
                                 const cleat_conv2d_options *options) {
  return layer_create(params, &conv2d_layer, name, channels, filters, options);
}
