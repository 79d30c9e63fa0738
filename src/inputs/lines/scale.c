#include "inputs/lines/scale.h"

#include "base/numeric.h"

#include <string.h>

/* In heights. Anything longer is a rule or a stray strip, and would take a batch's memory with it. */
enum { LONGEST_LINE = 512 };

int scaled_padding(const line_settings *settings) {
  enum { KRAKENS_PADDING = 16 };
  return settings->scaling == SCALED_BY_AREA ? 0 : KRAKENS_PADDING;
}

static bool pad_ends(error_state *err, grey_image *image, int padding) {
  grey_image padded;
  if (!image_create(err, image->width + 2 * padding, image->height, &padded)) return false;
  memset(padded.pixels, WHITE, (size_t)padded.width * (size_t)padded.height);
  for (int y = 0; y < image->height; y++)
    memcpy(padded.pixels + y * padded.width + padding, image->pixels + y * image->width, (size_t)image->width);
  free(image->pixels);
  *image = padded;
  return true;
}

/* Most of a line is paper. A blank one has no ink to darken, and keeps its noise faint. */
static void stretch_contrast(grey_image *image) {
  enum { FAINTEST_INK = 48 };
  const int size = image->width * image->height;
  int64_t counts[WHITE + 1] = {0};
  for (int i = 0; i < size; i++) counts[image->pixels[i]]++;
  const int paper = grey_quantile(counts, 0.6);
  const int depth = max_int(paper - grey_quantile(counts, 0.005), FAINTEST_INK);
  for (int i = 0; i < size; i++)
    image->pixels[i] = (uint8_t)clamp_int(WHITE - (paper - image->pixels[i]) * WHITE / depth, BLACK, WHITE);
}

static bool resize(error_state *err, const grey_image *scan, const line_settings *settings, grey_image *scaled) {
  const int height = settings->height;
  const double width = fmax((double)scan->width * height / scan->height, 1);
  switch (settings->scaling) {
  case SCALED_AS_KRAKEN: return image_resize_sharply(err, scan, (int)width, height, scaled);
  case SCALED_AS_KRAKEN_BOXES: return centre_line(err, scan, height, scaled);
  default: return image_resize(err, scan, (int)nearbyint(width), height, scaled);
  }
}

bool scale_line(error_state *err, const grey_image *scan, const line_settings *settings, grey_image *scaled) {
  *scaled = (grey_image){0};
  if (scan->width / scan->height >= LONGEST_LINE)
    return FAIL(err, "at %d by %d pixels it is too thin to be a line of text", scan->width, scan->height);
  if (!resize(err, scan, settings, scaled)) return false;
  if (scaled->width / scaled->height > LONGEST_LINE) return FAIL(err, "its ink is too thin to be a line of text");
  if (settings->contrast) stretch_contrast(scaled);
  return scaled_padding(settings) == 0 || pad_ends(err, scaled, scaled_padding(settings));
}
