/* Runners for the reference vectors of sparse updates, diffusion, sampling and agreement. */
#include "ops/agreement.h"
#include "ops/diffusion.h"
#include "ops/sampling.h"
#include "optim/sparse.h"
#include "verify/vector.h"

/* A table under sparse AdaGrad, and its values after each step. */
typedef struct {
  cleat_tensor *table, *trajectory;
  cleat_sparse_adagrad *optimizer;
} tracked_table;

static tracked_table track(vector_case *c, const char *name, int steps, const cleat_sparse_options *options) {
  tracked_table t = {.table = case_input(c, "%s", name)};
  t.optimizer = cleat_sparse_adagrad_create(t.table, options);
  if (t.optimizer) t.trajectory = tape_tensor(c->tape, with_batch(t.table->shape, steps));
  case_output(c, t.trajectory, "%s", name);
  return t;
}

static void note_step(vector_case *c, const tracked_table *t, int step) {
  write_scaled(overwriting(case_entry(c, t->trajectory, step)), t->table, 1);
}

static void run_sparse_adagrad(vector_case *c) {
  cleat_sparse_options o;
  if (!case_options(c, &sparse_option_table, &o, NULL)) return;
  const int steps = cleat_dim(case_input(c, "index"), 0);
  const tracked_table w = track(c, "w", steps, &o);
  for (int step = 0; step < steps; step++) {
    cleat_sparse_adagrad_step(w.optimizer, case_entry(c, case_input(c, "index"), step),
                              case_entry(c, case_input(c, "g"), step));
    note_step(c, &w, step);
  }
  cleat_sparse_adagrad_destroy(w.optimizer);
}

static void run_glove(vector_case *c) {
  cleat_sparse_options o;
  if (!case_options(c, &sparse_option_table, &o, NULL)) return;
  const cleat_tensor *i = case_input(c, "i");
  const cleat_tensor *j = case_input(c, "j");
  const cleat_tensor *target = case_input(c, "target");
  const cleat_tensor *weight = case_input(c, "weight");
  const int steps = cleat_dim(i, 0);
  const tracked_table w = track(c, "w", steps, &o);
  const tracked_table v = track(c, "v", steps, &o);
  cleat_tensor *losses = tape_tensor(c->tape, SHAPE(steps));
  case_output(c, losses, "loss");
  for (int step = 0; step < steps; step++) {
    const cleat_tensor *loss =
        cleat_glove_step(c->tape, w.optimizer, v.optimizer, case_entry(c, i, step), case_entry(c, j, step),
                         case_entry(c, target, step), case_entry(c, weight, step));
    write_scaled(overwriting(case_entry(c, losses, step)), loss, 1);
    note_step(c, &w, step);
    note_step(c, &v, step);
  }
  cleat_sparse_adagrad_destroy(w.optimizer);
  cleat_sparse_adagrad_destroy(v.optimizer);
}

static void run_diffusion_step(vector_case *c) {
  cleat_diffusion_options o;
  if (!case_options(c, &diffusion_option_table, &o, NULL)) return;
  const cleat_tensor *given = case_input(c, "beta");
  float *beta = tensor_download(given);
  const cleat_gaussian result = cleat_diffusion_step(c->tape, case_input(c, "x"), case_input(c, "mu_coeff"),
                                                     case_input(c, "beta_coeff"), beta, (int)cleat_elements(given), &o);
  free(beta);
  case_output(c, result.mu, "mu");
  case_output(c, result.sigma, "sigma");
}

static void run_diffusion_schedule(vector_case *c) {
  cleat_diffusion_options o;
  if (!case_options(c, &diffusion_option_table, &o, NULL)) return;
  const shape basis_shape = SHAPE(o.trajectory_length, o.n_basis);
  if (!check_size(&c->ctx->error, basis_shape)) return;
  float *beta = NEW(&c->ctx->error, float, o.trajectory_length);
  float *basis = NEW(&c->ctx->error, float, shape_count(basis_shape));
  cleat_diffusion_schedule(c->ctx, beta, basis, &o);
  case_output(c, tape_keep(c->tape, tensor_from_host(c->ctx, CLEAT_FLOAT32, SHAPE(o.trajectory_length), beta)), "beta");
  case_output(c, tape_keep(c->tape, tensor_from_host(c->ctx, CLEAT_FLOAT32, basis_shape, basis)), "basis");
  free(beta);
  free(basis);
}

static void run_normal(vector_case *c) {
  if (!case_options(c, NULL, NULL, NULL)) return;
  case_output(c,
              sample_normal(c->tape, (normal_request){case_input(c, "mean"), case_input(c, "precision"),
                                                      .noise = case_input(c, "z")}),
              "y");
}

typedef struct {
  size_t size;
  double lower, upper;
} bounds;

static void run_truncated_normal(vector_case *c) {
  static const option rows[] = {REAL_OPTION(bounds, lower, 0, ANY_NUMBER), REAL_OPTION(bounds, upper, 0, ANY_NUMBER)};
  bounds o;
  if (!case_options(c, &(option_table)OPTION_TABLE("truncated_normal", bounds, rows), &o, NULL)) return;
  case_output(c,
              sample_normal(c->tape, (normal_request){case_input(c, "mean"), case_input(c, "precision"),
                                                      case_input(c, "u"), true, o.lower, o.upper}),
              "y");
}

static void run_agreement(vector_case *c) {
  cleat_agreement_options o;
  if (!case_options(c, &agreement_option_table, &o, NULL)) return;
  case_output(c, cleat_agreement(c->tape, case_input(c, "x1"), case_input(c, "x2"), case_optional(c, "labeled"), &o),
              "loss");
}

const vector_runner method_runners[] = {
    {"sparse_adagrad", run_sparse_adagrad},
    {"glove", run_glove},
    {"diffusion_step", run_diffusion_step},
    {"diffusion_schedule", run_diffusion_schedule},
    {"normal", run_normal},
    {"truncated_normal", run_truncated_normal},
    {"agreement", run_agreement},
    {0},
};
