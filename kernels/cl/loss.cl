/* Losses, for each row or element. The host then sums them. */
#include "common.cl"
#include "functions.cl"
#include "reduce.cl"
#include "softmax_row.cl"
#include "pointwise_loss.h"

/* Rows are frames, `frames` to an example. Targets are either labels or probabilities. */
#define CLASSIFIED_ROWS                                                                                                \
  IN(float, logits), IN(int, labels), IN(float, targets), IN(float, class_weights), float smoothing, IN(int, lengths), \
      int ignore_index, int frames, int rows, int classes
#define ROW_COUNTS(row)                                                                                                \
  ((!HAS(lengths) || row % frames < lengths[row / frames]) && (!HAS(labels) || labels[row] != ignore_index))

/* For the classes from `k` on: their weights, a row's targets as they are given, and those smoothed and weighted. */
#define WEIGHTS_FROM(k) (HAS(class_weights) ? load(class_weights + k, classes - k) : (floatv)1.0f)
#define GIVEN_FROM(row, k)                                                                                             \
  (HAS(labels) ? (k + PLACES == labels[row] ? (floatv)1.0f : 0.0f) : load(targets + row * classes + k, classes - k))
#define TARGETS_FROM(row, k)                                                                                           \
  keep_first(WEIGHTS_FROM(k) * ((1.0f - smoothing) * GIVEN_FROM(row, k) + smoothing / classes), classes - k, 0.0f)

/* `weights` gets the sum of each row's targets, which need not be 1. */
KERNEL cross_entropy(CLASSIFIED_ROWS, OUT(float, losses), OUT(softmax_terms, saved), OUT(float, weights)) {
  local float shared[GROUP];
  SEEK(logits), SEEK(labels), SEEK(targets), SEEK(class_weights), SEEK(lengths), SEEK(losses), SEEK(saved),
      SEEK(weights);
  const bool has_one_target = HAS(labels) && !HAS(class_weights) && smoothing == 0.0f;
  FOR_CREWS(row, spare, rows) {
    const int begin = row * classes;
    const softmax_terms terms = softmax_of(logits + begin, classes, shared);
    /* Measuring from the peak keeps a small loss accurate under large logits. */
    floatv shortfall = 0.0f;
    floatv weight = 0.0f;
    FOR_VECTORS(k, 0, has_one_target ? 0 : classes) {
      const floatv target = TARGETS_FROM(row, k);
      shortfall += target == 0.0f ? 0.0f : target * (terms.peak - load(logits + begin + k, classes - k));
      weight += target;
    }
    const float row_shortfall = group_sum(shortfall, shared);
    const float row_weight = group_sum(weight, shared);
    if (CREW_LANE == 0 && !spare) {
      saved[row] = terms;
      weights[row] = has_one_target ? 1.0f : row_weight;
      if (!ROW_COUNTS(row))
        losses[row] = 0.0f;
      else if (has_one_target)
        losses[row] = log(terms.total) + (terms.peak - logits[begin + labels[row]]);
      else
        losses[row] = row_weight * log(terms.total) + row_shortfall;
    }
  }
}

KERNEL cross_entropy_backward(CLASSIFIED_ROWS, IN(softmax_terms, saved), IN(float, weights), IN(float, dloss),
                              float factor, SINK(dlogits), SINK(dtargets)) {
  SEEK(logits), SEEK(labels), SEEK(targets), SEEK(class_weights), SEEK(lengths), SEEK(saved), SEEK(weights),
      SEEK(dloss), SEEK(dlogits), SEEK(dtargets);
  const float scale = factor * *dloss;
  FOR_ROWS(row, rows, classes) {
    const bool counts = ROW_COUNTS(row);
    FOR_ROW(k, row, classes) {
      const int i = row * classes + k;
      const int available = classes - k;
      const floatv x = load(logits + i, available);
      const floatv target = TARGETS_FROM(row, k);
      const floatv target_scale = scale * (1.0f - smoothing) * WEIGHTS_FROM(k);
      if (HAS(dlogits))
        SINK_STORE(counts ? scale * (weights[row] * probability(x, saved[row]) - target) : 0.0f, dlogits, i, available);
      if (HAS(dtargets))
        SINK_STORE(counts ? target_scale * (saved[row].peak - x + log(saved[row].total)) : 0.0f, dtargets, i,
                   available);
    }
  }
}

INLINE floatv loss_at(pointwise_function f, floatv x, floatv target) {
  if (f.kind == BINARY_CROSS_ENTROPY) return at_least(x, 0.0f) - x * target + log_one_plus(exp_negative(-magnitude(x)));
  const floatv error = x - target;
  if (f.kind == SQUARED_ERROR) return error * error;
  const floatv distance = magnitude(error);
  if (f.kind == ABSOLUTE_ERROR) return distance;
  return distance <= f.delta ? 0.5f * error * error : f.delta * (distance - 0.5f * f.delta);
}

/* With respect to x. The absolute error's is 0 at 0. */
INLINE floatv slope_at(pointwise_function f, floatv x, floatv target) {
  if (f.kind == BINARY_CROSS_ENTROPY) return logistic(x) - target;
  const floatv error = x - target;
  if (f.kind == SQUARED_ERROR) return 2.0f * error;
  if (f.kind == HUBER) return within(error, f.delta);
  return error > 0.0f ? (floatv)1.0f : error < 0.0f ? (floatv)-1.0f : error;
}

KERNEL pointwise_loss(IN(float, x), IN(float, targets), OUT(float, losses), pointwise_function f, int count) {
  SEEK(x), SEEK(targets), SEEK(losses);
  FOR_ELEMENTS(i, count) store(loss_at(f, load(x + i, count - i), load(targets + i, count - i)), losses + i, count - i);
}

KERNEL pointwise_loss_backward(IN(float, x), IN(float, targets), IN(float, dlosses), SINK(dx), SINK(dtargets),
                               pointwise_function f, int count) {
  SEEK(x), SEEK(targets), SEEK(dlosses), SEEK(dx), SEEK(dtargets);
  FOR_ELEMENTS(i, count) {
    const floatv value = load(x + i, count - i);
    const floatv d = load(dlosses + i, count - i);
    const floatv slope = slope_at(f, value, load(targets + i, count - i));
    if (HAS(dx)) SINK_STORE(d * slope, dx, i, count - i);
    if (HAS(dtargets)) SINK_STORE(d * (f.kind == BINARY_CROSS_ENTROPY ? -value : -slope), dtargets, i, count - i);
  }
}
