/* The tables of an optimizer step, shared by the host and the kernels. Every field is 4 bytes. */

enum { RULE_SGD, RULE_ADAGRAD, RULE_RMSPROP, RULE_ADADELTA, RULE_ADAM };

/* Each is off at 0. */
typedef struct {
  float max_norm, fixed_norm, clip_param, prune;
  int prune_signed;
} constraint_set;

/* The host's description of one parameter. It has no chunks in a step that leaves it alone. */
typedef struct {
  int offset, gradient_offset, state_offset; /* in its arena's values, gradients and state */
  int first_chunk, chunk_count;
  int unit_length; /* 0 unless a constraint needs the units' norms */
  float lr_scale, weight_decay;
  constraint_set constraints;
} step_tensor;

/* One group's work: whole units, if the tensor has them. */
typedef struct {
  int tensor, begin, end;
} step_chunk;

/* A sum of squares at three scales, so that one of them neither overflows nor vanishes. */
typedef struct {
  float enlarged, plain, reduced;
} squares;

/* A multiplier in two parts, which keeps each within float32's range. */
typedef struct {
  float coarse, fine;
} factor;

typedef struct {
  squares measured; /* of gradients after clip_value, or of directions */
  float unclipped;  /* reduced, so that only NaN or infinity makes it so */
  float parameters; /* for the norm of a shrinking step */
} chunk_sums;

/* What the device works out for one parameter. */
typedef struct {
  int updates;
  factor clip;
  float gradient_norm, rate;
  float beta, beta_rest, first_correction, second_correction; /* Adam's */
} tensor_plan;

/* What the device works out for the whole step. */
typedef struct {
  int attempts, steps, nonfinite_steps;
  int dropped, shrinks;
  factor clip, update_limit;
  float noise_scale;
} step_plan;

/* A name that ends in _rest is 1 minus the value, and one that starts with log_ its logarithm. */
typedef struct {
  int skips_first, skips_nonfinite, shrinks_nonfinite, measured, measures_parameters;
  float grad_scale, nonfinite_shrink, clip_value, clip_norm, clip_global_norm, clip_global_power;
  float noise_eta, noise_gamma;
  float lr, lr_decay, log_lr_gamma, cosine_floor;
  int lr_step, warmup_steps, cosine_steps;
  float eps, rho, rho_rest, log_beta1, log_beta1_decay, beta2, beta2_rest, log_beta2, momentum;
} step_settings;
