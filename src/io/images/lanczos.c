/* Scaling an image with a windowed sinc. */
#include "io/image.h"

#include "base/numeric.h"

enum { LOBES = 3 };

static double sinc(double x) { return x == 0 ? 1 : sin(PI * x) / (PI * x); }
static double lanczos(double x) { return fabs(x) < LOBES ? sinc(x) * sinc(x / LOBES) : 0; }

/* The old pixels of a row that one new one is made from. */
static range weigh(int index, int from, int to, double *weights) {
  const double step = (double)from / to;
  const double spread = fmax(step, 1);
  const double centre = (index + 0.5) * step;
  const int first = (int)fmax(centre - LOBES * spread + 0.5, 0);
  const int count = (int)fmin(centre + LOBES * spread + 0.5, from) - first;
  double total = 0;
  for (int i = 0; i < count; i++) {
    weights[i] = lanczos((first + i + 0.5 - centre) / spread);
    total += weights[i];
  }
  for (int i = 0; i < count; i++) weights[i] /= total;
  return (range){first, count};
}

/* The new rows are written as columns, so that doing this twice scales both ways. */
static bool resize_rows_to_columns(error_state *err, const grey_image *from, int length, grey_image *to) {
  if (!image_create(err, from->height, length, to)) return false;
  double *weights = NEW(err, double, from->width);
  for (int x = 0; weights && x < length; x++) {
    const range read = weigh(x, from->width, length, weights);
    for (int y = 0; y < from->height; y++) {
      const uint8_t *pixels = from->pixels + y * from->width + read.first;
      double sum = 0.5;
      for (int i = 0; i < read.count; i++) sum += weights[i] * pixels[i];
      to->pixels[x * to->width + y] = (uint8_t)clamp_int((int)sum, BLACK, WHITE);
    }
  }
  free(weights);
  return !err->failed;
}

bool image_resize_sharply(error_state *err, const grey_image *from, int width, int height, grey_image *to) {
  grey_image across;
  *to = (grey_image){0};
  if (resize_rows_to_columns(err, from, width, &across)) resize_rows_to_columns(err, &across, height, to);
  free(across.pixels);
  return !err->failed;
}
