/* The terms of a diffusion step, shared by the host and the kernels. */

/* An example's functions of its beta, worked out on the host in double precision. */
typedef struct {
  float kept, added, log_odds; /* sqrt(1 - beta), sqrt(beta) and log(beta / (1 - beta)) */
} beta_terms;
