/* The check of an LSTM's algorithm before its first use. */
#include "base/numeric.h"
#include "base/text.h"
#include "ops/lstm.h"
#include "ops/op_probe.h"

#include <string.h>

enum { BATCH = 2, FRAMES = 3, INPUTS = 3, FEW_UNITS = 9, MOST_UNITS = 256 };
enum { W_IH, W_HH, BIAS, W_PEEP, WEIGHTS_A_DIRECTION }; /* which follow the input */

static const int32_t lengths[BATCH] = {FRAMES - 1, FRAMES};

typedef struct {
  cleat_lstm_options options;
  const lstm_method *method;
  int units;
} lstm_case;

static cleat_tensor *apply(cleat_tape *tape, cleat_tensor *const *operands, const void *settings) {
  const lstm_case *c = settings;
  cleat_lstm_weights weights[2];
  for (int direction = 0; direction < 2; direction++) {
    cleat_tensor *const *own = operands + 1 + direction * WEIGHTS_A_DIRECTION;
    weights[direction] = (cleat_lstm_weights){own[W_IH], own[W_HH], own[BIAS], own[W_PEEP]};
  }
  return lstm_run(tape, operands[0], weights, NULL, &c->options, c->method);
}

static double logistic(double x) { return 1 / (1 + exp(-x)); }

static void take_step(const lstm_case *layer, double *const *weights, const double *x, double *h, double *c) {
  const int units = layer->units;
  double z[GATES][MOST_UNITS] = {{0}};
  for (int row = 0; row < GATES * units; row++) {
    double sum = weights[BIAS][row];
    for (int k = 0; k < INPUTS; k++) sum += weights[W_IH][row * INPUTS + k] * x[k];
    for (int k = 0; k < units; k++) sum += weights[W_HH][row * units + k] * h[k];
    z[row / units][row % units] = sum;
  }
  for (int j = 0; j < units; j++) {
    double peep[PEEPHOLE_ROWS] = {0};
    for (int k = 0; weights[W_PEEP] && k < PEEPHOLE_ROWS; k++) peep[k] = weights[W_PEEP][k * units + j];
    const double input = logistic(z[0][j] + peep[0] * c[j]);
    const double forget = logistic(z[1][j] + peep[1] * c[j]);
    c[j] = forget * c[j] + input * tanh(z[2][j]);
    const double shown = layer->options.cell_activation == CLEAT_CELL_TANH ? tanh(c[j]) : c[j];
    h[j] = logistic(z[3][j] + peep[2] * c[j]) * shown;
  }
}

static void reference(double *const *operands, shape result_shape, double *result, const void *settings) {
  (void)result_shape;
  const lstm_case *layer = settings;
  for (int example = 0; example < BATCH; example++)
    for (int direction = 0; direction < 2; direction++) {
      double h[MOST_UNITS] = {0};
      double c[MOST_UNITS] = {0};
      for (int step = 0; step < lengths[example]; step++) {
        const int row = example * FRAMES + (direction ? lengths[example] - 1 - step : step);
        take_step(layer, operands + 1 + direction * WEIGHTS_A_DIRECTION, operands[0] + row * INPUTS, h, c);
        memcpy(result + (2 * row + direction) * layer->units, h, (size_t)layer->units * sizeof *h);
      }
    }
}

static op_probe probe_for(const lstm_case *layer, bool with_gradients) {
  op_probe probe = {.operands = {SHAPE(BATCH, FRAMES, INPUTS)},
                    .lengths = lengths,
                    .length_axis = 1,
                    .with_gradients = with_gradients,
                    .apply = apply,
                    .reference = reference,
                    .settings = layer};
  for (int direction = 0; direction < 2; direction++) {
    shape *own = probe.operands + 1 + direction * WEIGHTS_A_DIRECTION;
    own[W_IH] = SHAPE(GATES * layer->units, INPUTS);
    own[W_HH] = SHAPE(GATES * layer->units, layer->units);
    own[BIAS] = SHAPE(GATES * layer->units);
    if (layer->options.peepholes) own[W_PEEP] = SHAPE(PEEPHOLE_ROWS, layer->units);
  }
  return probe;
}

bool lstm_check(cleat_context *ctx, const cleat_lstm_options *options, const lstm_method *method, bool with_gradients) {
  char kernels[256];
  format_text(kernels, sizeof kernels, "lstm %d %d " CELL_DEFINES " %d %d", method->choice, with_gradients,
              options->peepholes, options->cell_activation, method->sequences, method->probe_units);
  for (int pass = 0; pass < (with_gradients ? 2 : 1); pass++)
    append_text(kernels, sizeof kernels, " %dx%d", method->tiles[pass].height, method->tiles[pass].width);
  if (!trust_begin_check(ctx, kernels)) return healthy(ctx);

  lstm_case layer = {*options, method, method->probe_units ? method->probe_units : FEW_UNITS};
  layer.options.direction = CLEAT_BOTH;
  layer.options.output = CLEAT_OUTPUT_ALL;
  const op_probe probe = probe_for(&layer, with_gradients);
  char subject[64];
  format_text(subject, sizeof subject, "the %s LSTM", lstm_algorithm_names[method->choice]);
  probe_op(ctx, &probe, subject);
  return trust_end_check(ctx, kernels);
}
