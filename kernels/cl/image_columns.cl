/* Transposing each of a batch of matrices. */
#include "common.cl"
#include "gather.cl"

KERNEL transpose_each(IN(float, from), SINK(to), int count, int rows, int columns) {
  SEEK(from), SEEK(to);
  FOR_SHARE(line, count * columns) {
    global const float *matrix = from + line / columns * rows * columns;
    FOR_VECTORS(i, 0, rows)
      POUR(gather(matrix, min(i + PLACES, rows - 1) * columns + line % columns, rows * columns, 0.0f), to,
           line * rows + i, rows - i);
  }
}
