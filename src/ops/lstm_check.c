/* The check of an LSTM's algorithm before its first use. */
#include "base/numeric.h"
#include "base/text.h"
#include "ops/lstm.h"
#include "ops/op_probe.h"

#include <string.h>

enum { BATCH = 2, FRAMES = 3, INPUTS = 3, UNITS = 9 };
enum { W_IH, W_HH, BIAS, W_PEEP, WEIGHTS_A_DIRECTION }; /* which follow the input */

static const int32_t lengths[BATCH] = {FRAMES - 1, FRAMES};

static cleat_tensor *apply(cleat_tape *tape, cleat_tensor *const *operands, const void *options) {
  cleat_lstm_weights weights[2];
  for (int direction = 0; direction < 2; direction++) {
    cleat_tensor *const *own = operands + 1 + direction * WEIGHTS_A_DIRECTION;
    weights[direction] = (cleat_lstm_weights){own[W_IH], own[W_HH], own[BIAS], own[W_PEEP]};
  }
  return cleat_lstm(tape, operands[0], weights, NULL, options);
}

static double logistic(double x) { return 1 / (1 + exp(-x)); }

static void take_step(double *const *weights, bool cell_tanh, const double *x, double *h, double *c) {
  double z[GATES][UNITS], peep[PEEPHOLE_ROWS][UNITS] = {{0}};
  if (weights[W_PEEP]) memcpy(peep, weights[W_PEEP], sizeof peep);
  for (int row = 0; row < GATES * UNITS; row++) {
    double sum = weights[BIAS][row];
    for (int k = 0; k < INPUTS; k++) sum += weights[W_IH][row * INPUTS + k] * x[k];
    for (int k = 0; k < UNITS; k++) sum += weights[W_HH][row * UNITS + k] * h[k];
    z[row / UNITS][row % UNITS] = sum;
  }
  for (int j = 0; j < UNITS; j++) {
    const double input = logistic(z[0][j] + peep[0][j] * c[j]), forget = logistic(z[1][j] + peep[1][j] * c[j]);
    c[j] = forget * c[j] + input * tanh(z[2][j]);
    h[j] = logistic(z[3][j] + peep[2][j] * c[j]) * (cell_tanh ? tanh(c[j]) : c[j]);
  }
}

static void reference(double *const *operands, shape result_shape, double *result, const void *settings) {
  (void)result_shape;
  const cleat_lstm_options *options = settings;
  for (int example = 0; example < BATCH; example++)
    for (int direction = 0; direction < 2; direction++) {
      double h[UNITS] = {0}, c[UNITS] = {0};
      for (int step = 0; step < lengths[example]; step++) {
        const int row = example * FRAMES + (direction ? lengths[example] - 1 - step : step);
        take_step(operands + 1 + direction * WEIGHTS_A_DIRECTION, options->cell_activation == CLEAT_CELL_TANH,
                  operands[0] + row * INPUTS, h, c);
        memcpy(result + (2 * row + direction) * UNITS, h, sizeof h);
      }
    }
}

bool lstm_check(cleat_context *ctx, const cleat_lstm_options *options, lstm_choice choice, bool with_gradients) {
  char subject[64];
  format_text(subject, sizeof subject, "the %s LSTM%s", lstm_algorithm_names[choice],
              with_gradients ? " or its gradient" : "");
  if (!trust_begin_check(ctx, subject)) return healthy(ctx);
  cleat_lstm_options both_ways = *options;
  both_ways.direction = CLEAT_BOTH;
  both_ways.output = CLEAT_OUTPUT_ALL;
  op_probe probe = {.operands = {SHAPE(BATCH, FRAMES, INPUTS)},
                    .lengths = lengths,
                    .length_axis = 1,
                    .with_gradients = with_gradients,
                    .apply = apply,
                    .reference = reference,
                    .settings = &both_ways};
  for (int direction = 0; direction < 2; direction++) {
    shape *own = probe.operands + 1 + direction * WEIGHTS_A_DIRECTION;
    own[W_IH] = SHAPE(GATES * UNITS, INPUTS);
    own[W_HH] = SHAPE(GATES * UNITS, UNITS);
    own[BIAS] = SHAPE(GATES * UNITS);
    if (options->peepholes) own[W_PEEP] = SHAPE(PEEPHOLE_ROWS, UNITS);
  }
  const int chosen_before = ctx->preset.lstm_algorithm;
  ctx->preset.lstm_algorithm = (int)choice;
  probe_op(ctx, &probe, subject);
  ctx->preset.lstm_algorithm = chosen_before;
  return trust_end_check(ctx, subject);
}
