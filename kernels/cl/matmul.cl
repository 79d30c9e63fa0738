/* The bias and activation of a product, which CLBlast does not fuse. */
#include "common.cl"
#include "functions.cl"

KERNEL finish_product(OUT(float, c), int stride, IN(float, bias), int activation, int m, int n) {
  SEEK(c), SEEK(bias);
  FOR_ROWS(row, m, n)
    FOR_ROW(j, row, n) {
      global float *out = c + row * stride + j;
      const floatv sum = load(out, n - j) + (HAS(bias) ? load(bias + j, n - j) : 0.0f);
      store(activated(sum, activation), out, n - j);
    }
}
