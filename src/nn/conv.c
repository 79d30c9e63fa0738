/* The convolution layers. */
#include "nn/layer.h"
#include "ops/sequence.h"

static const char *const keys[] = {"filters", NULL};

static bool read_sizes(cleat_layer *layer, const tree *entry, tensor_list inputs) {
  const shape input = inputs.items[0]->shape;
  layer->fan_in = layer->type->takes == TAKES_IMAGES ? input.dims[1] : last_dim(input);
  return layer_read_size(layer, entry, "filters", &layer->units);
}

static bool check_layer_groups(const cleat_layer *layer, int groups) {
  return check_groups(&layer->params->ctx->error, layer->type->name, layer->fan_in, layer->units, groups);
}

typedef struct {
  cleat_conv2d_options options;
  affine_params params;
} conv2d_state;

static bool create_conv2d(cleat_layer *layer) {
  conv2d_state *state = layer->state;
  const cleat_conv2d_options *o = &state->options;
  const shape weight = SHAPE(layer->units, layer->fan_in / o->groups, o->kernel[0], o->kernel[1]);
  return check_layer_groups(layer, o->groups) && layer_add_affine(layer, weight, o->bias, &state->params);
}

static cleat_tensor *apply_conv2d(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const conv2d_state *state = layer->state;
  return cleat_conv2d(tape, inputs.items[0], state->params.weight, state->params.bias, &state->options);
}

static int conv2d_length(const cleat_layer *layer, int length) {
  const conv2d_state *state = layer->state;
  return windows_within(conv2d_window(&state->options).across, length);
}

const layer_type conv2d_layer = {
    .name = "conv2d",
    .takes = TAKES_IMAGES,
    .options = &conv2d_option_table,
    .keys = keys,
    .state_size = sizeof(conv2d_state),
    .read = read_sizes,
    .create_params = create_conv2d,
    .apply = apply_conv2d,
    .map_length = conv2d_length,
};

cleat_layer *cleat_conv2d_create(cleat_params *params, const char *name, int channels, int filters,
                                 const cleat_conv2d_options *options) {
  return layer_create(params, &conv2d_layer, name, channels, filters, options);
}

static bool create_transposed(cleat_layer *layer) {
  conv2d_state *state = layer->state;
  const cleat_conv2d_options *o = &state->options;
  const shape weight = SHAPE(layer->fan_in, layer->units, o->kernel[0], o->kernel[1]);
  return layer_add_affine(layer, weight, o->bias, &state->params);
}

static cleat_tensor *apply_transposed(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const conv2d_state *state = layer->state;
  return cleat_conv_transpose2d(tape, inputs.items[0], state->params.weight, state->params.bias, &state->options);
}

static int transposed_length(const cleat_layer *layer, int length) {
  const conv2d_state *state = layer->state;
  return (int)covered_by(conv2d_window(&state->options).across, length);
}

const layer_type conv_transpose2d_layer = {
    .name = "conv_transpose2d",
    .takes = TAKES_IMAGES,
    .options = &conv_transpose2d_option_table,
    .keys = keys,
    .state_size = sizeof(conv2d_state),
    .read = read_sizes,
    .create_params = create_transposed,
    .apply = apply_transposed,
    .map_length = transposed_length,
};

cleat_layer *cleat_conv_transpose2d_create(cleat_params *params, const char *name, int channels, int filters,
                                           const cleat_conv2d_options *options) {
  return layer_create(params, &conv_transpose2d_layer, name, channels, filters, options);
}

typedef struct {
  cleat_conv1d_options options;
  affine_params params;
} conv1d_state;

static bool create_conv1d(cleat_layer *layer) {
  conv1d_state *state = layer->state;
  const cleat_conv1d_options *o = &state->options;
  const shape weight = SHAPE(layer->units, layer->fan_in / o->groups, o->kernel);
  return check_layer_groups(layer, o->groups) && layer_add_affine(layer, weight, o->bias, &state->params);
}

static cleat_tensor *apply_conv1d(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const conv1d_state *state = layer->state;
  return cleat_conv1d(tape, inputs.items[0], state->params.weight, state->params.bias, &state->options);
}

static int conv1d_length(const cleat_layer *layer, int length) {
  const conv1d_state *state = layer->state;
  return windows_within(conv1d_window(&state->options), length);
}

static frame_view conv1d_view(const cleat_layer *layer) {
  const cleat_conv1d_options *o = &((const conv1d_state *)layer->state)->options;
  return o->kernel == 1 && o->stride == 1 && o->padding == 0 ? SEES_OWN_FRAME : SEES_ANY_FRAME;
}

const layer_type conv1d_layer = {
    .name = "conv1d",
    .takes = TAKES_SEQUENCES,
    .options = &conv1d_option_table,
    .keys = keys,
    .state_size = sizeof(conv1d_state),
    .read = read_sizes,
    .create_params = create_conv1d,
    .apply = apply_conv1d,
    .map_length = conv1d_length,
    .view = conv1d_view,
};

cleat_layer *cleat_conv1d_create(cleat_params *params, const char *name, int channels, int filters,
                                 const cleat_conv1d_options *options) {
  return layer_create(params, &conv1d_layer, name, channels, filters, options);
}
