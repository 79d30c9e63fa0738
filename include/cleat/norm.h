/* Normalizing each example by its own statistics. `weight` and `bias` have one element a channel, and either may be
 * NULL. */
#ifndef CLEAT_NORM_H
#define CLEAT_NORM_H

#include <cleat/tape.h>

CLEAT_BEGIN_DECLARATIONS

typedef struct {
  size_t size;
  double eps; /* 1e-5 */
} cleat_norm_options;

CLEAT_API void cleat_norm_options_init_sized(cleat_norm_options *options, size_t size);
#define cleat_norm_options_init(options) cleat_norm_options_init_sized(options, sizeof *(options))

/* Over the last axis. */
CLEAT_API cleat_tensor *cleat_layernorm(cleat_tape *tape, cleat_tensor *x, cleat_tensor *weight, cleat_tensor *bias,
                                        const cleat_norm_options *options);

/* Over all positions of each of `groups` runs of channels, in images [B, C, H, W], sequences [B, T, C] or [B, C]. */
CLEAT_API cleat_tensor *cleat_groupnorm(cleat_tape *tape, cleat_tensor *x, int groups, cleat_tensor *weight,
                                        cleat_tensor *bias, const cleat_norm_options *options);

CLEAT_END_DECLARATIONS

#endif
