/* The two numbers that give a row's softmax: exp(x - peak) / total. Every work-item must call it. */

typedef struct {
  float peak, total;
} softmax_terms;

INLINE softmax_terms softmax_of(global const float *row, int length, local float *shared) {
  floatv highest = -INFINITY;
  floatv sum = 0.0f;
  FOR_VECTORS(i, 0, length) highest = at_least(keep_first(load(row + i, length - i), length - i, -INFINITY), highest);
  const float peak = group_largest(highest, shared);
  FOR_VECTORS(i, 0, length) sum += keep_first(exp_negative(load(row + i, length - i) - peak), length - i, 0.0f);
  const softmax_terms terms = {peak, group_sum(sum, shared)};
  return terms;
}

INLINE floatv probability(floatv x, softmax_terms terms) { return exp_negative(x - terms.peak) / terms.total; }
