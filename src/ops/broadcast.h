/* Repeating tensors along axes of size 1, as NumPy does. */
#pragma once

#include "autograd/tape.h"

/* The shape that both grow to, lining up their last axes. False if there is none. */
bool broadcast_shapes(shape a, shape b, shape *joined);

/* For a shape that `x` grows to. */
cleat_tensor *expand(cleat_tape *tape, const char *op, cleat_tensor *x, shape s);

/* [B, C] with axes of size 1 added, so that it spreads over the positions of `like`, which is images or sequences.
 * Any other tensor is returned as it is. */
cleat_tensor *one_a_channel(cleat_tape *tape, cleat_tensor *x, const cleat_tensor *like);
