/* Breuel's normalisation by the centre line, as Kraken's models for boxes expect it, to the same roundings. */
#include "inputs/lines/scale.h"

#include "base/numeric.h"

typedef enum { ZERO_BEYOND, MIRRORED_BEYOND } edge_rule;

typedef struct {
  double *weights;
  int before, count; /* the first weighs the value that lies `before` places earlier */
  edge_rule edges;
} filter;

static filter gaussian(error_state *err, double deviation, edge_rule edges) {
  const int radius = (int)(4 * deviation + 0.5);
  const filter made = {NEW(err, double, 2 * radius + 1), radius, 2 * radius + 1, edges};
  double total = 0;
  for (int i = 0; made.weights && i < made.count; i++) {
    made.weights[i] = exp(-0.5 * pow((i - radius) / deviation, 2));
    total += made.weights[i];
  }
  for (int i = 0; made.weights && i < made.count; i++) made.weights[i] /= total;
  return made;
}

static int mirrored(int index, int count) {
  const int folded = (index % (2 * count) + 2 * count) % (2 * count);
  return folded < count ? folded : 2 * count - 1 - folded;
}

/* Filters each of `rows` rows, and writes them as columns. It frees the filter. */
static void filter_rows_to_columns(filter f, const double *from, int rows, int length, double *to) {
  for (int row = 0; f.weights && row < rows; row++, from += length)
    for (int x = 0; x < length; x++) {
      const int start = x - f.before;
      double sum = 0;
      if (f.edges == MIRRORED_BEYOND)
        for (int i = 0; i < f.count; i++) sum += f.weights[i] * from[mirrored(start + i, length)];
      else
        for (int i = max_int(-start, 0); i < min_int(f.count, length - start); i++)
          sum += f.weights[i] * from[start + i];
      to[x * rows + row] = sum;
    }
  free(f.weights);
}

/* The same for the mean of `span` values, with zeros beyond the ends. */
static void average_rows_to_columns(int span, const double *from, int rows, int length, double *to) {
  for (int row = 0; row < rows; row++, from += length) {
    double sum = 0;
    for (int x = -span; x < length; x++) {
      const int leaving = x - span / 2 - 1;
      const int entering = leaving + span;
      if (entering >= 0 && entering < length) sum += from[entering];
      if (leaving >= 0) sum -= from[leaving];
      if (x >= 0) to[x * rows + row] = sum / span;
    }
  }
}

/* A trace of the whole line's average carries the centre across wide gaps. `work` has room for three images. */
static void find_centres(error_state *err, const grey_image *scan, int paper, double *work, double *centres) {
  const int width = scan->width;
  const int height = scan->height;
  double *near = work;
  double *far = near + width * height;
  double *between = far + width * height;
  for (int i = 0; i < width * height; i++) near[i] = paper - scan->pixels[i];
  filter_rows_to_columns(gaussian(err, height, ZERO_BEYOND), near, height, width, between);
  filter_rows_to_columns(gaussian(err, height / 2.0, ZERO_BEYOND), between, width, height, near);
  average_rows_to_columns(width, near, height, width, between);
  average_rows_to_columns(max_int(height / 2, 1), between, width, height, far);
  for (int i = 0; i < width * height; i++) near[i] += 0.001 * far[i];
  for (int x = 0; x < width; x++) {
    int darkest = 0;
    for (int y = 1; y < height; y++)
      if (near[y * width + x] > near[darkest * width + x]) darkest = y;
    between[x] = darkest;
  }
  filter_rows_to_columns(gaussian(err, 0.3 * height, MIRRORED_BEYOND), between, 1, width, centres);
}

static int find_half_height(const grey_image *scan, int paper, const double *centres) {
  double distances = 0;
  int count = 0;
  for (int i = 0; i < scan->width * scan->height; i++) {
    if (scan->pixels[i] == paper) continue;
    distances += abs(i / scan->width - (int)centres[i % scan->width]);
    count++;
  }
  return count ? (int)(1 + 4 * distances / count) : divide_up(scan->height, 2);
}

static bool level(error_state *err, const grey_image *scan, int paper, const double *centres, grey_image *band) {
  const int half_height = find_half_height(scan, paper, centres);
  if (!image_create(err, scan->width, 2 * half_height, band)) return false;
  for (int y = 0; y < band->height; y++)
    for (int x = 0; x < band->width; x++)
      band->pixels[y * band->width + x] = (uint8_t)image_sample(scan, x, (int)centres[x] - half_height + y, paper);
  return true;
}

static bool sample_to_height(error_state *err, const grey_image *band, int paper, int height, grey_image *scaled) {
  const double scale = (double)height / band->height;
  if (!image_create(err, (int64_t)fmax(scale * band->width, 1), height, scaled)) return false;
  for (int y = 0; y < height; y++)
    for (int x = 0; x < scaled->width; x++) {
      const double across = x * (1 / scale);
      const double down = y * (1 / scale);
      const bool is_inside = across <= band->width - 1 && down <= band->height - 1;
      scaled->pixels[y * scaled->width + x] =
          (uint8_t)(float)(is_inside ? image_sample(band, across, down, paper) : paper);
    }
  return true;
}

bool centre_line(error_state *err, const grey_image *scan, int height, grey_image *centred) {
  const int size = scan->width * scan->height;
  int paper = BLACK;
  for (int i = 0; i < size; i++) paper = max_int(paper, scan->pixels[i]);
  double *work = NEW(err, double, 3 * (int64_t)size);
  double *centres = NEW(err, double, scan->width);
  grey_image band = {0};
  if (work && centres) find_centres(err, scan, paper, work, centres);
  if (!err->failed && level(err, scan, paper, centres, &band)) sample_to_height(err, &band, paper, height, centred);
  free(band.pixels);
  free(centres);
  free(work);
  return !err->failed;
}
