/* Small products whose operands are in cache already, under the cpu preset. It follows tile.cl. */

/* Element (i, p) is at start[i * row_step + p * term_step]. */
typedef struct {
  global const float *start;
  int row_step, term_step;
} left_factor;

/* Rows past the edge repeat the last, and are not stored. */
#define DEFINE_PANEL_PRODUCT(name, vectors)                                                                            \
  TILE_FUNCTION name(floatv zero, global float *c, long c_stride, bool add, left_factor a, global const float *b,      \
                     long b_stride, int rows, int columns, int depth) {                                                \
    const long term_step = a.term_step;                                                                                \
    const int last_columns = columns - (vectors - 1) * WIDTH;                                                          \
    for (int first = 0; first < rows; first += TILE_ROWS) {                                                            \
      global const float *row[TILE_ROWS];                                                                              \
      UNROLLED(i, TILE_ROWS) row[i] = a.start + min(first + i, rows - 1) * a.row_step;                                 \
      floatv tile[TILE_ROWS * TILE_VECTORS];                                                                           \
      MULTIPLY_TILE(tile, zero, TILE_ROWS, vectors, depth, row[i][p * term_step],                                      \
                    load_whole(global, b + p * b_stride + j * WIDTH));                                                 \
      UNROLLED(i, TILE_ROWS) {                                                                                         \
        if (first + i >= rows) continue;                                                                               \
        UNROLLED(j, vectors)                                                                                           \
          store_or_add(tile[i * TILE_VECTORS + j], c + (first + i) * c_stride + j * WIDTH,                             \
                       j + 1 < vectors ? WIDTH : last_columns, add);                                                   \
      }                                                                                                                \
    }                                                                                                                  \
  }
DEFINE_FOR_SPANS(DEFINE_PANEL_PRODUCT, panel_product)

/* c [rows, columns] becomes or gains a [rows, depth] times b [depth, columns], whose rows must be whole vectors. */
TILE_FUNCTION multiply_panels(floatv zero, global float *c, int c_stride, bool add, left_factor a,
                              global const float *b, int b_stride, int rows, int columns, int depth) {
  for (int left = 0; left < columns; left += PANEL) {
    const int count = min(columns - left, PANEL);
    CALL_FOR_SPAN(panel_product, divide_up(count, WIDTH) * WIDTH,
                  (zero, c + left, c_stride, add, a, b + left, b_stride, rows, count, depth));
  }
}
