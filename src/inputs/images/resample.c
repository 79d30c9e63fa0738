#include "inputs/images/resample.h"

#include "base/numeric.h"

#include <string.h>

/* For each new pixel along one axis: the old ones that it is made from, and room for `most` weights. */
typedef struct {
  range *reads;
  float *weights;
  int most;
} axis_filter;

static bool make_filter(error_state *err, image_span span, int side, int count, axis_filter *filter) {
  const double step = span.length / count;
  const double spread = fmax(step, 1);
  filter->most = 2 * (int)ceil(spread) + 1;
  filter->reads = NEW(err, range, count);
  filter->weights = allocate(err, (size_t)count * (size_t)filter->most, sizeof(float));
  if (!filter->reads || !filter->weights) return false;
  for (int i = 0; i < count; i++) {
    const double centre = span.start + (i + 0.5) * step;
    const int first = (int)fmax(centre - spread + 0.5, 0);
    const range read = {first, (int)fmin(centre + spread + 0.5, side) - first};
    float *weights = filter->weights + i * filter->most;
    float total = 0;
    for (int k = 0; k < read.count; k++) {
      weights[k] = (float)fmax(1 - fabs(first + k + 0.5 - centre) / spread, 0);
      total += weights[k];
    }
    for (int k = 0; k < read.count; k++) weights[k] /= total;
    filter->reads[i] = read;
  }
  return true;
}

static void add_row(float *restrict band, const uint8_t *restrict row, float weight, range columns) {
  for (int x = columns.first; x < columns.first + columns.count; x++) band[x] += weight * (float)row[x];
}

static void narrow_band(const float *band, const axis_filter *across, int width, float *row) {
  for (int x = 0; x < width; x++) {
    const range read = across->reads[x];
    const float *weights = across->weights + x * across->most;
    float sum = 0;
    for (int k = 0; k < read.count; k++) sum += weights[k] * band[read.first + k];
    row[x] = sum;
  }
}

/* Going down comes first, since whole rows add up as vectors. */
static void resample_plane(const grey_image *plane, const axis_filter *down, const axis_filter *across, int height,
                           int width, float *band, float *values) {
  const range last = across->reads[width - 1];
  const range columns = {across->reads[0].first, last.first + last.count - across->reads[0].first};
  for (int y = 0; y < height; y++) {
    const range read = down->reads[y];
    memset(band + columns.first, 0, (size_t)columns.count * sizeof *band);
    for (int k = 0; k < read.count; k++)
      add_row(band, plane->pixels + (read.first + k) * plane->width, down->weights[y * down->most + k], columns);
    narrow_band(band, across, width, values + y * width);
  }
}

bool resample(error_state *err, const photograph *photo, image_box box, int height, int width, float *values) {
  const grey_image *first = photo->planes;
  axis_filter down = {0};
  axis_filter across = {0};
  float *band = NEW(err, float, first->width); /* the old columns, summed over one new row */
  const bool is_ready = band && make_filter(err, box.down, first->height, height, &down) &&
                        make_filter(err, box.across, first->width, width, &across);
  for (int i = 0; is_ready && i < photo->channels; i++)
    resample_plane(&photo->planes[i], &down, &across, height, width, band, values + i * height * width);
  free(band);
  free(down.reads);
  free(down.weights);
  free(across.reads);
  free(across.weights);
  return is_ready;
}
