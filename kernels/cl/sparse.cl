/* Sparse-row AdaGrad, and GloVe's gradients. The host defines EPS_MODE, and COALESCE and STALE as 0 or 1. */
#include "common.cl"
#include "reduce.cl"
#include "denominator.cl"
#include "row_terms.cl"

/* Rows of a large table are scattered through memory, so each is asked for this many entries before its turn. */
#define ROWS_AHEAD 4

INLINE void look_ahead_row(global const float *table, int row, int length) {
  FOR_VECTORS(j, 0, length) look_ahead(table + row * length + j);
}

/* The first use of a row takes them all, so the order is fixed. */
KERNEL update_rows(ROW_TERMS, int count, float lr, float eps, OUT(float, table), OUT(float, accumulator)) {
  SEEK_ROW_TERMS, SEEK(table), SEEK(accumulator);
  FOR_ROWS(first, count, length) {
    const int row = uses[2 * first];
    const int soon = uses[2 * min(first + ROWS_AHEAD, count - 1)];
    look_ahead_row(table, soon, length);
    look_ahead_row(accumulator, soon, length);
    if (first > 0 && uses[2 * first - 2] == row) continue;
    FOR_ROW(j, first, length) {
      const int at = row * length + j;
      const int n = length - j;
      floatv sum = 0.0f;
      floatv sum_of_squares = 0.0f;
      for (int use = first; use < count && uses[2 * use] == row; use++) ADD_TERM(use, j, sum, sum_of_squares);
      const floatv before = load(accumulator + at, n);
      const floatv after = before + (COALESCE ? sum * sum : sum_of_squares);
      store(load(table + at, n) - lr * sum / denominator(STALE ? before : after, eps), table + at, n);
      store(after, accumulator + at, n);
    }
  }
}

KERNEL glove_gradients(IN(float, w), IN(float, v), IN(int, i), IN(int, j), IN(float, target), IN(float, weight),
                       int count, int length, OUT(float, losses), OUT(float, dw), OUT(float, dv)) {
  local float shared[GROUP];
  SEEK(w), SEEK(v), SEEK(i), SEEK(j), SEEK(target), SEEK(weight), SEEK(losses), SEEK(dw), SEEK(dv);
  FOR_SHARE(k, count) {
    const int soon = min(k + ROWS_AHEAD, count - 1);
    look_ahead_row(w, i[soon], length);
    look_ahead_row(v, j[soon], length);
    global const float *word = w + i[k] * length, *context = v + j[k] * length;
    floatv product = 0.0f;
    FOR_VECTORS(d, 0, length) product += load(word + d, length - d) * load(context + d, length - d);
    const float error = group_sum(product, shared) - target[k];
    const float slope = 2.0f * weight[k] * error;
    if (LANE == 0) losses[k] = weight[k] * error * error;
    FOR_VECTORS(d, 0, length) {
      store(slope * load(context + d, length - d), dw + k * length + d, length - d);
      store(slope * load(word + d, length - d), dv + k * length + d, length - d);
    }
  }
}
