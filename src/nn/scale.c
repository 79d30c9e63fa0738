/* The layer that multiplies by one constant and adds another. */
#include "nn/layer.h"

typedef struct {
  size_t size;
  double factor, offset;
} scale_options;

static const option scale_rows[] = {REAL_OPTION(scale_options, factor, 1, ANY_NUMBER),
                                    REAL_OPTION(scale_options, offset, 0, ANY_NUMBER)};
static const option_table scale_option_table = OPTION_TABLE("scale", scale_options, scale_rows);

static cleat_tensor *apply(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const scale_options *options = layer->state;
  cleat_tensor *scaled = cleat_scale(tape, inputs.items[0], options->factor);
  if (!scaled || options->offset == 0) return scaled;
  cleat_tensor *offsets = tape_tensor(tape, scaled->shape);
  tensor_fill(offsets, (float)options->offset);
  return cleat_add(tape, scaled, offsets);
}

const layer_type scale_layer = {
    .name = "scale",
    .options = &scale_option_table,
    .state_size = sizeof(scale_options),
    .apply = apply,
};
