/* Copying a matrix as its transpose, under the cpu preset. It follows tile.cl. */

INLINE void copy_element(global float *to, bool add, global const float *from, bool present) {
  const float value = present ? *from : 0.0f;
  *to = add ? *to + value : value;
}

/* For a matrix too thin to repay transposing whole vectors. The inner loop runs along its longer side. */
INLINE void copy_singly(global float *to, long to_stride, int written, bool add, global const float *from,
                        long from_stride, int rows, int columns) {
  if (written < columns) {
    for (int i = 0; i < written; i++)
      _Pragma("unroll 4") for (int j = 0; j < columns; j++)
          copy_element(to + j * to_stride + i, add, from + i * from_stride + j, i < rows);
  } else {
    for (int j = 0; j < columns; j++)
      _Pragma("unroll 4") for (int i = 0; i < written; i++)
          copy_element(to + j * to_stride + i, add, from + i * from_stride + j, i < rows);
  }
}

/* Each of the result's `columns` rows gets `written` elements: zeros beyond `rows`. */
TILE_FUNCTION copy_transposed(floatv zero, global float *to, long to_stride, int written, bool add,
                              global const float *from, long from_stride, int rows, int columns) {
  if (min(written, columns) <= WIDTH / 4) {
    copy_singly(to, to_stride, written, add, from, from_stride, rows, columns);
    return;
  }
  for (int top = 0; top < written; top += WIDTH)
    for (int left = 0; left < columns; left += WIDTH) {
      global const float *source = from + top * from_stride + left;
      global float *corner = to + left * to_stride + top;
      UNROLLED(i, WIDTH) {
        look_ahead(source + (i + WIDTH) * from_stride);
        look_ahead(corner + i * to_stride + 2 * 16);
      }
      floatv block[WIDTH];
      load_transposed(block, source, from_stride, rows - top, columns - left);
      if (!add && written - top >= WIDTH && columns - left >= WIDTH) {
        UNROLLED(i, WIDTH) store_whole(global, block[i], corner + i * to_stride);
        continue;
      }
      UNROLLED(i, WIDTH)
        if (i < columns - left) store_or_add(block[i], corner + i * to_stride, written - top, add);
    }
}

INLINE void clear_rows(global float *to, long stride, int rows, int columns) {
  for (int row = 0; row < rows; row++)
    FOR_VECTORS(j, 0, columns) store(0.0f, to + row * stride + j, columns - j);
}
