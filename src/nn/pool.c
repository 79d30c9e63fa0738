/* The layers that pool positions, or repeat them. */
#include "nn/fusible.h"
#include "ops/window.h"

#include <cleat/axes.h>
#include <math.h>

const cleat_maxpool_options *maxpool_layer_options(const cleat_layer *layer) { return layer->state; }

static cleat_tensor *apply_maxpool(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  return cleat_maxpool(tape, inputs.items[0], maxpool_layer_options(layer));
}

static int pooled_length(const cleat_layer *layer, int length) {
  return windows_within(maxpool_window(maxpool_layer_options(layer)).across, length);
}

const layer_type maxpool_layer = {
    .name = "maxpool",
    .keeps_values = true,
    .takes = TAKES_IMAGES,
    .options = &maxpool_option_table,
    .state_size = sizeof(cleat_maxpool_options),
    .apply = apply_maxpool,
    .map_length = pooled_length,
};

static cleat_tensor *apply_avgpool(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  return cleat_avgpool(tape, inputs.items[0], layer->state);
}

const layer_type avgpool_layer = {
    .name = "avgpool",
    .keeps_values = true,
    .takes = TAKES_IMAGES,
    .options = &maxpool_option_table,
    .state_size = sizeof(cleat_maxpool_options),
    .apply = apply_avgpool,
    .map_length = pooled_length,
};

typedef cleat_tensor *reduction_op(cleat_tape *tape, cleat_tensor *x, int count, const int *axes, bool keep_axes);

static cleat_tensor *pool_globally(cleat_tape *tape, reduction_op *reduce, cleat_tensor *x) {
  if (x->shape.rank == 3) return reduce(tape, x, 1, (int[]){1}, false);
  if (x->shape.rank == 4) return reduce(tape, x, 2, (int[]){2, 3}, false);
  return FAIL_OP(tape, "the input must be images [C, H, W] or sequences [T, C], and an example is %s",
                 SHAPE_TEXT(without_batch(x->shape)));
}

static cleat_tensor *apply_global_avgpool(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  (void)layer;
  return pool_globally(tape, cleat_mean_along, inputs.items[0]);
}

static cleat_tensor *apply_global_maxpool(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  (void)layer;
  return pool_globally(tape, cleat_max_along, inputs.items[0]);
}

const layer_type global_avgpool_layer = {
    .name = "global_avgpool",
    .keeps_values = true,
    .apply = apply_global_avgpool,
    .map_length = drop_length,
    .view = sees_any_frame,
};

const layer_type global_maxpool_layer = {
    .name = "global_maxpool",
    .keeps_values = true,
    .apply = apply_global_maxpool,
    .map_length = drop_length,
    .view = sees_any_frame,
};

typedef struct {
  size_t size;
  int scale[2];
} upsample_options;

static const option upsample_rows[] = {PAIR_OPTION(upsample_options, scale, 2, WINDOW_RANGE(1))};
static const option_table upsample_option_table = OPTION_TABLE("upsample", upsample_options, upsample_rows);

static cleat_tensor *apply_upsample(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const upsample_options *options = layer->state;
  return cleat_upsample(tape, inputs.items[0], options->scale[0], options->scale[1]);
}

static int upsampled_length(const cleat_layer *layer, int length) {
  const upsample_options *options = layer->state;
  return (int)fmin((double)length * options->scale[1], MAX_ELEMENTS);
}

const layer_type upsample_layer = {
    .name = "upsample",
    .keeps_values = true,
    .takes = TAKES_IMAGES,
    .options = &upsample_option_table,
    .state_size = sizeof(upsample_options),
    .apply = apply_upsample,
    .map_length = upsampled_length,
};
