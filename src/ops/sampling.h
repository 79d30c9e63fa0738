/* The normal samplers, with their noise open to reference vectors. */
#pragma once

#include "autograd/tape.h"

typedef struct {
  const cleat_tensor *mean, *precision;
  const cleat_tensor *noise; /* NULL for the device's own; standard normal, or uniform if truncated */
  bool truncated;
  double lower, upper;
} normal_request;

cleat_tensor *sample_normal(cleat_tape *tape, normal_request request);
