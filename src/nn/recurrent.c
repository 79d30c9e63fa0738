#include "nn/recurrent.h"

#include "base/text.h"
#include "ops/recurrence.h"
#include "tensor/initialize.h"

#include <math.h>

cleat_lstm_options recurrent_layer_options(const cleat_layer *layer) {
  if (layer->type == &lstm_layer) return *(const cleat_lstm_options *)layer->state;
  const cleat_gru_options *gru = layer->state;
  return (cleat_lstm_options){.direction = gru->direction, .output = gru->output, .layers = gru->layers};
}

static bool has_tensor(const cleat_lstm_options *o, int kind) {
  if (kind == W_PEEP) return o->peepholes;
  return kind < H0 || o->learn_init;
}

static bool read_sizes(cleat_layer *layer, const tree *entry, tensor_list inputs) {
  layer->fan_in = last_dim(inputs.items[0]->shape);
  return layer_read_size(layer, entry, "units", &layer->units);
}

static void add_tensor(cleat_layer *layer, int depth, int direction, int kind, shape s) {
  static const char *const names[] = {"weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_peep", "h0", "c0"};
  char suffix[32];
  format_text(suffix, sizeof suffix, "%s", names[kind]);
  if (kind < H0 || depth > 0) append_text(suffix, sizeof suffix, "_l%d", depth);
  if (direction == 1) append_text(suffix, sizeof suffix, "_reverse");
  cleat_tensor *tensor = layer_add(layer, suffix, kind <= W_HH ? CLEAT_ROLE_WEIGHT : CLEAT_ROLE_OTHER, s);
  if (kind < H0) initialize_within(tensor, 1 / sqrt(layer->units));
}

static bool create_params(cleat_layer *layer) {
  const cleat_lstm_options o = recurrent_layer_options(layer);
  const int units = layer->units;
  const int directions = count_directions(o.direction);
  if (!check_size(&layer->params->ctx->error, SHAPE(LSTM_GATES, units, units))) return false;
  const int gates = (layer->type == &gru_layer ? GRU_GATES : LSTM_GATES) * units;
  for (int depth = 0; depth < o.layers; depth++) {
    const shape shapes[KINDS_OF_TENSOR] = {[W_IH] = SHAPE(gates, depth == 0 ? layer->fan_in : directions * units),
                                           [W_HH] = SHAPE(gates, units),
                                           [BIAS_IH] = SHAPE(gates),
                                           [BIAS_HH] = SHAPE(gates),
                                           [W_PEEP] = SHAPE(CELL_VECTORS, units),
                                           [H0] = SHAPE(1, units),
                                           [C0] = SHAPE(1, units)};
    for (int direction = 0; direction < directions; direction++)
      for (int kind = 0; kind < KINDS_OF_TENSOR; kind++)
        if (has_tensor(&o, kind)) add_tensor(layer, depth, direction, kind, shapes[kind]);
  }
  return params_ready(layer->params);
}

recurrent_pass recurrent_layer_pass(const cleat_layer *layer, int pass) {
  const cleat_lstm_options o = recurrent_layer_options(layer);
  int position = pass * layer->param_count / (o.layers * count_directions(o.direction));
  recurrent_pass found = {0};
  for (int kind = 0; kind < KINDS_OF_TENSOR; kind++)
    if (has_tensor(&o, kind)) found.of[kind] = layer_param(layer, position++)->tensor;
  return found;
}

static cleat_tensor *run_lstms(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x, cleat_lstm_state *states) {
  const cleat_lstm_options *given = layer->state;
  const int directions = count_directions(given->direction);
  for (int depth = 0; depth < given->layers; depth++) {
    cleat_lstm_state unkept[2] = {0};
    cleat_lstm_state *own = states ? states + depth * directions : unkept;
    cleat_lstm_weights weights[2];
    for (int i = 0; i < directions; i++) {
      const recurrent_pass t = recurrent_layer_pass(layer, depth * directions + i);
      cleat_tensor *bias = cleat_add(tape, t.of[BIAS_IH], t.of[BIAS_HH]);
      weights[i] = (cleat_lstm_weights){t.of[W_IH], t.of[W_HH], bias, t.of[W_PEEP]};
      if (!own[i].h) own[i].h = t.of[H0];
      if (!own[i].c) own[i].c = t.of[C0];
    }
    cleat_lstm_options options = *given;
    if (depth + 1 < given->layers) options.output = CLEAT_OUTPUT_ALL;
    x = cleat_lstm(tape, x, weights, own, &options);
  }
  return x;
}

static cleat_tensor *run_grus(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x, cleat_tensor **states) {
  const cleat_gru_options *given = layer->state;
  const int directions = count_directions(given->direction);
  for (int depth = 0; depth < given->layers; depth++) {
    cleat_gru_weights weights[2];
    for (int i = 0; i < directions; i++) {
      const recurrent_pass t = recurrent_layer_pass(layer, depth * directions + i);
      weights[i] = (cleat_gru_weights){t.of[W_IH], t.of[W_HH], t.of[BIAS_IH], t.of[BIAS_HH]};
    }
    cleat_gru_options options = *given;
    if (depth + 1 < given->layers) options.output = CLEAT_OUTPUT_ALL;
    x = cleat_gru(tape, x, weights, states ? states + depth * directions : NULL, &options);
  }
  return x;
}

static void keep_state(cleat_tensor **kept, cleat_tensor *state) {
  tensor_retain(state);
  tensor_release(*kept);
  *kept = state;
}

static cleat_tensor *continue_lstms(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x, cleat_lstm_state *kept,
                                    int depth) {
  cleat_lstm_state *states = NEW(&tape->ctx->error, cleat_lstm_state, depth);
  cleat_tensor *y = states ? run_lstms(tape, layer, x, memcpy(states, kept, (size_t)depth * sizeof *kept)) : NULL;
  for (int i = 0; y && i < depth; i++) {
    keep_state(&kept[i].h, states[i].h);
    keep_state(&kept[i].c, states[i].c);
  }
  free(states);
  return y;
}

static cleat_tensor *continue_grus(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x, cleat_lstm_state *kept,
                                   int depth) {
  cleat_tensor **states = NEW(&tape->ctx->error, cleat_tensor *, depth);
  for (int i = 0; states && i < depth; i++) states[i] = kept[i].h;
  cleat_tensor *y = states ? run_grus(tape, layer, x, states) : NULL;
  for (int i = 0; y && i < depth; i++) keep_state(&kept[i].h, states[i]);
  free(states);
  return y;
}

cleat_tensor *recurrent_layer_continue(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x,
                                       cleat_lstm_state *states) {
  const int depth = recurrent_layer_options(layer).layers;
  return layer_result(layer,
                      (layer->type == &lstm_layer ? continue_lstms : continue_grus)(tape, layer, x, states, depth));
}

static cleat_tensor *apply_lstm(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  return run_lstms(tape, layer, inputs.items[0], NULL);
}

static cleat_tensor *apply_gru(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  return run_grus(tape, layer, inputs.items[0], NULL);
}

static int map_length(const cleat_layer *layer, int length) {
  return recurrent_layer_options(layer).output == CLEAT_OUTPUT_ALL ? length : NO_LENGTH;
}

static frame_view view(const cleat_layer *layer) {
  const cleat_lstm_options o = recurrent_layer_options(layer);
  return o.direction == CLEAT_FORWARD && o.output == CLEAT_OUTPUT_ALL ? SEES_OWN_STATE : SEES_ANY_FRAME;
}

static const char *const keys[] = {"units", NULL};

const layer_type lstm_layer = {
    .name = "lstm",
    .takes = TAKES_SEQUENCES,
    .options = &lstm_option_table,
    .keys = keys,
    .state_size = sizeof(cleat_lstm_options),
    .read = read_sizes,
    .create_params = create_params,
    .apply = apply_lstm,
    .map_length = map_length,
    .view = view,
};

const layer_type gru_layer = {
    .name = "gru",
    .takes = TAKES_SEQUENCES,
    .options = &gru_option_table,
    .keys = keys,
    .state_size = sizeof(cleat_gru_options),
    .read = read_sizes,
    .create_params = create_params,
    .apply = apply_gru,
    .map_length = map_length,
    .view = view,
};

cleat_layer *cleat_lstm_create(cleat_params *params, const char *name, int inputs, int units,
                               const cleat_lstm_options *options) {
  return layer_create(params, &lstm_layer, name, inputs, units, options);
}

cleat_layer *cleat_gru_create(cleat_params *params, const char *name, int inputs, int units,
                              const cleat_gru_options *options) {
  return layer_create(params, &gru_layer, name, inputs, units, options);
}

cleat_tensor *cleat_lstm_apply(cleat_tape *tape, cleat_layer *layer, cleat_tensor *x, cleat_lstm_state *states) {
  if (!tape_ready(tape) || !layer || !states) return cleat_apply(tape, layer, x);
  if (layer->type != &lstm_layer)
    return FAIL_OP(tape, "cleat_lstm_apply: the layer \"%s\" is not an LSTM", layer->name);
  return layer_result(layer, run_lstms(tape, layer, x, states));
}

cleat_tensor *cleat_gru_apply(cleat_tape *tape, cleat_layer *layer, cleat_tensor *x, cleat_tensor **states) {
  if (!tape_ready(tape) || !layer || !states) return cleat_apply(tape, layer, x);
  if (layer->type != &gru_layer) return FAIL_OP(tape, "cleat_gru_apply: the layer \"%s\" is not a GRU", layer->name);
  return layer_result(layer, run_grus(tape, layer, x, states));
}
