/* The public forms of the recurrence: the LSTM and the GRU. */
#include "ops/recurrence.h"

#define STACK_RANGE BETWEEN(1, 64)

static const char *const direction_names[] = {"forward", "reverse", "both", NULL};
static const char *const cell_activation_names[] = {"tanh", "identity", NULL};
static const char *const output_names[] = {"all", "last", NULL};
static const option lstm_options[] = {
    WORD_OPTION(cleat_lstm_options, direction, direction_names),
    FLAG_OPTION(cleat_lstm_options, peepholes, false),
    WORD_OPTION(cleat_lstm_options, cell_activation, cell_activation_names),
    WORD_OPTION(cleat_lstm_options, output, output_names),
    FLAG_OPTION(cleat_lstm_options, learn_init, false),
    INT_OPTION(cleat_lstm_options, layers, 1, STACK_RANGE),
};
const option_table lstm_option_table = OPTION_TABLE("lstm", cleat_lstm_options, lstm_options);

void cleat_lstm_options_init_sized(cleat_lstm_options *options, size_t size) {
  options_init(&lstm_option_table, options, size);
}

static const option gru_options[] = {
    WORD_OPTION(cleat_gru_options, direction, direction_names),
    WORD_OPTION(cleat_gru_options, output, output_names),
    INT_OPTION(cleat_gru_options, layers, 1, STACK_RANGE),
};
const option_table gru_option_table = OPTION_TABLE("gru", cleat_gru_options, gru_options);

void cleat_gru_options_init_sized(cleat_gru_options *options, size_t size) {
  options_init(&gru_option_table, options, size);
}

cleat_tensor *cleat_lstm(cleat_tape *tape, cleat_tensor *x, const cleat_lstm_weights *weights, cleat_lstm_state *states,
                         const cleat_lstm_options *options) {
  cleat_lstm_options o;
  if (!tape_ready(tape) || !options_adopt(&tape->ctx->error, &lstm_option_table, &o, options)) return NULL;
  if (!weights) return FAIL_OP(tape, "lstm: the weights are NULL");
  recurrence layer = {.cell = {.has_vectors = o.peepholes, .squashes = o.cell_activation == CLEAT_CELL_TANH},
                      .direction = o.direction,
                      .output = o.output};
  const int directions = count_directions(o.direction);
  for (int i = 0; i < directions; i++) {
    layer.weights[i] = (recurrence_weights){weights[i].w_ih, weights[i].w_hh, weights[i].bias, weights[i].w_peep};
    if (states) layer.states[i] = states[i];
  }
  cleat_tensor *y = recurrence_run(tape, x, &layer, NULL);
  for (int i = 0; states && i < directions; i++) states[i] = layer.states[i];
  return y;
}

cleat_tensor *cleat_gru(cleat_tape *tape, cleat_tensor *x, const cleat_gru_weights *weights, cleat_tensor **states,
                        const cleat_gru_options *options) {
  cleat_gru_options o;
  if (!tape_ready(tape) || !options_adopt(&tape->ctx->error, &gru_option_table, &o, options)) return NULL;
  if (!weights) return FAIL_OP(tape, "gru: the weights are NULL");
  recurrence layer = {
      .cell = {.is_gru = true, .has_vectors = weights->b_hh != NULL}, .direction = o.direction, .output = o.output};
  const int directions = count_directions(o.direction);
  for (int i = 0; i < directions; i++) {
    layer.weights[i] = (recurrence_weights){weights[i].w_ih, weights[i].w_hh, weights[i].b_ih, weights[i].b_hh};
    if (states) layer.states[i].h = states[i];
  }
  cleat_tensor *y = recurrence_run(tape, x, &layer, NULL);
  for (int i = 0; states && i < directions; i++) states[i] = layer.states[i].h;
  return y;
}
