#include "support/op_harness.h"

SUITE(diffusion);
SUITE(agreement);

static const float betas[] = {1e-5F, 0.3F, 0.999F};

static cleat_tensor *apply_diffusion(cleat_tape *tape, cleat_tensor **in, const void *options) {
  const cleat_gaussian step = cleat_diffusion_step(tape, in[0], in[1], in[2], betas, cleat_dim(in[0], 0), options);
  return cleat_concatenate(tape, (cleat_tensor *[]){step.mu, step.sigma}, 2, 0);
}

static void diffusion_reference(const host_array *in, host_array out, const void *options) {
  const int steps = ((const cleat_diffusion_options *)options)->trajectory_length;
  for (int i = 0; i < in[0].count; i++) {
    const double beta = betas[i / in[0].shape.dims[1]];
    out.values[i] = in[0].values[i] * sqrt(1 - beta) + in[1].values[i] * sqrt(beta);
    out.values[in[0].count + i] =
        sqrt(activation_reference(in[2].values[i] / sqrt(steps) + log(beta / (1 - beta)), CLEAT_SIGMOID));
  }
}

Test(diffusion, the_reverse_step) {
  cleat_diffusion_options options;
  cleat_diffusion_options_init(&options);
  options.trajectory_length = 9;
  for (int rows = 0; rows <= 3; rows += 3)
    check_op((op_case){"diffusion", apply_diffusion, diffusion_reference, &options,
                       .operands = {FLOATS(rows, 67), FLOATS(rows, 67), FLOATS(rows, 67)}});
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tensor *x = floats(ctx, SHAPE(2, 1), NULL);
  cr_assert_null(cleat_diffusion_step(cleat_tape_create(ctx), x, x, x, (float[]){0.5F, 1}, 2, NULL).mu);
  expect_error(ctx, "example 1 has the beta 1, which must lie strictly between 0 and 1");
}

static cleat_tensor *apply_agreement(cleat_tape *tape, cleat_tensor **in, const void *options) {
  return cleat_agreement(tape, in[0], in[1], in[2], options);
}

static double compared(const double *row, int length, int j, cleat_agreement_kind kind) {
  double squares = 1e-6;
  for (int k = 0; kind == CLEAT_AGREE_UNIT && k < length; k++) squares += row[k] * row[k];
  return (double[]){row[j], row[j] / sqrt(squares), tanh(row[j]), activation_reference(row[j], CLEAT_SIGMOID)}[kind];
}

static void agreement_reference(const host_array *in, host_array out, const void *options) {
  const cleat_agreement_options *o = options;
  const int rows = in[0].shape.dims[0];
  const int length = in[0].shape.dims[1];
  double total = 0;
  for (int b = 0; b < rows; b++) total += in[2].values[b] > 0 ? o->ss_ratio : 1;
  for (int b = 0; b < rows; b++)
    for (int j = 0; j < length; j++) {
      const double *x1 = in[0].values + b * length;
      const double *x2 = in[1].values + b * length;
      const double loss = o->kind == CLEAT_AGREE_CROSS_ENTROPY
                              ? log1p(exp(x2[j])) - activation_reference(x1[j], CLEAT_SIGMOID) * x2[j]
                              : pow(compared(x1, length, j, o->kind) - compared(x2, length, j, o->kind), 2);
      out.values[0] += loss * (in[2].values[b] > 0 ? o->ss_ratio : 1) / total;
    }
}

Test(agreement, every_kind) {
  cleat_agreement_options options;
  cleat_agreement_options_init(&options);
  options.ss_ratio = 0.3;
  const int sizes[][2] = {{0, 3}, {13, 2}, {3, 263}};
  for (options.kind = CLEAT_AGREE_SQUARED; options.kind <= CLEAT_AGREE_CROSS_ENTROPY; options.kind++)
    for (int i = 0; i < COUNT_OF(sizes); i++) {
      const operand x = FLOATS(sizes[i][0], sizes[i][1]);
      check_op((op_case){"agreement", apply_agreement, agreement_reference, &options,
                         .operands = {x, x, {SHAPE(sizes[i][0]), LABELS, .classes = 2}}});
    }
}
