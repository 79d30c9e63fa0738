/* c = activation(a b + bias) under the gpu preset. A group makes one square of c, staging slabs of both operands in
 * local memory. The host defines SIDE. */
#include "common.cl"
#include "functions.cl"

#define DEPTH 16
#define ACROSS (GROUP < 16 ? GROUP : 16)
#define DOWN (GROUP / ACROSS)
#define SLAB_STRIDE (SIDE + 1) /* odd, so that a column does not fall in one memory bank */

/* slab[p][i] is element (first + i, start + p) of an operand of `count` by k, or 0 outside it. */
INLINE void stage(local float *slab, global const float *from, int stride, bool along_k, int first, int count,
                  int start, int k) {
  FOR_LANES(e, SIDE * DEPTH) {
    const int i = along_k ? e / DEPTH : e % SIDE, p = along_k ? e % DEPTH : e / SIDE;
    const bool inside = first + i < count && start + p < k;
    slab[p * SLAB_STRIDE + i] =
        inside ? from[along_k ? (first + i) * stride + start + p : (start + p) * stride + first + i] : 0.0f;
  }
}

KERNEL matmul(int m, int n, int k, IN(float, a), int a_stride, int a_transposed, IN(float, b), int b_stride,
              int b_transposed, SINK(c), int c_stride, IN(float, bias), int activation) {
  local float a_slab[DEPTH * SLAB_STRIDE], b_slab[DEPTH * SLAB_STRIDE];
  SEEK(a), SEEK(b), SEEK(c), SEEK(bias);
  const int first_row = GROUP_INDEX / divide_up(n, SIDE) * SIDE, first_column = GROUP_INDEX % divide_up(n, SIDE) * SIDE;
  const int down = LANE / ACROSS, across = LANE % ACROSS;

  float sums[SIDE / DOWN][SIDE / ACROSS];
  UNROLLED(i, SIDE / DOWN)
    UNROLLED(j, SIDE / ACROSS) sums[i][j] = 0.0f;
  for (int start = 0; start < k; start += DEPTH) {
    stage(a_slab, a, a_stride, !a_transposed, first_row, m, start, k);
    stage(b_slab, b, b_stride, b_transposed, first_column, n, start, k);
    group_barrier();
    for (int p = 0; p < DEPTH; p++)
      UNROLLED(i, SIDE / DOWN)
        UNROLLED(j, SIDE / ACROSS)
          sums[i][j] += a_slab[p * SLAB_STRIDE + down + i * DOWN] * b_slab[p * SLAB_STRIDE + across + j * ACROSS];
    group_barrier();
  }

  UNROLLED(i, SIDE / DOWN)
    UNROLLED(j, SIDE / ACROSS) {
      const int row = first_row + down + i * DOWN, column = first_column + across + j * ACROSS;
      if (row >= m || column >= n) continue;
      global float *out = c + row * c_stride + column;
      *out = activated(sums[i][j] + (HAS(bias) ? bias[column] : 0.0f) + (c_adds ? *out : 0.0f), activation);
    }
}
