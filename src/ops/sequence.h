/* What layers need of the ops on sequences. */
#pragma once

#include "ops/window.h"

#include <cleat/sequence.h>

enum { ATTENTION_PARTS = 3 }; /* queries, keys and values */

extern const option_table attention_option_table, conv1d_option_table;

window_axis conv1d_window(const cleat_conv1d_options *options);

/* The ratio of the fastest of cleat_sinusoids to the slowest. */
enum { SINUSOID_RANGE = 10000 };
