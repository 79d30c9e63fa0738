/* What layer norm and group norm share. */
#pragma once

#include "autograd/tape.h"
#include "base/options.h"

#include <cleat/norm.h>

extern const option_table norm_option_table;

enum { FLOATS_IN_MOMENTS = 2 };

bool check_norm_parameters(cleat_tape *tape, const char *op, const cleat_tensor *weight, const cleat_tensor *bias,
                           int channels);
