/* Sums, means and maxima along axes. */
#pragma once

#include "autograd/tape.h"

/* Sums `x`, which has the shape `from`, along the axes where `to` has a size of 1. The two have one rank. */
void sum_down_to(const cleat_tensor *x, shape from, shape to, sink sums);
