/* c = activation(a b + bias) under the cpu preset, for so few rows or columns that packing b would cost more than
 * multiplying by it. */
#include "common.cl"
#include "functions.cl"
#include "tile.cl"
#include "dot_tile.cl"

INLINE void store_result(floatv sum, global float *c, int available, bool add, global const float *bias, bool has_bias,
                         int activation) {
  if (has_bias) sum += load(bias, available);
  store(activated(add ? sum + load(c, available) : sum, activation), c, available);
}

#define BAND_ROWS (4 * TILE_ROWS)

/* For a transposed b, whose rows run along k as a's do. */
KERNEL multiply_by_dots(int m, int n, int k, IN(float, a), int a_stride, IN(float, b), int b_stride, SINK(c),
                        int c_stride, IN(float, bias), int activation) {
  SEEK(a), SEEK(b), SEEK(c), SEEK(bias);
  const int vectors = divide_up(n, WIDTH);
  FOR_SHARE(task, divide_up(m, BAND_ROWS) * vectors) {
    const int top = task / vectors * BAND_ROWS;
    const int bottom = min(top + BAND_ROWS, m);
    const int column = task % vectors * WIDTH;
    for (int row = top, rows; row < bottom; row += rows) {
      floatv partial[TILE_ROWS * WIDTH];
      rows = rows_for_tile(bottom - row);
      CALL_FOR_ROW_COUNT(dot_tile, rows,
                         (0.0f, partial, a + row * a_stride, a_stride, b + column * b_stride, b_stride, n - column, k));
      for (int i = 0; i < rows; i++)
        store_result(sum_each(partial + i * WIDTH), c + (row + i) * c_stride + column, n - column, c_adds,
                     bias + column, HAS(bias), activation);
    }
  }
}

#define DEFINE_STREAMING_TILE(name, rows)                                                                              \
  TILE_FUNCTION name(floatv zero, floatv *tile, global const float *a, long a_stride, global const float *b,           \
                     long b_stride, int columns, int depth) {                                                          \
    if (columns >= PANEL)                                                                                              \
      MULTIPLY_TILE(tile, zero, rows, TILE_VECTORS, depth, a[i * a_stride + p],                                        \
                    load_whole(global, b + p * b_stride + j * WIDTH));                                                 \
    else                                                                                                               \
      MULTIPLY_TILE(tile, zero, rows, TILE_VECTORS, depth, a[i * a_stride + p],                                        \
                    load(b + p * b_stride + j * WIDTH, columns - j * WIDTH));                                          \
  }
DEFINE_FOR_ROW_COUNTS(DEFINE_STREAMING_TILE, streaming_tile)

#define STREAMS 16 /* rows of b that are read side by side, few enough for the processor to fetch each ahead */

/* For a b that is not transposed. */
KERNEL multiply_by_streams(int m, int n, int k, IN(float, a), int a_stride, IN(float, b), int b_stride, SINK(c),
                           int c_stride, IN(float, bias), int activation) {
  SEEK(a), SEEK(b), SEEK(c), SEEK(bias);
  const int panels = divide_up(n, PANEL);
  for (int p = 0; p < k; p += STREAMS) {
    const bool last = p + STREAMS >= k;
    FOR_SHARE(panel, panels)
      for (int row = 0, rows; row < m; row += rows) {
        const int left = panel * PANEL;
        floatv tile[TILE_ROWS * TILE_VECTORS];
        rows = rows_for_tile(m - row);
        CALL_FOR_ROW_COUNT(streaming_tile, rows,
                           (0.0f, tile, a + row * a_stride + p, a_stride, b + p * b_stride + left, b_stride, n - left,
                            min(k - p, STREAMS)));
        for (int i = 0; i < rows; i++)
          for (int j = 0, column = left; j < TILE_VECTORS && column < n; j++, column += WIDTH)
            store_result(tile[i * TILE_VECTORS + j], c + (row + i) * c_stride + column, n - column, c_adds || p > 0,
                         bias + column, last && HAS(bias), last ? activation : IDENTITY);
      }
  }
}
