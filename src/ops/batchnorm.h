/* Batch normalization, as its layer needs it. */
#pragma once

#include "ops/window.h"

#include <cleat/batchnorm.h>

extern const option_table batchnorm_option_table;

typedef struct {
  cleat_tensor *weight, *bias, *running_mean, *running_var;
  cleat_tensor *count; /* goes up with every update, if it is given */
} batchnorm_tensors;

/* The axis that `channel_axis` names in `x`, or -1 after an error. */
int batchnorm_axis(error_state *err, const cleat_tensor *x, const cleat_batchnorm_options *options);

cleat_tensor *batchnorm(cleat_tape *tape, cleat_tensor *x, batchnorm_tensors tensors,
                        const cleat_batchnorm_options *options);

/* The same followed by max pooling, in fewer passes. It is only for a case that the first function accepts. */
bool batchnorm_can_pool(const cleat_tensor *x, const cleat_batchnorm_options *options, window pooling);
cleat_tensor *batchnorm_pooled(cleat_tape *tape, cleat_tensor *x, batchnorm_tensors tensors,
                               const cleat_batchnorm_options *options, window pooling);
