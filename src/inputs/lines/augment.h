/* Random distortions of a text line, of the kinds that printing and scanning cause. */
#pragma once

#include "data/dataset.h"

/* A line's distortion depends only on these. */
typedef struct {
  uint64_t seed;
  int epoch, example;
} distortion;

int augmented_width(const cleat_dataset *lines, distortion which);

/* Writes the distorted line as rows of `padded_width`, with zeros for padding. */
void augment_line(const cleat_dataset *lines, distortion which, int padded_width, float *pixels);
