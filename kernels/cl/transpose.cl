/* Transposing each of a batch of matrices, a square at a time through local memory, so that both the reads and the
 * writes run along rows. The host defines SIDE. */
#include "common.cl"

#define SQUARE_STRIDE (SIDE + 1) /* odd, so that a column does not fall in one memory bank */

/* `from` is [count, rows, from_pitch], of which `columns` are read. `to` is [count, columns, to_pitch], and gets zeros
 * beyond `rows`. */
KERNEL transpose_each(IN(float, from), SINK(to), int count, int rows, int columns, int from_pitch, int to_pitch) {
  local float square[SIDE * SQUARE_STRIDE];
  SEEK(from), SEEK(to);
  const int down = divide_up(to_pitch, SIDE);
  const int across = divide_up(columns, SIDE);
  FOR_SHARE(place, count * down * across) {
    const int matrix = place / (down * across);
    const int top = place / across % down * SIDE;
    const int left = place % across * SIDE;
    const int height = min(to_pitch - top, SIDE);
    const int width = min(columns - left, SIDE);
    global const float *read = from + matrix * rows * from_pitch + left;
    const int written = (matrix * columns + left) * to_pitch + top;
    FOR_SHORT_ROWS(i, 0, height, SIDE)
      FOR_ROW(j, i, width) {
        const vector_parts found = {top + i < rows ? load(read + (top + i) * from_pitch + j, width - j) : 0.0f};
        UNROLLED(e, WIDTH) square[(j + e) * SQUARE_STRIDE + i] = found.elements[e];
      }
    group_barrier();
    FOR_SHORT_ROWS(j, 0, width, SIDE)
      FOR_ROW(i, j, height)
        SINK_STORE(load_whole(local, square + j * SQUARE_STRIDE + i), to, written + j * to_pitch + i, height - i);
    group_barrier();
  }
}
