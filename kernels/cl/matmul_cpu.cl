/* c = activation(a b + bias) under the cpu preset. A work-item packs a panel of b once, then runs the register tile
 * down a block of a's rows. */
#include "common.cl"
#include "functions.cl"
#include "tile.cl"

INLINE void pack_panel(local floatv *panel, global const float *b, int stride, bool transposed, int depth,
                       int columns) {
  if (!transposed) {
    for (int p = 0; p < depth; p++)
      UNROLLED(j, TILE_VECTORS) panel[p * TILE_VECTORS + j] = load(b + p * stride + j * WIDTH, columns - j * WIDTH);
    return;
  }
  for (int j = 0; j < TILE_VECTORS; j++)
    for (int p = 0; p < depth; p += WIDTH) {
      floatv block[WIDTH];
      load_transposed(block, b + j * WIDTH * stride + p, stride, columns - j * WIDTH, depth - p);
      UNROLLED(i, WIDTH) panel[(p + i) * TILE_VECTORS + j] = block[i];
    }
}

/* Rows past the edge repeat the last, and are not stored. */
#define DEFINE_TILE(name, vectors)                                                                                     \
  TILE_FUNCTION name(floatv zero, floatv *tile, global const float *a, long row_stride, long step, int rows,           \
                     local const floatv *panel, int depth) {                                                           \
    global const float *row[TILE_ROWS];                                                                                \
    UNROLLED(i, TILE_ROWS) row[i] = a + min(i, rows - 1) * row_stride;                                                 \
    MULTIPLY_TILE(tile, zero, TILE_ROWS, vectors, depth, row[i][p * step], panel[p * TILE_VECTORS + j]);               \
  }

DEFINE_TILE(narrow_tile, 1)
DEFINE_TILE(half_tile, TILE_VECTORS / 2)
DEFINE_TILE(full_tile, TILE_VECTORS)

INLINE void store_tile(const floatv *tile, global float *c, int stride, int rows, int columns, bool add,
                       global const float *bias, bool has_bias, int activation) {
  for (int j = 0; j * WIDTH < columns; j++) {
    const int available = columns - j * WIDTH;
    const floatv shift = has_bias ? load(bias + j * WIDTH, available) : 0.0f;
    for (int i = 0; i < rows; i++) {
      global float *out = c + i * stride + j * WIDTH;
      const floatv sum = tile[i * TILE_VECTORS + j] + shift;
      store(activated(add ? sum + load(out, available) : sum, activation), out, available);
    }
  }
}

KERNEL matmul(int m, int n, int k, IN(float, a), int a_stride, int a_transposed, IN(float, b), int b_stride,
              int b_transposed, SINK(c), int c_stride, IN(float, bias), int activation, int block_rows, int slab_depth,
              local floatv *panel) {
  SEEK(a), SEEK(b), SEEK(c), SEEK(bias);
  const int panels = divide_up(n, PANEL), column = GROUP_INDEX % panels * PANEL, columns = min(n - column, PANEL);
  const int first_row = GROUP_INDEX / panels * block_rows, end_row = min(first_row + block_rows, m);
  const int a_row_stride = a_transposed ? 1 : a_stride, a_step = a_transposed ? a_stride : 1;

  for (int p = 0; p == 0 || p < k; p += slab_depth) {
    const int depth = min(k - p, slab_depth);
    const bool last = p + depth == k;
    pack_panel(panel, b + (b_transposed ? column * b_stride + p : p * b_stride + column), b_stride, b_transposed, depth,
               columns);
    for (int row = first_row; row < end_row; row += TILE_ROWS) {
      const int rows = min(end_row - row, TILE_ROWS);
      floatv tile[TILE_ROWS * TILE_VECTORS];
      global const float *corner = a + row * a_row_stride + p * a_step;
      if (columns > PANEL / 2)
        full_tile(0.0f, tile, corner, a_row_stride, a_step, rows, panel, depth);
      else if (columns > WIDTH)
        half_tile(0.0f, tile, corner, a_row_stride, a_step, rows, panel, depth);
      else
        narrow_tile(0.0f, tile, corner, a_row_stride, a_step, rows, panel, depth);
      store_tile(tile, c + row * c_stride + column, c_stride, rows, columns, c_adds || p > 0, bias + column,
                 last && HAS(bias), last ? activation : IDENTITY);
    }
  }
}
