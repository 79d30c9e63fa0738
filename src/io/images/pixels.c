/* Measuring an image. */
#include "io/image.h"

#include <math.h>

static int pixel_at(const grey_image *image, int x, int y, int outside) {
  return x >= 0 && x < image->width && y >= 0 && y < image->height ? image->pixels[y * image->width + x] : outside;
}

double image_sample(const grey_image *image, double x, double y, int outside) {
  if (!(x > -1 && x < image->width && y > -1 && y < image->height)) return outside;
  const int left = (int)(x + 1) - 1;
  const int top = (int)(y + 1) - 1;
  const double across = x - left;
  const double down = y - top;
  double rows[2];
  for (int i = 0; i < 2; i++)
    rows[i] =
        pixel_at(image, left, top + i, outside) * (1 - across) + pixel_at(image, left + 1, top + i, outside) * across;
  return rows[0] * (1 - down) + rows[1] * down;
}

int grey_quantile(const int64_t counts[WHITE + 1], double share) {
  int64_t total = 0;
  for (int grey = BLACK; grey <= WHITE; grey++) total += counts[grey];
  int64_t darker = 0;
  for (int grey = BLACK; grey < WHITE; grey++) {
    darker += counts[grey];
    if ((double)darker > share * (double)total) return grey;
  }
  return WHITE;
}
