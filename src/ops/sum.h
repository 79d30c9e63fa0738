/* Sums, in a fixed order. */
#pragma once

#include "autograd/tape.h"

#include <cleat/ops.h>

/* total = factor * the sum of x */
bool sum_into(cleat_tensor *total, const cleat_tensor *x, double factor);

bool sum_columns(const cleat_tensor *x, sink sums, int rows, int columns);

/* Takes `dy` back through the activation that gave `y`, and sums its columns. The caller releases the result. */
cleat_tensor *sum_columns_before(const cleat_tensor *dy, const cleat_tensor *y, cleat_activation activation, sink sums,
                                 int rows, int columns);

/* How many cores may each keep a whole gradient of `count` elements, to be summed afterwards. */
static inline int most_partial_sums(int count) {
  enum { BUDGET = 1 << 24 };
  return count < BUDGET ? BUDGET / (count + 1) : 1;
}
