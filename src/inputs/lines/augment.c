#include "inputs/lines/augment.h"

#include "base/numeric.h"

#include <math.h>
#include <string.h>

/* Each is drawn evenly up to its limit. Distances are in line heights. */
typedef struct {
  double stretch, squash, shear, shift, tilt;
  double bend, thickening;
  double blur, noise, fading;
} limits;

static const limits for_print = {.stretch = 0.12,
                                 .squash = 0.08,
                                 .shear = 0.15,
                                 .shift = 0.04,
                                 .tilt = 0.04,
                                 .blur = 0.3,
                                 .noise = 0.12,
                                 .fading = 0.25};
static const limits for_handwriting = {.stretch = 0.22,
                                       .squash = 0.2,
                                       .shear = 0.45,
                                       .shift = 0.06,
                                       .tilt = 0.06,
                                       .bend = 0.05,
                                       .thickening = 0.8,
                                       .blur = 0.4,
                                       .noise = 0.12,
                                       .fading = 0.35};

static const limits *limits_of(const cleat_dataset *lines) {
  return lines->augmentation == &handwriting_augmentation ? &for_handwriting : &for_print;
}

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

/* An elastic distortion moves the knots of a coarse grid, and what lies between them in proportion. */
enum { KNOTS_DOWN = 4 };
typedef struct {
  float right[KNOTS_DOWN], down[KNOTS_DOWN];
} knot_column;

static knot_column draw_knots(random_stream *random, double farthest) {
  knot_column drawn = {0};
  for (int i = 0; i < KNOTS_DOWN && farthest > 0; i++) {
    drawn.right[i] = up_to(random, farthest);
    drawn.down[i] = up_to(random, farthest);
  }
  return drawn;
}

static float between_knots(const float *before, const float *after, float across, float down) {
  const int above = min_int((int)down, KNOTS_DOWN - 2);
  const float upper = before[above] + across * (after[above] - before[above]);
  const float lower = before[above + 1] + across * (after[above + 1] - before[above + 1]);
  return upper + (down - (float)above) * (lower - upper);
}

static void warp(const ink *line, const limits *most, random_stream *random, float *out, int width) {
  const float height = (float)line->height;
  const float middle = (height - 1) / 2;
  const float step = (float)line->width / (float)width;
  const float squash = 1 + up_to(random, most->squash);
  const float shear = up_to(random, most->shear);
  const float right = height * up_to(random, most->shift);
  const float down = height * up_to(random, most->shift);
  const float tilt = height * up_to(random, most->tilt);
  const float slope = -2 * tilt / (float)width;
  const int cell = most->bend > 0 ? divide_up(line->height, KNOTS_DOWN - 1) : width;
  knot_column after = draw_knots(random, height * most->bend);
  for (int first = 0; first < width; first += cell) {
    const knot_column before = after;
    after = draw_knots(random, height * most->bend);
    for (int y = 0; y < line->height; y++) {
      const float left = right + shear * ((float)y - middle) + (step - 1) / 2;
      const float top = middle + squash * ((float)y - middle) + down + tilt;
      const float knots_down = (float)y / (float)cell;
      for (int x = first; x < min_int(first + cell, width); x++) {
        const float across = (float)(x - first) / (float)cell;
        const float bend_right = most->bend > 0 ? between_knots(before.right, after.right, across, knots_down) : 0;
        const float bend_down = most->bend > 0 ? between_knots(before.down, after.down, across, knots_down) : 0;
        out[y * width + x] = interpolate(line, left + step * (float)x + bend_right, top + slope * (float)x + bend_down);
      }
    }
  }
}

/* Moves each of `count` values, `stride` apart, towards the darker of itself and the next. A negative amount goes
 * towards the lighter. */
static void spread_ink(float *values, int count, int stride, float amount) {
  for (int i = 0; i + 1 < count; i++) {
    const float difference = values[(i + 1) * stride] - values[i * stride];
    if (difference * amount > 0) values[i * stride] += fabsf(amount) * difference;
  }
}

static void change_pen(const limits *most, random_stream *random, float *pixels, int width, int height) {
  const float thickening = up_to(random, most->thickening);
  const float amount = thickening < 0 ? thickening / 2 : thickening; /* hairlines must survive */
  for (int y = 0; y < height; y++) spread_ink(pixels + y * width, width, 1, amount);
  for (int x = 0; x < width; x++) spread_ink(pixels + x, height, width, amount);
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

static void degrade(const limits *most, random_stream *random, float *pixels, int width, int height) {
  const float blur = up_to(random, most->blur);
  const float noise = fmaxf(up_to(random, most->noise), 0);
  const float strength = 1 - fmaxf(up_to(random, most->fading), 0);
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

static int draw_width(const cleat_dataset *lines, int example, random_stream *random) {
  const double stretched = lines->inputs.lengths[example] * (1.0 + up_to(random, limits_of(lines)->stretch));
  return max_int((int)lround(stretched), lines->least_lengths[example]);
}

static int augmented_width(const cleat_dataset *lines, distortion which) {
  random_stream random = distortion_stream(which);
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
  random_stream random = distortion_stream(which);
  const int width = draw_width(lines, which.example, &random);
  const limits *most = limits_of(lines);
  warp(&line, most, &random, pixels, width);
  if (most->thickening > 0) change_pen(most, &random, pixels, width, line.height);
  degrade(most, &random, pixels, width, line.height);
  pad_rows(pixels, line.height, width, padded_width);
}

const augmentation print_augmentation = {augmented_width, augment_line};
const augmentation handwriting_augmentation = {augmented_width, augment_line};
