/* Ops that move elements without arithmetic. */
#pragma once

#include "autograd/tape.h"

/* Part of a tensor as equally spaced runs. */
typedef struct {
  const cleat_tensor *tensor;
  int start, stride;
} runs;

/* Does nothing if either tensor is NULL. */
bool copy_runs(runs from, runs to, bool add, int count, int length);

/* Repeats `x` along new leading axes, up to the shape `s`. */
cleat_tensor *repeat(cleat_tape *tape, cleat_tensor *x, shape s);
