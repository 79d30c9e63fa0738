/* The end of a product: adding up its parts, if its sums were divided, and the bias and activation, which CLBlast does
 * not fuse. */
#include "common.cl"
#include "functions.cl"

KERNEL finish_product(IN(float, parts), int part_count, SINK(c), int stride, IN(float, bias), int activation, int m,
                      int n) {
  SEEK(parts), SEEK(c), SEEK(bias);
  const int row_vectors = divide_up(n, WIDTH);
  FOR_ROWS(place, m * row_vectors, 1) {
    const int row = place / row_vectors, j = place % row_vectors * WIDTH;
    global float *out = c + row * stride + j;
    floatv sum = 0.0f;
#pragma unroll 4
    for (int part = 0; part < part_count; part++) sum += load(parts + (part * m + row) * n + j, n - j);
    sum += (c_adds ? load(out, n - j) : 0.0f) + (HAS(bias) ? load(bias + j, n - j) : 0.0f);
    store(activated(sum, activation), out, n - j);
  }
}
