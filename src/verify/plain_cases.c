/* The kernels that no vector uses. */
#include "train/tally.h"
#include "verify/cases.h"

#include <cleat/cleat.h>
#include <math.h>

static double one(int i) { return (void)i, 1; }
static double position(int i) { return i; }

static double sample(int i) { return 0.125 * (i + 1); }
static double softplus(double x) { return log1p(exp(x)); }
static double formula(int i) { return log(softplus(sample(i))) + exp(sample(i)) / sqrt(sample(i)); }

static double formula_slope(int i) {
  const double x = sample(i);
  return 1 / (1 + exp(-x)) / softplus(x) + exp(x) / sqrt(x) * (1 - 0.5 / x);
}

static void maths(cleat_tape *tape) {
  const shape s = SHAPE(37);
  cleat_tensor *x = cleat_watch(tape, tensor_of(tape, s, sample));
  cleat_tensor *dy = tensor_of(tape, s, one);
  cleat_tensor *logarithm = cleat_log(tape, cleat_softplus(tape, x));
  cleat_tensor *power = cleat_exp(tape, x);
  cleat_tensor *y = cleat_add(tape, logarithm, cleat_divide(tape, power, cleat_sqrt(tape, x)));
  if (!cleat_backward_from(tape, &y, &dy, 1)) return;
  expect_each("an output", y, formula, 1e-5);
  expect_each("a gradient", gradient_of(x), formula_slope, 1e-5);
}

enum { CLASSES = 11, SKIPPED = 2 };

static double gated(int i) { return sample(i) * tanh(sample(i)); }

static double chosen_class(int i) { return i == 0; }

static double probability_of(int i) {
  double total = 0;
  for (int k = 0; k < CLASSES; k++) total += exp(gated(SKIPPED + k));
  return exp(gated(SKIPPED + i)) / total;
}

/* Of the first class's probability. */
static double probability_slope(int i) {
  const double x = sample(i);
  const double gate = tanh(x);
  return i < SKIPPED ? 0
                     : probability_of(0) * (chosen_class(i - SKIPPED) - probability_of(i - SKIPPED)) *
                           (gate + x * (1 - gate * gate));
}

static void gated_softmax(cleat_tape *tape) {
  cleat_tensor *x = cleat_watch(tape, tensor_of(tape, SHAPE(SKIPPED + CLASSES), sample));
  cleat_tensor *y =
      cleat_softmax(tape, cleat_slice(tape, cleat_multiply(tape, x, cleat_tanh(tape, x)), 0, SKIPPED, CLASSES));
  cleat_tensor *dy = tensor_of(tape, SHAPE(CLASSES), chosen_class);
  if (!cleat_backward_from(tape, &y, &dy, 1)) return;
  expect_each("an output", y, probability_of, 1e-6);
  expect_each("a gradient", gradient_of(x), probability_slope, 1e-6);
}

enum { DRAWS = 1003 };

static void expect_about(error_state *err, const char *what, int count, double chance) {
  expect_near(err, what, count, DRAWS * chance, 5 * sqrt(DRAWS * chance * (1 - chance)));
}

static double quarter(int i) { return (void)i, 0.25; }

static void bernoulli(cleat_tape *tape) {
  float drawn[DRAWS];
  if (!cleat_read(cleat_sample_bernoulli(tape, tensor_of(tape, SHAPE(DRAWS), quarter)), drawn, DRAWS)) return;
  int ones = 0;
  for (int i = 0; i < DRAWS; i++) {
    ones += drawn[i] != 0;
    expect_near(&tape->ctx->error, "a draw", drawn[i], drawn[i] != 0, 0);
  }
  expect_about(&tape->ctx->error, "the number of ones", ones, quarter(0));
}

static void dropout(cleat_tape *tape) {
  const double rate = 0.75;
  error_state *err = &tape->ctx->error;
  cleat_tensor *x = cleat_watch(tape, tensor_of(tape, SHAPE(DRAWS), one));
  cleat_tensor *dy = tensor_of(tape, SHAPE(DRAWS), one);
  cleat_tensor *y = cleat_dropout(tape, x, rate);
  float outputs[DRAWS];
  float gradients[DRAWS];
  if (!cleat_backward_from(tape, &y, &dy, 1) || !cleat_read(y, outputs, DRAWS) ||
      !cleat_read(gradient_of(x), gradients, DRAWS))
    return;
  int dropped = 0;
  for (int i = 0; i < DRAWS; i++) {
    dropped += outputs[i] == 0;
    expect_near(err, "an output", outputs[i], outputs[i] == 0 ? 0 : 1 / (1 - rate), 0);
    expect_near(err, "a gradient", gradients[i], outputs[i], 0);
  }
  expect_about(err, "the number dropped", dropped, rate);
}

enum { HEIGHT = 39, WIDTH = 45, AREA = HEIGHT * WIDTH };

static double place_in_image(int i) {
  const int image = i / AREA;
  const int row = i % HEIGHT;
  const int column = i % AREA / HEIGHT;
  return image * AREA + row * WIDTH + column;
}

static void columns(cleat_tape *tape) {
  cleat_tensor *x = cleat_watch(tape, tensor_of(tape, SHAPE(2, 1, HEIGHT, WIDTH), position));
  cleat_tensor *y = cleat_columns(tape, x);
  cleat_tensor *dy = tensor_of(tape, SHAPE(2, WIDTH, HEIGHT), place_in_image);
  if (!cleat_backward_from(tape, &y, &dy, 1)) return;
  expect_each("an output", y, place_in_image, 0);
  expect_each("a gradient", gradient_of(x), position, 0);
}

static void tally(cleat_tape *tape) {
  cleat_context *ctx = tape->ctx;
  cleat_tensor *sums = tape_keep(tape, tally_create(ctx));
  const float losses[] = {1.5F, NAN, 2, INFINITY};
  for (int i = 0; i < COUNT_OF(losses); i++)
    tally_add(sums, tape_keep(tape, tensor_from_host(ctx, CLEAT_FLOAT32, SCALAR_SHAPE, &losses[i])),
              (batch_weight){.factor = 2, .weight = 3}, i + 1);
  loss_tally found;
  if (!cleat_read(sums, &found, ELEMENTS_IN(loss_tally))) return;
  expect_near(&ctx->error, "the loss", found.loss.total, 7, 0);
  expect_near(&ctx->error, "the weight", found.weight.total, 6, 0);
  expect_near(&ctx->error, "the count of bad batches", found.bad_batches, 2, 0);
  expect_near(&ctx->error, "the first bad batch", found.first_bad_batch, 2, 0);
}

const host_case plain_cases[] = {{"maths", maths, false},
                                 {"gated_softmax", gated_softmax, false},
                                 {"bernoulli", bernoulli, false},
                                 {"dropout", dropout, false},
                                 {"columns", columns, false},
                                 {"tally", tally, false},
                                 {0}};
