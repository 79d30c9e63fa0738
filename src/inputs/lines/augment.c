#include "inputs/lines/augment.h"

#include "base/numeric.h"

#include <math.h>
#include <string.h>

/* Each is drawn evenly up to its limit. Distances are in line heights. */
static const double most_stretch = 0.12, most_squash = 0.08, most_shear = 0.15, most_shift = 0.04, most_tilt = 0.04;
static const double most_blur = 0.3, most_noise = 0.12, most_fading = 0.25;

typedef struct {
  const uint8_t *pixels;
  int width, height;
} ink;

static float ink_at(const ink *line, int x, int y) {
  return x >= 0 && x < line->width && y >= 0 && y < line->height ? (float)line->pixels[y * line->width + x] : 0;
}

static float interpolate(const ink *line, float x, float y) {
  /* Truncation rounds down only above zero, and nothing maps further out than the line is high. */
  const int left = (int)(x + (float)line->height) - line->height;
  const int top = (int)(y + (float)line->height) - line->height;
  const float across = x - (float)left;
  const float down = y - (float)top;
  const float upper = ink_at(line, left, top) * (1 - across) + ink_at(line, left + 1, top) * across;
  const float lower = ink_at(line, left, top + 1) * (1 - across) + ink_at(line, left + 1, top + 1) * across;
  return (upper * (1 - down) + lower * down) / 255;
}

static float up_to(random_stream *random, double limit) { return (float)random_uniform(random, -limit, limit); }

static void warp(const ink *line, random_stream *random, float *out, int width) {
  const float height = (float)line->height;
  const float middle = (height - 1) / 2;
  const float step = (float)line->width / (float)width;
  const float squash = 1 + up_to(random, most_squash);
  const float shear = up_to(random, most_shear);
  const float right = height * up_to(random, most_shift);
  const float down = height * up_to(random, most_shift);
  const float tilt = height * up_to(random, most_tilt);
  const float slope = -2 * tilt / (float)width;
  for (int y = 0; y < line->height; y++) {
    const float left = right + shear * ((float)y - middle) + (step - 1) / 2;
    const float top = middle + squash * ((float)y - middle) + down + tilt;
    for (int x = 0; x < width; x++)
      out[y * width + x] = interpolate(line, left + step * (float)x, top + slope * (float)x);
  }
}

/* Mixes each of `count` values, `stride` apart, with its two neighbours. */
static void smear(float *values, int count, int stride, float amount) {
  float before = values[0];
  for (int i = 0; i < count; i++) {
    const float here = values[i * stride];
    const float after = values[min_int(i + 1, count - 1) * stride];
    values[i * stride] = here + amount * ((before + after) / 2 - here);
    before = here;
  }
}

static void degrade(random_stream *random, float *pixels, int width, int height) {
  const float blur = up_to(random, most_blur);
  const float noise = fmaxf(up_to(random, most_noise), 0);
  const float strength = 1 - fmaxf(up_to(random, most_fading), 0);
  /* A negative amount sharpens, which undoes the softness of interpolation. */
  for (int y = 0; y < height; y++) smear(pixels + y * width, width, 1, blur);
  for (int x = 0; x < width; x++) smear(pixels + x, height, width, blur);
  uint32_t bits = 0;
  for (int i = 0; i < width * height; i++, bits >>= 8) {
    if (i % 4 == 0 && noise > 0) bits = random_bits(random);
    const float value = strength * pixels[i] + noise * ((float)(bits & 0xff) / 127.5F - 1);
    pixels[i] = value < 0 ? 0 : value > 1 ? 1 : value;
  }
}

static random_stream stream_of(distortion which) {
  random_stream random = random_open(which.seed, FOR_AUGMENTING, (uint32_t)which.epoch);
  random.position = (uint64_t)which.example << 32;
  return random;
}

static int draw_width(const cleat_dataset *lines, int example, random_stream *random) {
  const double stretched = lines->inputs.lengths[example] * (1.0 + up_to(random, most_stretch));
  return max_int((int)lround(stretched), lines->least_lengths[example]);
}

static int augmented_width(const cleat_dataset *lines, distortion which) {
  random_stream random = stream_of(which);
  return draw_width(lines, which.example, &random);
}

/* Moves the last row first, since each goes further than the one before. */
static void pad_rows(float *pixels, int height, int width, int padded_width) {
  for (int y = height - 1; y >= 0; y--) {
    memmove(pixels + y * padded_width, pixels + y * width, size_of_elements(width));
    memset(pixels + y * padded_width + width, 0, size_of_elements(padded_width - width));
  }
}

static void augment_line(const cleat_dataset *lines, distortion which, int padded_width, float *pixels) {
  const field *images = &lines->inputs;
  const ink line = {(const uint8_t *)images->values + images->starts[which.example], images->lengths[which.example],
                    images->example.dims[1]};
  random_stream random = stream_of(which);
  const int width = draw_width(lines, which.example, &random);
  warp(&line, &random, pixels, width);
  degrade(&random, pixels, width, line.height);
  pad_rows(pixels, line.height, width, padded_width);
}

const augmentation line_augmentation = {augmented_width, augment_line};
