/* Initial values, drawn on the host so that a seed gives the same ones on every device. */
#pragma once

#include "base/options.h"
#include "tensor/tensor.h"

extern const option_table init_option_table;

/* Uniform within `bound` of zero. */
bool initialize_within(cleat_tensor *tensor, double bound);

/* Fills a tensor from the standard normal distribution, and returns it. */
cleat_tensor *fill_normal(cleat_tensor *tensor);
