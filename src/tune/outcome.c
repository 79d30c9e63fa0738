#include "tune/outcome.h"

#include <math.h>

static void add_part(step_outcome *taken, const cleat_tensor *tensor) {
  if (!tensor || !RESERVE(&tensor->ctx->error, *taken, 1)) return;
  taken->items[taken->count++] = (outcome_part){tensor_download(tensor), tensor->count};
}

static void take_changes(bench *b, step_outcome *taken) {
  for (int i = 0; i < b->params->all.count; i++) add_part(taken, b->params->all.items[i].tensor);
  b->step(b);
  for (int i = 0; i < taken->count && healthy(b->ctx); i++) {
    float *after = tensor_download(b->params->all.items[i].tensor);
    for (int j = 0; after && j < taken->items[i].count; j++) taken->items[i].values[j] -= after[j];
    free(after);
  }
}

static void take_gradients(bench *b, step_outcome *taken) {
  b->keeps_gradients = true;
  b->step(b);
  b->keeps_gradients = false;
  add_part(taken, b->result);
  add_part(taken, gradient_of(b->watched));
  for (int i = 0; i < b->params->all.count; i++) add_part(taken, gradient_of(b->params->all.items[i].tensor));
  cleat_params_discard_gradients(b->params);
}

bool outcome_take(bench *b, step_outcome *taken) {
  *taken = (step_outcome){0};
  if (!healthy(b->ctx)) return false;
  (b->x ? take_gradients : take_changes)(b, taken);
  cleat_tape_reset(b->tape);
  return healthy(b->ctx);
}

void outcome_clear(step_outcome *taken) {
  for (int i = 0; i < taken->count; i++) free(taken->items[i].values);
  free(taken->items);
  *taken = (step_outcome){0};
}

/* `other` may be NULL, for the norm. */
static double distance(outcome_part part, const float *other) {
  double sum = 0;
  for (int i = 0; i < part.count; i++) {
    const double difference = (double)part.values[i] - (other ? other[i] : 0);
    sum += difference * difference;
  }
  return sqrt(sum);
}

bool outcomes_agree(const step_outcome *found, const step_outcome *expected, double tolerance) {
  if (found->count != expected->count) return false;
  /* A gradient that ought to be zero, as a bias's is before batch norm, is all rounding. It gets a floor. */
  double least_norm = 0;
  for (int i = 1; i < expected->count; i++) least_norm = fmax(least_norm, 1e-2 * distance(expected->items[i], NULL));
  for (int i = 0; i < expected->count; i++) {
    const outcome_part part = expected->items[i];
    if (!(distance(part, found->items[i].values) <= tolerance * fmax(distance(part, NULL), least_norm))) return false;
  }
  return true;
}
