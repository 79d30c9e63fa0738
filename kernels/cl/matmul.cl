/* The bias and activation after a product from CLBlast, which fuses neither. */
#include "common.cl"
#include "functions.cl"

KERNEL finish_product(OUT(float, c), int stride, IN(float, bias), int activation, int m, int n) {
  SEEK(c), SEEK(bias);
  FOR_SHARE(row, m)
    FOR_VECTORS(j, 0, n) {
      global float *out = c + row * stride + j;
      store(activated(load(out, n - j) + (HAS(bias) ? load(bias + j, n - j) : 0.0f), activation), out, n - j);
    }
}
