/* What other ops need of the element-wise ones. */
#pragma once

#include "autograd/tape.h"

#include <cleat/ops.h>

extern const char *const activation_names[];

bool check_activation(cleat_tape *tape, const char *op, cleat_activation activation);
cleat_tensor *activate(cleat_tape *tape, cleat_tensor *x, cleat_activation activation);

/* Checks two operands, and brings them to one shape and one set of lengths. */
bool match_operands(cleat_tape *tape, const char *op, cleat_tensor **a, cleat_tensor **b);
