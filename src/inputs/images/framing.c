#include "inputs/images/framing.h"

#include "base/numeric.h"
#include "inputs/images/resample.h"

/* The largest part that has the model's proportions, or the whole if it is to be stretched. */
static image_box largest_box(const image_settings *settings, const grey_image *image) {
  image_box box = {{0, image->height}, {0, image->width}};
  if (settings->fit == FIT_BY_STRETCHING) return box;
  const double scale = fmin(box.down.length / settings->size[0], box.across.length / settings->size[1]);
  box.down.length = fmin(scale * settings->size[0], image->height);
  box.across.length = fmin(scale * settings->size[1], image->width);
  return box;
}

/* `place` runs from 0 to 1 over the room that is left. */
static image_span place_span(double length, int side, double place) {
  const double kept = fmin(length, side);
  return (image_span){place * (side - kept), kept};
}

static image_box middle_box(const image_settings *settings, const grey_image *image) {
  const image_box largest = largest_box(settings, image);
  return (image_box){place_span(largest.down.length / settings->zoom, image->height, 0.5),
                     place_span(largest.across.length / settings->zoom, image->width, 0.5)};
}

static image_box random_box(const image_settings *settings, const grey_image *image, random_stream *random) {
  static const double least_area = 0.4;
  static const double most_stretch = 4.0 / 3;
  const image_box largest = largest_box(settings, image);
  const double area = random_uniform(random, least_area, 1);
  const double stretch = pow(most_stretch, random_uniform(random, -1, 1));
  image_box box;
  box.down = place_span(largest.down.length * sqrt(area / stretch), image->height, random_uniform(random, 0, 1));
  box.across = place_span(largest.across.length * sqrt(area * stretch), image->width, random_uniform(random, 0, 1));
  return box;
}

static void mirror_rows(float *values, int rows, int width) {
  for (float *row = values; row < values + rows * width; row += width)
    for (int left = 0, right = width - 1; left < right; left++, right--) {
      const float moved = row[left];
      row[left] = row[right];
      row[right] = moved;
    }
}

static void normalize(const image_settings *settings, float *values) {
  const int area = settings->size[0] * settings->size[1];
  for (int channel = 0; channel < settings->channels; channel++, values += area) {
    const float factor = (float)(1 / (WHITE * settings->std[channel]));
    const float offset = (float)(settings->mean[channel] / settings->std[channel]);
    for (int i = 0; i < area; i++) values[i] = values[i] * factor - offset;
  }
}

static bool frame(error_state *err, const image_settings *settings, const photograph *photo, const distortion *which,
                  float *values) {
  const int height = settings->size[0];
  const int width = settings->size[1];
  random_stream random = which ? distortion_stream(*which) : (random_stream){0};
  const image_box box = which ? random_box(settings, photo->planes, &random) : middle_box(settings, photo->planes);
  if (!resample(err, photo, box, height, width, values)) return false;
  if (which && settings->flip && random_below(&random, 2)) mirror_rows(values, settings->channels * height, width);
  normalize(settings, values);
  return true;
}

bool read_framed(error_state *problem, const void *settings, const char *path, const distortion *which, float *values) {
  enum { OVERSAMPLING = 2 }; /* which leaves a decoder's coarse shrinking to be smoothed over */
  const image_settings *own = settings;
  const int least_side = (int)(OVERSAMPLING * own->zoom * max_int(own->size[0], own->size[1]));
  photograph photo;
  if (photograph_read(problem, path, own->channels, least_side, &photo) && !frame(problem, own, &photo, which, values))
    error_prefix(problem, "%s", path);
  photograph_clear(&photo);
  return !problem->failed;
}
