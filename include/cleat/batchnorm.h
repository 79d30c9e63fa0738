/* Batch normalization. */
#ifndef CLEAT_BATCHNORM_H
#define CLEAT_BATCHNORM_H

#include <cleat/ops.h>

CLEAT_BEGIN_DECLARATIONS

typedef enum { CLEAT_STATS_BATCH, CLEAT_STATS_GIVEN } cleat_batchnorm_stats;

/* The factor is `weight`, exp(0.2 weight), or 1 with neither weight nor bias. */
typedef enum { CLEAT_SCALE_LINEAR, CLEAT_SCALE_EXP, CLEAT_SCALE_NONE } cleat_batchnorm_scale;

typedef enum { CLEAT_UPDATE_EMA, CLEAT_UPDATE_CUMULATIVE, CLEAT_UPDATE_NONE } cleat_batchnorm_update;

typedef struct {
  size_t size;
  cleat_batchnorm_stats stats;
  cleat_batchnorm_scale scale;
  cleat_batchnorm_update update; /* of the running statistics, from the batch's */
  double momentum;               /* the batch's weight in a moving average: 0.1 */
  double eps;                    /* 1e-5 */
  int channel_axis;              /* 0 means the last axis of a sequence [B, T, F], and otherwise axis 1 */
  cleat_activation activation;   /* applied last */
} cleat_batchnorm_options;

CLEAT_API void cleat_batchnorm_options_init_sized(cleat_batchnorm_options *options, size_t size);
#define cleat_batchnorm_options_init(options) cleat_batchnorm_options_init_sized(options, sizeof *(options))

/* The four float tensors have one element a channel. The running pair may be NULL with batch statistics. `count`, a
 * single int32, is needed only by the cumulative update; zero it to begin a new average. */
CLEAT_API cleat_tensor *cleat_batchnorm(cleat_tape *tape, cleat_tensor *x, cleat_tensor *weight, cleat_tensor *bias,
                                        cleat_tensor *running_mean, cleat_tensor *running_var, cleat_tensor *count,
                                        const cleat_batchnorm_options *options);

CLEAT_END_DECLARATIONS

#endif
