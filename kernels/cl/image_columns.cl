/* Transposing each of a batch of matrices, a square at a time through local memory, so that both the reads and the
 * writes run along rows. The host defines SIDE. */
#include "common.cl"

#define SQUARE_STRIDE (SIDE + 1) /* odd, so that a column does not fall in one memory bank */

KERNEL transpose_each(IN(float, from), SINK(to), int count, int rows, int columns) {
  local float square[SIDE * SQUARE_STRIDE];
  SEEK(from), SEEK(to);
  const int down = divide_up(rows, SIDE);
  const int across = divide_up(columns, SIDE);
  FOR_SHARE(place, count * down * across) {
    const int start = place / (down * across) * rows * columns;
    const int top = place / across % down * SIDE;
    const int left = place % across * SIDE;
    const int height = min(rows - top, SIDE);
    const int width = min(columns - left, SIDE);
    FOR_SHORT_ROWS(i, 0, height, SIDE)
      FOR_ROW(j, i, width) {
        const vector_parts found = {load(from + start + (top + i) * columns + left + j, width - j)};
        UNROLLED(e, WIDTH) square[(j + e) * SQUARE_STRIDE + i] = found.elements[e];
      }
    group_barrier();
    FOR_SHORT_ROWS(j, 0, width, SIDE)
      FOR_ROW(i, j, height)
        SINK_STORE(load_whole(local, square + j * SQUARE_STRIDE + i), to, start + (left + j) * rows + top + i,
                   height - i);
    group_barrier();
  }
}
