/* The end of a product whose sums were divided between groups, under the gpu preset. */
#include "common.cl"
#include "divisor.h"
#include "functions.cl"

/* `parts` is [count, m, n] and then, for any row sums, [count, m]. A group takes a block of sums, and stands in `lanes`
 * rows that divide each sum's parts. That is a power of two. */
KERNEL add_parts(IN(float, parts), int count, int lanes, SINK(c), int stride, IN(float, bias), int activation,
                 SINK(row_sums), int m, divisor n) {
  local float shared[GROUP];
  SEEK(parts), SEEK(c), SEEK(bias), SEEK(row_sums);
  const int block_shift = clz(lanes) - clz(GROUP);
  const int block_length = 1 << block_shift;
  const int area = m * n.value;
  const int at = GROUP_INDEX * block_length + (LANE & (block_length - 1));
  const bool is_row_sum = at >= area;
  const bool present = at < area + (HAS(row_sums) ? m : 0);
  const int first = is_row_sum ? (count - 1) * area + at : at;
  const int step = is_row_sum ? m : area;
  float sum = 0.0f;
#pragma unroll 4
  for (int part = LANE >> block_shift; part < (present ? count : 0); part += lanes) sum += parts[first + part * step];
  shared[LANE] = sum;
  local_barrier();

  if (LANE >= block_length || !present) return;
  for (int lane = 1; lane < lanes; lane++) sum += shared[LANE + lane * block_length];
  if (is_row_sum) {
    SINK_STORE(sum, row_sums, at - area, 1);
    return;
  }
  const int row = quotient(at, n);
  const int column = at - row * n.value;
  global float *out = c + row * stride + column;
  *out = activated(sum + (HAS(bias) ? bias[column] : 0.0f) + (c_adds ? *out : 0.0f), activation);
}
