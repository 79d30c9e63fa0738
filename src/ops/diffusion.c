#include "ops/diffusion.h"

#include "autograd/tape.h"

#include <beta_terms.h>
#include <math.h>

static const option diffusion_options[] = {
    INT_OPTION(cleat_diffusion_options, trajectory_length, 1000, AT_LEAST(2)),
    REAL_OPTION(cleat_diffusion_options, step1_beta, 0.001, BELOW_ONE),
    INT_OPTION(cleat_diffusion_options, n_basis, 10, AT_LEAST(2)),
};
const option_table diffusion_option_table = OPTION_TABLE("diffusion", cleat_diffusion_options, diffusion_options);

void cleat_diffusion_options_init_sized(cleat_diffusion_options *options, size_t size) {
  options_init(&diffusion_option_table, options, size);
}

/* Bumps spread evenly over the trajectory, scaled to sum to 1. */
static void fill_basis(float *row, int count, double centre) {
  double total = 0;
  for (int j = 0; j < count; j++) total += exp(-2 * (centre - j) * (centre - j));
  for (int j = 0; j < count; j++) row[j] = (float)(exp(-2 * (centre - j) * (centre - j)) / total);
}

bool cleat_diffusion_schedule(cleat_context *ctx, float *beta, float *basis, const cleat_diffusion_options *options) {
  cleat_diffusion_options o;
  if (!healthy(ctx) || !options_adopt(&ctx->error, &diffusion_option_table, &o, options)) return false;
  const double steps = o.trajectory_length;
  for (int t = 0; t < o.trajectory_length; t++) {
    const double least = 1e-6 + (t == 0 ? o.step1_beta : 0);
    const double progress = t / (steps - 1);
    if (beta) beta[t] = (float)(least + (1 - least - 1e-5) / (steps - progress * (steps - 2)));
    if (basis) fill_basis(basis + (size_t)t * (size_t)o.n_basis, o.n_basis, progress * (o.n_basis - 1));
  }
  return true;
}

static cleat_tensor *upload_betas(cleat_tape *tape, const float *beta, int count) {
  error_state *err = &tape->ctx->error;
  beta_terms *terms = NEW(err, beta_terms, count);
  for (int b = 0; terms && b < count; b++) {
    const double variance = beta[b];
    if (!(variance > 0 && variance < 1))
      error_set(err, "diffusion_step: example %d has the beta %g, which must lie strictly between 0 and 1", b,
                variance);
    terms[b] = (beta_terms){(float)sqrt(1 - variance), (float)sqrt(variance), (float)log(variance / (1 - variance))};
  }
  cleat_tensor *betas =
      tape_keep(tape, tensor_from_host(tape->ctx, CLEAT_FLOAT32, SHAPE(count, ELEMENTS_IN(beta_terms)), terms));
  free(terms);
  return betas;
}

typedef struct {
  cleat_tensor *x, *mu_coeff, *beta_coeff, *betas;
  cleat_gaussian result;
  double coeff_scale;
  int rows, length;
} diffusion_node;

static void diffusion_backward(cleat_context *ctx, const void *saved) {
  const diffusion_node *node = saved;
  const sink dx = gradient_sink(node->x);
  const sink dmu_coeff = gradient_sink(node->mu_coeff);
  const sink dbeta_coeff = gradient_sink(node->beta_coeff);
  launch(ctx, KERNEL("diffusion", "diffusion_step_backward"), over_split_rows(node->rows, node->length),
         ARGS(tensor_arg(node->beta_coeff), tensor_arg(node->betas), float_arg(node->coeff_scale),
              tensor_arg(gradient_of(node->result.mu)), tensor_arg(gradient_of(node->result.sigma)), SINK_ARGS(dx),
              SINK_ARGS(dmu_coeff), SINK_ARGS(dbeta_coeff), int_arg(node->rows), int_arg(node->length)));
}

static bool check_step(cleat_tape *tape, const cleat_tensor *x, const cleat_tensor *mu_coeff,
                       const cleat_tensor *beta_coeff, int betas) {
  const char *op = "diffusion_step";
  if (!check_operand(tape, op, "x", x, CLEAT_FLOAT32) ||
      !check_shaped(tape, op, "mu_coeff", mu_coeff, CLEAT_FLOAT32, x->shape) ||
      !check_shaped(tape, op, "beta_coeff", beta_coeff, CLEAT_FLOAT32, x->shape))
    return false;
  return (x->shape.rank > 0 && betas == x->shape.dims[0]) ||
         FAIL(&tape->ctx->error, "%s: there are %d betas for the examples of %s", op, betas, SHAPE_TEXT(x->shape));
}

cleat_gaussian cleat_diffusion_step(cleat_tape *tape, cleat_tensor *x, cleat_tensor *mu_coeff, cleat_tensor *beta_coeff,
                                    const float *beta, int count, const cleat_diffusion_options *options) {
  cleat_diffusion_options o;
  if (!check_step(tape, x, mu_coeff, beta_coeff, count) ||
      !(beta || FAIL(&tape->ctx->error, "diffusion_step: beta is NULL")) ||
      !options_adopt(&tape->ctx->error, &diffusion_option_table, &o, options))
    return (cleat_gaussian){0};
  const cleat_tensor *ragged = x->lengths ? x : mu_coeff->lengths ? mu_coeff : beta_coeff;
  const diffusion_node node = {x,
                               mu_coeff,
                               beta_coeff,
                               upload_betas(tape, beta, count),
                               {tape_tensor_like(tape, ragged, x->shape), tape_tensor_like(tape, ragged, x->shape)},
                               1 / sqrt(o.trajectory_length),
                               count,
                               (int)shape_product(x->shape, 1, x->shape.rank)};
  launch(tape->ctx, KERNEL("diffusion", "diffusion_step"), over_split_rows(node.rows, node.length),
         ARGS(tensor_arg(x), tensor_arg(mu_coeff), tensor_arg(beta_coeff), tensor_arg(node.betas),
              float_arg(node.coeff_scale), tensor_arg(node.result.mu), tensor_arg(node.result.sigma),
              int_arg(node.rows), int_arg(node.length)));
  return RECORD(tape, diffusion_backward, node, TENSORS(x, mu_coeff, beta_coeff),
                TENSORS(node.result.mu, node.result.sigma))
             ? node.result
             : (cleat_gaussian){0};
}
