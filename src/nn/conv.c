/* The convolution and pooling layers. */
#include "nn/layer.h"
#include "ops/window.h"

static bool read_sizes(cleat_layer *layer, const tree *entry, const cleat_tensor *x) {
  layer->inputs = x->shape.dims[1];
  return layer_read_size(layer, entry, "filters", &layer->units);
}

static bool create_params(cleat_layer *layer) {
  const cleat_conv2d_options *o = &layer->options.conv2d;
  return layer_add_affine(layer, SHAPE(layer->units, layer->inputs, o->kernel[0], o->kernel[1]), o->bias);
}

static cleat_tensor *convolve(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x) {
  return cleat_conv2d(tape, x, layer->tensors[WEIGHT], layer->tensors[BIAS], &layer->options.conv2d);
}

static int convolved_length(const cleat_layer *layer, int length) {
  return windows_within(conv2d_window(&layer->options.conv2d).across, length);
}

const layer_type conv2d_layer = {.name = "conv2d",
                                 .takes = TAKES_IMAGES,
                                 .options = &conv2d_option_table,
                                 .keys = (const char *const[]){"filters", NULL},
                                 .read = read_sizes,
                                 .create_params = create_params,
                                 .apply = convolve,
                                 .map_length = convolved_length};

cleat_layer *cleat_conv2d_create(cleat_params *params, const char *name, int channels, int filters,
                                 const cleat_conv2d_options *options) {
  return layer_create(params, &conv2d_layer, name, channels, filters, options);
}

static cleat_tensor *pool(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x) {
  return cleat_maxpool(tape, x, &layer->options.maxpool);
}

static int pooled_length(const cleat_layer *layer, int length) {
  return windows_within(maxpool_window(&layer->options.maxpool).across, length);
}

const layer_type maxpool_layer = {.name = "maxpool",
                                  .takes = TAKES_IMAGES,
                                  .options = &maxpool_option_table,
                                  .apply = pool,
                                  .map_length = pooled_length};
