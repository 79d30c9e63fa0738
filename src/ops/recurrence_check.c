/* The check of a recurrence's algorithm before its first use. */
#include "base/numeric.h"
#include "base/text.h"
#include "ops/op_probe.h"
#include "ops/recurrence.h"

#include <string.h>

enum { BATCH = 2, FRAMES = 3, INPUTS = 3, FEW_UNITS = 9, MOST_UNITS = 256 };
enum { W_IH, W_HH, BIAS, VECTORS, WEIGHTS_A_DIRECTION }; /* which follow the input */

static const int32_t lengths[BATCH] = {FRAMES - 1, FRAMES};

typedef struct {
  cell_kind cell;
  const recurrence_method *method;
  int units;
} recurrence_case;

static cleat_tensor *apply(cleat_tape *tape, cleat_tensor *const *operands, const void *settings) {
  const recurrence_case *c = settings;
  recurrence layer = {.cell = c->cell, .direction = CLEAT_BOTH};
  for (int direction = 0; direction < 2; direction++) {
    cleat_tensor *const *own = operands + 1 + direction * WEIGHTS_A_DIRECTION;
    layer.weights[direction] = (recurrence_weights){own[W_IH], own[W_HH], own[BIAS], own[VECTORS]};
  }
  return recurrence_run(tape, operands[0], &layer, c->method);
}

static double logistic(double x) { return 1 / (1 + exp(-x)); }

/* What one unit's step is made from. */
typedef struct {
  double projected[GATE_SLOTS], recurrent[GATE_SLOTS], vectors[CELL_VECTORS];
} unit_terms;

static unit_terms terms_of(const recurrence_case *layer, double *const *weights, const double *x, const double *h,
                           int unit) {
  const int units = layer->units;
  unit_terms terms = {0};
  for (int gate = 0; gate < gates_of(layer->cell); gate++) {
    const int row = gate * units + unit;
    terms.projected[gate] = weights[BIAS][row];
    for (int k = 0; k < INPUTS; k++) terms.projected[gate] += weights[W_IH][row * INPUTS + k] * x[k];
    for (int k = 0; k < units; k++) terms.recurrent[gate] += weights[W_HH][row * units + k] * h[k];
  }
  for (int k = 0; weights[VECTORS] && k < CELL_VECTORS; k++) terms.vectors[k] = weights[VECTORS][k * units + unit];
  return terms;
}

static double step_lstm(cell_kind cell, const unit_terms *t, double *c) {
  const double input = logistic(t->projected[0] + t->recurrent[0] + t->vectors[0] * *c);
  const double forget = logistic(t->projected[1] + t->recurrent[1] + t->vectors[1] * *c);
  *c = forget * *c + input * tanh(t->projected[2] + t->recurrent[2]);
  const double output = logistic(t->projected[3] + t->recurrent[3] + t->vectors[2] * *c);
  return output * (cell.squashes ? tanh(*c) : *c);
}

static double step_gru(const unit_terms *t, double h) {
  const double reset = logistic(t->projected[0] + t->recurrent[0] + t->vectors[0]);
  const double update = logistic(t->projected[1] + t->recurrent[1] + t->vectors[1]);
  const double candidate = tanh(t->projected[2] + reset * (t->recurrent[2] + t->vectors[2]));
  return (1 - update) * candidate + update * h;
}

static void take_step(const recurrence_case *layer, double *const *weights, const double *x, double *h, double *c) {
  double next[MOST_UNITS];
  for (int unit = 0; unit < layer->units; unit++) {
    const unit_terms terms = terms_of(layer, weights, x, h, unit);
    next[unit] = layer->cell.is_gru ? step_gru(&terms, h[unit]) : step_lstm(layer->cell, &terms, &c[unit]);
  }
  memcpy(h, next, (size_t)layer->units * sizeof *h);
}

static void reference(double *const *operands, shape result_shape, double *result, const void *settings) {
  (void)result_shape;
  const recurrence_case *layer = settings;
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

static op_probe probe_for(const recurrence_case *layer, bool with_gradients) {
  op_probe probe = {.operands = {SHAPE(BATCH, FRAMES, INPUTS)},
                    .lengths = lengths,
                    .length_axis = 1,
                    .with_gradients = with_gradients,
                    .apply = apply,
                    .reference = reference,
                    .settings = layer};
  const int gates = gates_of(layer->cell) * layer->units;
  for (int direction = 0; direction < 2; direction++) {
    shape *own = probe.operands + 1 + direction * WEIGHTS_A_DIRECTION;
    own[W_IH] = SHAPE(gates, INPUTS);
    own[W_HH] = SHAPE(gates, layer->units);
    own[BIAS] = SHAPE(gates);
    if (layer->cell.has_vectors) own[VECTORS] = layer->cell.is_gru ? SHAPE(gates) : SHAPE(CELL_VECTORS, layer->units);
  }
  return probe;
}

bool recurrence_check(cleat_context *ctx, cell_kind cell, const recurrence_method *method, bool with_gradients) {
  char kernels[256];
  format_text(kernels, sizeof kernels, "recurrence %d %d " CELL_DEFINES " %d %d", method->choice, with_gradients,
              CELL_VALUES(cell), method->sequences, method->probe_units);
  for (int pass = 0; pass < (with_gradients ? 2 : 1); pass++)
    append_text(kernels, sizeof kernels, " %dx%d", method->tiles[pass].height, method->tiles[pass].width);
  if (!trust_begin_check(ctx, kernels)) return healthy(ctx);

  const recurrence_case layer = {cell, method, method->probe_units ? method->probe_units : FEW_UNITS};
  const op_probe probe = probe_for(&layer, with_gradients);
  char subject[64];
  format_text(subject, sizeof subject, "the %s %s", recurrence_algorithm_names[method->choice],
              cell.is_gru ? "GRU" : "LSTM");
  probe_op(ctx, &probe, subject);
  return trust_end_check(ctx, kernels);
}
