/* The one optimizer. docs/optimizer.md gives each option's formula. An option that is "off" is off at 0. */
#ifndef CLEAT_OPTIMIZER_H
#define CLEAT_OPTIMIZER_H

#include <cleat/params.h>

CLEAT_BEGIN_DECLARATIONS

typedef struct cleat_optimizer cleat_optimizer;

typedef enum { CLEAT_EPS_OUTSIDE, CLEAT_EPS_INSIDE, CLEAT_EPS_FLOOR } cleat_eps_mode;
typedef enum { CLEAT_PROPAGATE, CLEAT_SKIP, CLEAT_SHRINK } cleat_nonfinite;

typedef struct {
  size_t size;
  char name[32]; /* the rule or variant, as given to the init call */

  /* Gradient transforms, in order */
  bool skip_first_step;
  double grad_scale;
  cleat_nonfinite nonfinite;
  double nonfinite_shrink;
  double clip_value, clip_norm, clip_global_norm, clip_global_power;
  bool report_norms; /* for cleat_optimizer_gradient_norms */
  double noise_eta, noise_gamma;
  double weight_decay;
  bool decoupled;

  /* Learning rate */
  double lr, lr_scale, lr_decay, lr_gamma;
  int lr_step, warmup_steps, cosine_steps;
  double cosine_floor;

  /* The rule's own; setting one that the rule does not use is an error */
  double eps;
  cleat_eps_mode eps_mode;
  double initial_accumulator, rho;
  bool centered;
  double beta1, beta2, beta1_decay;
  double momentum;
  bool nesterov, lr_in_velocity;

  double max_update_norm;

  /* Constraints, in order */
  double max_norm, fixed_norm, clip_param, prune;
  bool prune_signed;
} cleat_optimizer_options;

/* `name` is a rule ("sgd", "adagrad", "rmsprop", "adadelta", "adam") or a variant such as "adamw".
 * An unknown one is reported by cleat_optimizer_create. */
CLEAT_API void cleat_optimizer_options_init_sized(cleat_optimizer_options *options, size_t size, const char *name);
#define cleat_optimizer_options_init(options, name) cleat_optimizer_options_init_sized(options, sizeof *(options), name)

/* Trains every parameter of the set, later ones included. NULL options mean Adam. */
CLEAT_API cleat_optimizer *cleat_optimizer_create(cleat_params *params, const cleat_optimizer_options *options);
CLEAT_API void cleat_optimizer_destroy(cleat_optimizer *optimizer);

/* Sets lr_scale, weight_decay, max_norm, fixed_norm, clip_param or prune for one parameter. */
CLEAT_API bool cleat_optimizer_set(cleat_optimizer *optimizer, const cleat_tensor *param, const char *name,
                                   double value);

CLEAT_API bool cleat_optimizer_set_lr(cleat_optimizer *optimizer, double lr);

/* Applies, and consumes, the mean of the micro-batch gradients given since the last step. Does not wait. */
CLEAT_API bool cleat_optimizer_step(cleat_optimizer *optimizer);

/* These wait for the device. The counts are of steps applied, and of steps that the `nonfinite` policy handled. */
CLEAT_API int cleat_optimizer_steps(cleat_optimizer *optimizer);
CLEAT_API int cleat_optimizer_nonfinite_steps(cleat_optimizer *optimizer);

/* Each parameter's gradient norm in the last step, after clipping, by position. Needs `report_norms`. */
CLEAT_API bool cleat_optimizer_gradient_norms(cleat_optimizer *optimizer, float *norms, int count);

/* The constraints on their own, in place. A unit is one index of the first axis, or the whole of a 1-D tensor. */
CLEAT_API bool cleat_max_norm(cleat_tensor *tensor, double limit);
CLEAT_API bool cleat_fixed_norm(cleat_tensor *tensor, double norm);
CLEAT_API bool cleat_clip(cleat_tensor *tensor, double limit);
CLEAT_API bool cleat_prune(cleat_tensor *tensor, double threshold, bool is_signed);

CLEAT_END_DECLARATIONS

#endif
