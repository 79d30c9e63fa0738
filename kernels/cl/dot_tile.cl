/* Products of rows with rows, with vectors along the sum, under the cpu preset. It follows tile.cl. */

/* partial[i * WIDTH + j] is a vector whose elements add up to the
 * product of row i and column j. Columns past the edge repeat the last. */
#define DEFINE_DOT_TILE(name, rows)                                                                                    \
  TILE_FUNCTION name(floatv zero, floatv *partial, global const float *a, long a_stride, global const float *b,        \
                     long b_stride, int columns, int k) {                                                              \
    const int whole = k / WIDTH * WIDTH;                                                                               \
    for (int first = 0; first < WIDTH; first += TILE_VECTORS) {                                                        \
      global const float *column[TILE_VECTORS];                                                                        \
      UNROLLED(j, TILE_VECTORS) column[j] = b + min(first + j, columns - 1) * b_stride;                                \
      floatv tile[TILE_ROWS * TILE_VECTORS];                                                                           \
      MULTIPLY_TILE(tile,                                                                                              \
                    zero + load_part(a + i * a_stride + whole, k % WIDTH) * load_part(column[j] + whole, k % WIDTH),   \
                    rows, TILE_VECTORS, first < columns ? k / WIDTH : 0,                                               \
                    load_whole(global, a + i * a_stride + p * WIDTH), load_whole(global, column[j] + p * WIDTH));      \
      UNROLLED(i, rows)                                                                                                \
        UNROLLED(j, TILE_VECTORS) partial[i * WIDTH + first + j] = tile[i * TILE_VECTORS + j];                         \
    }                                                                                                                  \
  }
DEFINE_FOR_ROW_COUNTS(DEFINE_DOT_TILE, dot_tile)

/* Element j of the result is the sum of vector j. */
INLINE floatv sum_each(const floatv *vectors) {
  floatv sums[WIDTH];
  UNROLLED(j, WIDTH) sums[j] = vectors[j];
#pragma unroll
  for (int count = WIDTH / 2; count > 0; count /= 2) {
    UNROLLED(j, WIDTH / 2) {
      if (j >= count) continue;
      sums[j] = PICK(sums[2 * j], sums[2 * j + 1], EVENS) + PICK(sums[2 * j], sums[2 * j + 1], ODDS);
    }
  }
  return sums[0];
}
