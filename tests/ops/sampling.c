#include "support/device.h"

SUITE(sampling);

enum { DRAWS = 20000 };

static int rising(const void *a, const void *b) {
  return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static double upper_tail(double x, double mean, double sd) { return erfc((x - mean) / sd * M_SQRT1_2) / 2; }

/* Kolmogorov-Smirnov, at the 0.1% level. The distribution is measured from the tail that the interval lies in. */
static void expect_distribution(const cleat_tensor *samples, double mean, double sd, double lower, double upper) {
  float *values = tensor_download(samples);
  cr_assert(values, "%s", cleat_error(test_context(CPU_PRESET)));
  qsort(values, DRAWS, sizeof *values, rising);
  cr_assert(values[0] >= lower && values[DRAWS - 1] <= upper);
  const double side = upper < mean ? -sd : sd;
  const double start = upper_tail(lower, mean, side);
  const double mass = upper_tail(upper, mean, side) - start;
  double largest = 0;
  for (int i = 0; i < DRAWS; i++) {
    const double expected = (upper_tail(values[i], mean, side) - start) / mass;
    largest = fmax(largest, fmax(expected - (double)i / DRAWS, (i + 1.0) / DRAWS - expected));
  }
  cr_assert_lt(largest * sqrt(DRAWS), 1.95, "on [%g, %g] the statistic is %g", lower, upper, largest * sqrt(DRAWS));
  free(values);
}

Test(sampling, both_samplers_follow_their_distributions) {
  const double mean = 1.5;
  const double sd = 0.5;
  const double intervals[][2] = {{-1, 2},    {-INFINITY, INFINITY}, {6, 7},
                                 {-6.5, -6}, {6, INFINITY},         {-0.01, 0.02}}; /* in sd */
  for (configuration which = CPU_PRESET; which <= GPU_PRESET; which++) {
    cleat_context *ctx = test_context(which);
    cleat_tape *tape = cleat_tape_create(ctx);
    cleat_tensor *means = floats(ctx, SHAPE(DRAWS / 25, 25), NULL);
    cleat_tensor *precision = floats(ctx, SHAPE(25), NULL);
    tensor_fill(means, (float)mean);
    tensor_fill(precision, (float)(1 / (sd * sd)));
    cleat_seed(ctx, 1);
    expect_distribution(cleat_sample_normal(tape, means, precision), mean, sd, -INFINITY, INFINITY);
    expect_distribution(cleat_sample_normal(tape, means, NULL), mean, 1, -INFINITY, INFINITY);
    for (int i = 0; i < COUNT_OF(intervals); i++) {
      const double lower = (float)(mean + sd * intervals[i][0]);
      const double upper = (float)(mean + sd * intervals[i][1]);
      expect_distribution(cleat_sample_truncated_normal(tape, means, precision, lower, upper), mean, sd, lower, upper);
    }
  }
}

Test(sampling, draws_are_fresh_and_follow_the_seed) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *chance = floats(ctx, SHAPE(DRAWS), NULL);
  tensor_fill(chance, 0.3F);
  cleat_tensor *first = cleat_sample_bernoulli(tape, chance);
  cleat_tensor *second = cleat_sample_bernoulli(tape, chance);
  EXPECT_VALUES(cleat_mean(tape, first), 0.03, 0.3);
  EXPECT_VALUES(cleat_mean(tape, cleat_multiply(tape, first, second)), 0.08, 0.09);
  cleat_seed(ctx, 0);
  expect_alike(cleat_sample_bernoulli(tape, chance), first, 0, "the repeated draw");
}

Test(sampling, bad_parameters_are_named) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *mean = floats(ctx, SHAPE(1, 2), NULL);
  cr_assert_null(cleat_sample_normal(tape, mean, floats(ctx, SHAPE(2), (float[]){1, 0})));
  expect_error(ctx, "precision 1 is 0, and must be positive");
  cr_assert_null(cleat_sample_truncated_normal(tape, mean, NULL, 2, 2));
  expect_error(ctx, "lower, 2, must be below upper, 2");
}
