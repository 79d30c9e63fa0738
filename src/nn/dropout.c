/* The dropout layer. */
#include "nn/layer.h"

typedef struct {
  size_t size;
  double rate;
  bool channels;
} dropout_options;

static const option dropout_rows[] = {REAL_OPTION(dropout_options, rate, 0.5, BELOW_ONE),
                                      FLAG_OPTION(dropout_options, channels, false)};
static const option_table dropout_option_table = OPTION_TABLE("dropout", dropout_options, dropout_rows);

static cleat_tensor *apply(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const dropout_options *options = layer->state;
  if (options->channels) return cleat_channel_dropout(tape, inputs.items[0], options->rate);
  return cleat_dropout(tape, inputs.items[0], options->rate);
}

const layer_type dropout_layer = {
    .name = "dropout",
    .keeps_values = true,
    .options = &dropout_option_table,
    .state_size = sizeof(dropout_options),
    .apply = apply,
};
