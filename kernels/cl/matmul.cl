/* The end of a product that its first kernel could not finish. */
#include "common.cl"
#include "functions.cl"

/* CLBlast fuses neither the bias nor the activation. */
KERNEL finish_product(OUT(float, c), int stride, IN(float, bias), int activation, int m, int n) {
  SEEK(c), SEEK(bias);
  FOR_ROWS(row, m, n)
    FOR_ROW(j, n) {
      global float *out = c + row * stride + j;
      const floatv sum = load(out, n - j) + (HAS(bias) ? load(bias + j, n - j) : 0.0f);
      store(activated(sum, activation), out, n - j);
    }
}

#if WIDTH == 1
/* Adds up a divided product: `parts` is [count, m, n] and then, for any row sums, [count, m]. The group stands in
 * `lanes_a_sum` rows, which divide the parts of each sum between them. */
KERNEL add_parts(IN(float, parts), int count, int lanes_a_sum, SINK(c), int stride, IN(float, bias), int activation,
                 SINK(row_sums), int m, int n) {
  local float shared[GROUP];
  SEEK(parts), SEEK(c), SEEK(bias), SEEK(row_sums);
  const int lanes = min(lanes_a_sum, GROUP), shift = clz(lanes) - clz(GROUP), block_length = 1 << shift;
  const int area = m * n, sums = area + (HAS(row_sums) ? m : 0);
  FOR_SHARE(block, (sums + block_length - 1) >> shift) {
    const int at = (block << shift) + (LANE & (block_length - 1));
    global const float *first = parts + (at < area ? at : (count - 1) * area + at);
    const int step = at < area ? area : m, end = at < sums ? count : 0;
    float sum = 0.0f;
#pragma unroll 4
    for (int part = LANE >> shift; part < end; part += lanes) sum += first[part * step];
    shared[LANE] = sum;
    local_barrier();
    if (LANE < block_length && at < sums) {
      for (int lane = 1; lane < lanes; lane++) sum += shared[LANE + (lane << shift)];
      if (at < area) {
        const int row = at / n, column = at - row * n;
        global float *out = c + row * stride + column;
        *out = activated(sum + (HAS(bias) ? bias[column] : 0.0f) + (c_adds ? *out : 0.0f), activation);
      } else {
        POUR(sum, row_sums, at - area, 1);
      }
    }
    local_barrier();
  }
}
#endif
