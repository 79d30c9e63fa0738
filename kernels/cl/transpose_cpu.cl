/* Transposing each of a batch of matrices under the cpu preset. The host defines SIDE, of the squares that it counts.
 */
#include "common.cl"
#include "tile.cl"
#include "transposed_copy.cl"

/* As transpose.cl's. */
KERNEL transpose_each(IN(float, from), SINK(to), int count, int rows, int columns, int from_pitch, int to_pitch) {
  SEEK(from), SEEK(to);
  const int down = divide_up(to_pitch, SIDE);
  const int across = divide_up(columns, SIDE);
  FOR_SHARE(place, count * down * across) {
    const int matrix = place / (down * across);
    const int top = place / across % down * SIDE;
    const int left = place % across * SIDE;
    copy_transposed(0.0f, to + (matrix * columns + left) * to_pitch + top, to_pitch, min(to_pitch - top, SIDE), to_adds,
                    from + (matrix * rows + top) * from_pitch + left, from_pitch, rows - top,
                    min(columns - left, SIDE));
  }
}
