/* Random samples, drawn on the device from the context's seed. They have no gradient. */
#ifndef CLEAT_SAMPLING_H
#define CLEAT_SAMPLING_H

#include <cleat/tape.h>

CLEAT_BEGIN_DECLARATIONS

/* Normal, about `mean` [..., N] with the variances 1 / `precision` [N], or 1 if that is NULL. A precision is read back
 * to check that it is positive, so giving one waits for the device. */
CLEAT_API cleat_tensor *cleat_sample_normal(cleat_tape *tape, const cleat_tensor *mean, const cleat_tensor *precision);

/* The same, confined to [lower, upper]. The bounds are not relative to the mean, and either may be infinite. */
CLEAT_API cleat_tensor *cleat_sample_truncated_normal(cleat_tape *tape, const cleat_tensor *mean,
                                                      const cleat_tensor *precision, double lower, double upper);

/* 1 with each element's probability, and otherwise 0. */
CLEAT_API cleat_tensor *cleat_sample_bernoulli(cleat_tape *tape, const cleat_tensor *probability);

CLEAT_END_DECLARATIONS

#endif
