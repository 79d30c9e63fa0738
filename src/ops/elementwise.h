/* Activations, for the ops that fuse them. */
#pragma once

#include "autograd/tape.h"

#include <cleat/ops.h>

extern const char *const activation_names[];

bool check_activation(cleat_tape *tape, const char *op, cleat_activation activation);
cleat_tensor *activate(cleat_tape *tape, cleat_tensor *x, cleat_activation activation);
