/* The LSTM layer. */
#include "ops/lstm.h"
#include "base/text.h"
#include "nn/layer.h"
#include "tensor/initialize.h"

#include <math.h>

enum { W_IH, W_HH, BIAS_IH, BIAS_HH, W_PEEP, H0, C0, TENSORS_A_DIRECTION };

typedef struct {
  cleat_lstm_options options;
  cleat_tensor *tensors[2][TENSORS_A_DIRECTION];
} lstm_layer_state;

static bool read_sizes(cleat_layer *layer, const tree *entry, tensor_list inputs) {
  layer->fan_in = last_dim(inputs.items[0]->shape);
  return layer_read_size(layer, entry, "units", &layer->units);
}

static void add_tensor(cleat_layer *layer, int direction, int which, cleat_role role, shape s) {
  static const char *const names[] = {"weight_ih_l0",   "weight_hh_l0", "bias_ih_l0", "bias_hh_l0",
                                      "weight_peep_l0", "h0",           "c0"};
  char suffix[32];
  format_text(suffix, sizeof suffix, "%s%s", names[which], direction ? "_reverse" : "");
  lstm_layer_state *state = layer->state;
  cleat_tensor *tensor = layer_add(layer, suffix, role, s);
  state->tensors[direction][which] = tensor;
  if (which < H0) initialize_within(tensor, 1 / sqrt(layer->units));
}

static bool create_params(cleat_layer *layer) {
  const lstm_layer_state *state = layer->state;
  const cleat_lstm_options *o = &state->options;
  const int units = layer->units;
  if (!check_size(&layer->params->ctx->error, SHAPE(GATES, units, units))) return false;
  for (int direction = 0; direction < count_directions(o); direction++) {
    add_tensor(layer, direction, W_IH, CLEAT_ROLE_WEIGHT, SHAPE(GATES * units, layer->fan_in));
    add_tensor(layer, direction, W_HH, CLEAT_ROLE_WEIGHT, SHAPE(GATES * units, units));
    add_tensor(layer, direction, BIAS_IH, CLEAT_ROLE_OTHER, SHAPE(GATES * units));
    add_tensor(layer, direction, BIAS_HH, CLEAT_ROLE_OTHER, SHAPE(GATES * units));
    if (o->peepholes) add_tensor(layer, direction, W_PEEP, CLEAT_ROLE_OTHER, SHAPE(PEEPHOLE_ROWS, units));
    if (o->learn_init) add_tensor(layer, direction, H0, CLEAT_ROLE_OTHER, SHAPE(1, units));
    if (o->learn_init) add_tensor(layer, direction, C0, CLEAT_ROLE_OTHER, SHAPE(1, units));
  }
  return params_ready(layer->params);
}

static cleat_tensor *apply_from(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x, cleat_lstm_state *states) {
  const lstm_layer_state *own = layer->state;
  cleat_lstm_weights weights[2];
  for (int direction = 0; direction < count_directions(&own->options); direction++) {
    cleat_tensor *const *t = own->tensors[direction];
    weights[direction] = (cleat_lstm_weights){t[W_IH], t[W_HH], cleat_add(tape, t[BIAS_IH], t[BIAS_HH]), t[W_PEEP]};
    if (!states[direction].h) states[direction].h = t[H0];
    if (!states[direction].c) states[direction].c = t[C0];
  }
  return cleat_lstm(tape, x, weights, states, &own->options);
}

static cleat_tensor *apply(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  return apply_from(tape, layer, inputs.items[0], (cleat_lstm_state[2]){0});
}

static int map_length(const cleat_layer *layer, int length) {
  const lstm_layer_state *state = layer->state;
  return state->options.output == CLEAT_OUTPUT_ALL ? length : NO_LENGTH;
}

const layer_type lstm_layer = {
    .name = "lstm",
    .takes = TAKES_SEQUENCES,
    .options = &lstm_option_table,
    .keys = (const char *const[]){"units", NULL},
    .state_size = sizeof(lstm_layer_state),
    .read = read_sizes,
    .create_params = create_params,
    .apply = apply,
    .map_length = map_length,
};

cleat_layer *cleat_lstm_create(cleat_params *params, const char *name, int inputs, int units,
                               const cleat_lstm_options *options) {
  return layer_create(params, &lstm_layer, name, inputs, units, options);
}

cleat_tensor *cleat_lstm_apply(cleat_tape *tape, cleat_layer *layer, cleat_tensor *x, cleat_lstm_state *states) {
  if (!tape_ready(tape) || !layer || !states) return cleat_apply(tape, layer, x);
  if (layer->type != &lstm_layer)
    return FAIL_OP(tape, "cleat_lstm_apply: the layer \"%s\" is not an LSTM", layer->name);
  return layer_result(layer, apply_from(tape, layer, x, states));
}
