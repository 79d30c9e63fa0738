/* Many small matrix products in one launch. A work-item makes one vector of each of BAND_ROWS rows, which the host
 * defines. */
#include "common.cl"

/* c[count, m, n] = a b, for b [count, k, n]. The steps go along a's rows and terms, so it may be transposed. */
KERNEL multiply_each(IN(float, a), int row_step, int term_step, IN(float, b), SINK(c), int count, int m, int n, int k) {
  SEEK(a), SEEK(b), SEEK(c);
  const int bands = divide_up(m, BAND_ROWS);
  FOR_ROWS(band, count * bands, n) {
    const int matrix = band / bands;
    const int top = (band - matrix * bands) * BAND_ROWS;
    global const float *left = a + matrix * m * k;
    global const float *right = b + matrix * k * n;
    FOR_ROW(j, band, n) {
      floatv sums[BAND_ROWS];
      UNROLLED(i, BAND_ROWS) sums[i] = 0.0f;
      for (int term = 0; term < k; term++) {
        const floatv factors = load(right + term * n + j, n - j);
        UNROLLED(i, BAND_ROWS) sums[i] += left[min(top + i, m - 1) * row_step + term * term_step] * factors;
      }
      UNROLLED(i, BAND_ROWS)
        if (top + i < m) SINK_STORE(sums[i], c, (matrix * m + top + i) * n + j, n - j);
    }
  }
}
