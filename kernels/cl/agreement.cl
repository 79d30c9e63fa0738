/* The agreement losses, a row at a time. The host defines KIND, and gives each row's weight in the total. */
#include "common.cl"
#include "functions.cl"
#include "reduce.cl"

enum { AGREE_SQUARED, AGREE_UNIT, AGREE_TANH, AGREE_SIGMOID, AGREE_CROSS_ENTROPY }; /* as cleat_agreement_kind */
#define SQUASHING (KIND == AGREE_TANH ? TANH : KIND == AGREE_SIGMOID ? SIGMOID : IDENTITY)

/* What a row is multiplied by. Every work-item must call it. */
INLINE float row_scale(global const float *row, int length, local float *shared) {
  if (KIND != AGREE_UNIT) return 1.0f;
  floatv sum = 0.0f;
  FOR_VECTORS(j, 0, length) sum += load(row + j, length - j) * load(row + j, length - j);
  return 1.0f / sqrt(group_sum(sum, shared) + 1e-6f);
}

INLINE floatv compared(global const float *x, int available, float scale) {
  return activated(scale * load(x, available), SQUASHING);
}

KERNEL agreement(IN(float, x1), IN(float, x2), IN(float, weights), OUT(float, losses), int rows, int length) {
  local float shared[GROUP];
  SEEK(x1), SEEK(x2), SEEK(weights), SEEK(losses);
  FOR_SHARE(row, rows) {
    const int begin = row * length;
    const int end = begin + length;
    const float scale1 = row_scale(x1 + begin, length, shared);
    const float scale2 = row_scale(x2 + begin, length, shared);
    floatv sum = 0.0f;
    FOR_VECTORS(i, begin, end) {
      const floatv a = compared(x1 + i, end - i, scale1);
      const floatv b = compared(x2 + i, end - i, scale2);
      /* The cross-entropy as two terms of one sign, which do not cancel for large inputs. */
      sum += keep_first(KIND == AGREE_CROSS_ENTROPY ? logistic(a) * softplus(-b) + logistic(-a) * softplus(b)
                                                    : (a - b) * (a - b),
                        end - i, 0.0f);
    }
    const float total = group_sum(sum, shared);
    if (LANE == 0) losses[row] = weights[row] * total;
  }
}

KERNEL agreement_backward(IN(float, x1), IN(float, x2), IN(float, weights), IN(float, dloss), SINK(dx1), SINK(dx2),
                          int rows, int length) {
  local float shared[GROUP];
  SEEK(x1), SEEK(x2), SEEK(weights), SEEK(dloss), SEEK(dx1), SEEK(dx2);
  FOR_SHARE(row, rows) {
    const int begin = row * length;
    const int end = begin + length;
    const float scale1 = row_scale(x1 + begin, length, shared);
    const float scale2 = row_scale(x2 + begin, length, shared);
    const float factor = weights[row] * *dloss;
    /* At unit length, the part of a gradient that lies along its own row has no effect. */
    float along1 = 0.0f;
    float along2 = 0.0f;
    if (KIND == AGREE_UNIT) {
      floatv sum1 = 0.0f;
      floatv sum2 = 0.0f;
      FOR_VECTORS(i, begin, end) {
        const floatv a = compared(x1 + i, end - i, scale1);
        const floatv b = compared(x2 + i, end - i, scale2);
        sum1 += a * (a - b);
        sum2 += b * (b - a);
      }
      along1 = group_sum(sum1, shared);
      along2 = group_sum(sum2, shared);
    }
    FOR_VECTORS(i, begin, end) {
      const floatv a = compared(x1 + i, end - i, scale1);
      const floatv b = compared(x2 + i, end - i, scale2);
      const bool entropy = KIND == AGREE_CROSS_ENTROPY;
      const floatv d1 = entropy ? -b * logistic(a) * logistic(-a)
                                : 2.0f * scale1 * before_activation(a, a - b - a * along1, SQUASHING);
      const floatv d2 =
          entropy ? logistic(b) - logistic(a) : 2.0f * scale2 * before_activation(b, b - a - b * along2, SQUASHING);
      if (HAS(dx1)) SINK_STORE(factor * d1, dx1, i, end - i);
      if (HAS(dx2)) SINK_STORE(factor * d2, dx2, i, end - i);
    }
  }
}
