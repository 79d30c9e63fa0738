/* c = activation(a b + bias) under the gpu preset. A group makes one square of c, staging slabs of both operands in
 * local memory. The host defines SIDE. With `part_depth` below k, c is a stack of the sums' parts. */
#include "common.cl"
#include "functions.cl"

#define DEPTH (1024 / SIDE)
#define SLAB_STRIDE (SIDE + 4) /* keeps rows aligned, and a column out of any one memory bank */
#define STAGED (SIDE * DEPTH / GROUP)

#define ACROSS (GROUP < 16 ? GROUP : GROUP < 128 ? 8 : 16)
#define DOWN (GROUP / ACROSS)

/* A work-item's rows, or columns, come in runs of up to 4, which one instruction reads from local memory. */
#define RUN(lanes) (SIDE / (lanes) < 4 ? SIDE / (lanes) : 4)
#define OWNED(i, lane, lanes) (((i) / RUN(lanes) * (lanes) + (lane)) * RUN(lanes) + (i) % RUN(lanes))

/* `count` lines from `corner` on, each of k elements. */
typedef struct {
  global const float *corner;
  int stride, count;
  bool along_k; /* whether k runs along the stored rows */
} operand;

/* Neighbouring work-items take neighbouring addresses. */
INLINE int line_of(operand from, int e) { return from.along_k ? (uint)e / DEPTH : (uint)e % SIDE; }
INLINE int depth_of(operand from, int e) { return from.along_k ? (uint)e % DEPTH : (uint)e / SIDE; }

INLINE void fetch(float staged[STAGED], operand from, int start, int end) {
  UNROLLED(s, STAGED) {
    const int line = line_of(from, LANE + s * GROUP), p = start + depth_of(from, LANE + s * GROUP);
    staged[s] = line < from.count && p < end
                    ? from.corner[from.along_k ? line * from.stride + p : p * from.stride + line]
                    : 0.0f;
  }
}

INLINE void stage(local float *slab, const float staged[STAGED], operand from) {
  UNROLLED(s, STAGED)
    slab[depth_of(from, LANE + s * GROUP) * SLAB_STRIDE + line_of(from, LANE + s * GROUP)] = staged[s];
}

KERNEL matmul(int m, int n, int k, IN(float, a), int a_stride, int a_transposed, IN(float, b), int b_stride,
              int b_transposed, SINK(c), int c_stride, IN(float, bias), int activation, int part_depth) {
  local float a_slab[DEPTH * SLAB_STRIDE] __attribute__((aligned(16)));
  local float b_slab[DEPTH * SLAB_STRIDE] __attribute__((aligned(16)));
  SEEK(a), SEEK(b), SEEK(c), SEEK(bias);
  const int squares_across = divide_up(n, SIDE), squares = divide_up(m, SIDE) * squares_across;
  const int part = GROUP_INDEX / squares, begin = part * part_depth, end = begin + min(part_depth, k - begin);
  const int top = GROUP_INDEX % squares / squares_across * SIDE, left = GROUP_INDEX % squares_across * SIDE;
  const operand rows = {a + (a_transposed ? top : top * a_stride), a_stride, m - top, !a_transposed};
  const operand columns = {b + (b_transposed ? left * b_stride : left), b_stride, n - left, b_transposed};
  const int down = LANE / ACROSS, across = LANE % ACROSS;

  float sums[SIDE / DOWN][SIDE / ACROSS], next_a[STAGED], next_b[STAGED];
  UNROLLED(i, SIDE / DOWN)
    UNROLLED(j, SIDE / ACROSS) sums[i][j] = 0.0f;
  fetch(next_a, rows, begin, end), fetch(next_b, columns, begin, end);
  for (int start = begin; start < end; start += DEPTH) {
    stage(a_slab, next_a, rows), stage(b_slab, next_b, columns);
    barrier(CLK_LOCAL_MEM_FENCE);
    /* The next slabs travel while these are multiplied. */
    fetch(next_a, rows, start + DEPTH, end), fetch(next_b, columns, start + DEPTH, end);
    for (int first = 0; first < DEPTH && first < end - start; first += 8)
      UNROLLED(p, 8) {
        local const float *a_line = a_slab + (first + p) * SLAB_STRIDE, *b_line = b_slab + (first + p) * SLAB_STRIDE;
        UNROLLED(i, SIDE / DOWN)
          UNROLLED(j, SIDE / ACROSS) sums[i][j] += a_line[OWNED(i, down, DOWN)] * b_line[OWNED(j, across, ACROSS)];
      }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  UNROLLED(i, SIDE / DOWN)
    UNROLLED(j, SIDE / ACROSS) {
      const int row = top + OWNED(i, down, DOWN), column = left + OWNED(j, across, ACROSS);
      if (row >= m || column >= n) continue;
      global float *out = c + (part * m + row) * c_stride + column;
      *out = activated(sums[i][j] + (HAS(bias) ? bias[column] : 0.0f) + (c_adds ? *out : 0.0f), activation);
    }
}
