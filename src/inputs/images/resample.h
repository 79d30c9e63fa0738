/* Scaling a part of a photograph bilinearly, with a filter that widens as it shrinks, as Pillow's does. */
#pragma once

#include "io/image.h"

/* In pixels, within the image. */
typedef struct {
  double start, length;
} image_span;

typedef struct {
  image_span down, across;
} image_box;

/* Writes [channels, height, width], from 0 to 255. */
bool resample(error_state *err, const photograph *photo, image_box box, int height, int width, float *values);
