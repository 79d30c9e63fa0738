/* The reverse step of a diffusion model, and its schedule (Sohl-Dickstein 2015). docs/methods.md has the formulas. */
#ifndef CLEAT_DIFFUSION_H
#define CLEAT_DIFFUSION_H

#include <cleat/tape.h>

CLEAT_BEGIN_DECLARATIONS

typedef struct {
  size_t size;
  int trajectory_length; /* T: 1000 */
  double step1_beta;     /* for the schedule: 0.001 */
  int n_basis;           /* for the schedule, J: 10 */
} cleat_diffusion_options;

CLEAT_API void cleat_diffusion_options_init_sized(cleat_diffusion_options *options, size_t size);
#define cleat_diffusion_options_init(options) cleat_diffusion_options_init_sized(options, sizeof *(options))

/* Fills host arrays with each step's forward variance, `beta` [T], and its weights over time, `basis` [T, J].
 * Either may be NULL. */
CLEAT_API bool cleat_diffusion_schedule(cleat_context *ctx, float *beta, float *basis,
                                        const cleat_diffusion_options *options);

typedef struct {
  cleat_tensor *mu, *sigma;
} cleat_gaussian;

/* The distribution of the less noisy sample. `x` and the network's two outputs have the same shape [B, ...]. `beta` is
 * each example's forward variance, on the host, and `count` is B. */
CLEAT_API cleat_gaussian cleat_diffusion_step(cleat_tape *tape, cleat_tensor *x, cleat_tensor *mu_coeff,
                                              cleat_tensor *beta_coeff, const float *beta, int count,
                                              const cleat_diffusion_options *options);

CLEAT_END_DECLARATIONS

#endif
