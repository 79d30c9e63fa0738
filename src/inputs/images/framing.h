/* From a photograph of any size to a model's input. */
#pragma once

#include "data/dataset.h"
#include "io/image.h"

typedef struct {
  size_t struct_size;
  int size[2]; /* the height and the width */
  int channels;
  enum { FIT_BY_CROPPING, FIT_BY_STRETCHING } fit;
  double zoom; /* into the middle, where there is no augmentation */
  bool flip;   /* as a part of augmentation */
  double mean[COLOURS], std[COLOURS];
} image_settings;

/* An example_reader's function, whose settings are those. */
bool read_framed(error_state *problem, const void *settings, const char *path, const distortion *which, float *values);
