#include "verify/large.h"

#include "ops/product.h"
#include "tensor/initialize.h"

#include <cleat/cleat.h>
#include <math.h>

static void check_sized_product(cleat_context *ctx, int m, int n, int k) {
  check_product(ctx, plan_product(ctx, m, n, k), m, n, k);
}

static void large_product(cleat_tape *tape) { check_sized_product(tape->ctx, 1031, 769, 1024); }
static void deep_product(cleat_tape *tape) { check_sized_product(tape->ctx, 19, 9, 100003); }

static void expect_near(error_state *err, const char *what, double got, double wanted, double tolerance) {
  if (!(fabs(got - wanted) <= tolerance))
    error_set(err, "%s is %.9g, and should be %.9g within %.3g", what, got, wanted, tolerance);
}

/* With equal logits every path is as likely, and L distinct labels have (T + L choose 2L) of them. */
static void long_sequence(cleat_tape *tape) {
  enum { FRAMES = 4000, LABELS = 20, CLASSES = LABELS + 1 };
  cleat_context *ctx = tape->ctx;
  int32_t labels[LABELS];
  for (int i = 0; i < LABELS; i++) labels[i] = i + 1;
  cleat_tensor *logits = tape_tensor(tape, SHAPE(1, FRAMES, CLASSES));
  tensor_fill(logits, 0);
  float loss = 0;
  cleat_read(
      cleat_ctc(tape, logits, tape_keep(tape, tensor_from_host(ctx, CLEAT_INT32, SHAPE(1, LABELS), labels)), NULL),
      &loss, 1);
  double wanted = FRAMES * log(CLASSES);
  for (int i = 1; i <= 2 * LABELS; i++) wanted -= log((double)(FRAMES - LABELS + i) / i);
  expect_near(&ctx->error, "the loss", loss, wanted, 1e-4 * wanted);
}

enum { IMAGES = 33, CHANNELS = 3, SIDE = 61, AREA = SIDE * SIDE, VALUES = IMAGES * AREA };

static int in_channel(int channel, int i) { return (i / AREA * CHANNELS + channel) * AREA + i % AREA; }

static void check_channel(error_state *err, int channel, const float *x, const float *y, const float *dy,
                          const float *dx) {
  double mean = 0, squares = 0, plain = 0, weighted = 0;
  for (int i = 0; i < VALUES; i++) {
    const int at = in_channel(channel, i);
    mean += (double)x[at] / VALUES, squares += (double)x[at] * x[at] / VALUES;
    plain += (double)dy[at] / VALUES, weighted += (double)dy[at] * y[at] / VALUES;
  }
  const double deviation = sqrt(squares - mean * mean + 1e-5);
  for (int i = 0; i < VALUES; i++) {
    const int at = in_channel(channel, i);
    expect_near(err, "an output", y[at], (x[at] - mean) / deviation, 2e-5);
    expect_near(err, "a gradient", dx[at], (dy[at] - plain - y[at] * weighted) / deviation, 2e-5);
  }
}

static void large_batchnorm(cleat_tape *tape) {
  const shape s = SHAPE(IMAGES, CHANNELS, SIDE, SIDE);
  cleat_batchnorm_options options;
  cleat_batchnorm_options_init(&options);
  options.scale = CLEAT_SCALE_NONE;
  cleat_tensor *x = cleat_watch(tape, fill_normal(tape_tensor(tape, s))), *dy = fill_normal(tape_tensor(tape, s));
  cleat_tensor *y = cleat_batchnorm(tape, x, NULL, NULL, NULL, NULL, NULL, &options);
  if (!cleat_backward_from(tape, &y, &dy, 1)) return;
  float *found[] = {tensor_download(x), tensor_download(y), tensor_download(dy), tensor_download(gradient_of(x))};
  for (int channel = 0; channel < CHANNELS && tape_ready(tape); channel++)
    check_channel(&tape->ctx->error, channel, found[0], found[1], found[2], found[3]);
  for (int i = 0; i < COUNT_OF(found); i++) free(found[i]);
}

const large_case large_cases[] = {{"large_product", large_product},
                                  {"deep_product", deep_product},
                                  {"long_sequence", long_sequence},
                                  {"large_batchnorm", large_batchnorm},
                                  {0}};

bool large_case_run(cleat_context *ctx, const large_case *which) {
  cleat_tape *tape = cleat_tape_create(ctx);
  if (tape) which->run(tape);
  cleat_tape_destroy(tape);
  return healthy(ctx) || FAIL_WITHIN(&ctx->error, "%s", which->name);
}
