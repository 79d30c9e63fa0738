/* Scaling an image by area averaging. */
#include "io/image.h"

#include "base/memory.h"

#include <string.h>

/* Measured so that old pixels are `to` long and new ones `from` long, every overlap is a whole number. */
static int64_t overlap(int64_t old_index, int64_t new_index, int64_t from, int64_t to) {
  const int64_t start = old_index * to > new_index * from ? old_index * to : new_index * from;
  const int64_t end = (old_index + 1) * to < (new_index + 1) * from ? (old_index + 1) * to : (new_index + 1) * from;
  return end - start;
}

bool image_resize(error_state *err, const grey_image *from, int width, int height, grey_image *to) {
  int64_t *band = NEW(err, int64_t, from->width); /* the old columns, summed over one new row */
  *to = (grey_image){band ? NEW(err, uint8_t, (int64_t)width * height) : NULL, width, height};
  const int64_t area = (int64_t)from->width * from->height;
  for (int64_t y = 0; to->pixels && y < height; y++) {
    memset(band, 0, (size_t)from->width * sizeof *band);
    for (int64_t row = y * from->height / height, weight; (weight = overlap(row, y, from->height, height)) > 0; row++)
      for (int x = 0; x < from->width; x++) band[x] += weight * from->pixels[row * from->width + x];
    for (int64_t x = 0; x < width; x++) {
      int64_t sum = area / 2;
      for (int64_t column = x * from->width / width, weight; (weight = overlap(column, x, from->width, width)) > 0;
           column++)
        sum += weight * band[column];
      to->pixels[y * width + x] = (uint8_t)(sum / area);
    }
  }
  free(band);
  return to->pixels != NULL;
}
