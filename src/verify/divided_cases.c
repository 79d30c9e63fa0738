/* Work that is divided between groups, and loops that a driver may cut short. */
#include "ops/product_check.h"
#include "tensor/initialize.h"
#include "verify/cases.h"

#include <cleat/cleat.h>
#include <math.h>

static void check_sized_product(cleat_context *ctx, int m, int n, int k) {
  check_product(ctx, plan_product(ctx, m, n, k), m, n, k);
}

static void large_product(cleat_tape *tape) { check_sized_product(tape->ctx, 1031, 769, 1024); }
static void deep_product(cleat_tape *tape) { check_sized_product(tape->ctx, 19, 9, 100003); }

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
  double mean = 0;
  double squares = 0;
  double plain = 0;
  double weighted = 0;
  for (int i = 0; i < VALUES; i++) {
    const int at = in_channel(channel, i);
    mean += (double)x[at] / VALUES;
    squares += (double)x[at] * x[at] / VALUES;
    plain += (double)dy[at] / VALUES;
    weighted += (double)dy[at] * y[at] / VALUES;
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
  cleat_tensor *x = cleat_watch(tape, fill_normal(tape_tensor(tape, s)));
  cleat_tensor *dy = fill_normal(tape_tensor(tape, s));
  cleat_tensor *y = cleat_batchnorm(tape, x, NULL, NULL, NULL, NULL, NULL, &options);
  if (!cleat_backward_from(tape, &y, &dy, 1)) return;
  float *found[] = {tensor_download(x), tensor_download(y), tensor_download(dy), tensor_download(gradient_of(x))};
  for (int channel = 0; channel < CHANNELS && tape_ready(tape); channel++)
    check_channel(&tape->ctx->error, channel, found[0], found[1], found[2], found[3]);
  for (int i = 0; i < COUNT_OF(found); i++) free(found[i]);
}

enum { ROWS = 3, UNITS = 2 };

/* Most uses are of row 1. The terms are small whole numbers, whose sums are exact in any order. */
static int row_of_use(int use) { return use % 50 == 0 ? use / 50 % ROWS : 1; }
static double term(int i) { return i % 7 - 2; }

static void check_crowded_rows(cleat_tape *tape, int uses) {
  enum { CLIP = 3 };
  cleat_context *ctx = tape->ctx;
  int32_t *rows = NEW(&ctx->error, int32_t, uses);
  double sums[ROWS * UNITS] = {0};
  double clipped[ROWS * UNITS] = {0};
  double squares[ROWS * UNITS] = {0};
  for (int i = 0; rows && i < uses * UNITS; i++) {
    const int at = (rows[i / UNITS] = row_of_use(i / UNITS)) * UNITS + i % UNITS;
    sums[at] += term(i);
    clipped[at] += fmin(term(i), CLIP);
    squares[at] += pow(fmin(term(i), CLIP), 2);
  }
  cleat_tensor *indices = tape_keep(tape, tensor_from_host(ctx, CLEAT_INT32, SHAPE(uses), rows));
  free(rows);

  cleat_tensor *table =
      cleat_watch(tape, tape_keep(tape, tensor_from_host(ctx, CLEAT_FLOAT32, SHAPE(ROWS, UNITS), NULL)));
  cleat_tensor *y = cleat_embedding(tape, indices, table);
  cleat_tensor *dy = tensor_of(tape, SHAPE(uses, UNITS), term);
  if (!cleat_backward_from(tape, &y, &dy, 1)) return;
  cleat_sparse_options options;
  cleat_sparse_options_init(&options);
  options.lr = 1;
  options.clip_value = CLIP;
  options.coalesce = false;
  cleat_sparse_adagrad *optimizer = cleat_sparse_adagrad_create(table, &options);
  cleat_sparse_adagrad_step(optimizer, indices, dy);
  cleat_sparse_adagrad_destroy(optimizer);

  float gradients[ROWS * UNITS];
  float updated[ROWS * UNITS];
  if (!cleat_read(gradient_of(table), gradients, COUNT_OF(gradients)) || !cleat_read(table, updated, COUNT_OF(updated)))
    return;
  for (int i = 0; i < ROWS * UNITS; i++) {
    const double wanted = -clipped[i] / sqrt(squares[i]);
    expect_near(&ctx->error, "a gradient", gradients[i], sums[i], 0);
    expect_near(&ctx->error, "an updated value", updated[i], wanted, 1e-5 * fabs(wanted));
  }
}

static void busy_row(cleat_tape *tape) { check_crowded_rows(tape, 301); }
static void crowded_row(cleat_tape *tape) { check_crowded_rows(tape, 100003); }

enum { PLANE_SIDE = 47, TAPS = 3 };

/* The image term(i) under the filter term(i), with a border of zeros. A `direction` of -1 turns the filter round. */
static double filtered(int i, int direction) {
  double sum = 0;
  for (int tap = 0; tap < TAPS * TAPS; tap++) {
    const int row = i / PLANE_SIDE + direction * (tap / TAPS - 1);
    const int column = i % PLANE_SIDE + direction * (tap % TAPS - 1);
    if (row >= 0 && row < PLANE_SIDE && column >= 0 && column < PLANE_SIDE)
      sum += term(tap) * term(row * PLANE_SIDE + column);
  }
  return sum;
}

static double filtered_forward(int i) { return filtered(i, 1); }
static double filtered_backward(int i) { return filtered(i, -1); }

static void wide_plane(cleat_tape *tape) {
  const shape s = SHAPE(1, 1, PLANE_SIDE, PLANE_SIDE);
  cleat_conv2d_options options;
  cleat_conv2d_options_init(&options);
  options.padding[0] = options.padding[1] = 1;
  cleat_tensor *x = cleat_watch(tape, tensor_of(tape, s, term));
  cleat_tensor *dy = tensor_of(tape, s, term);
  cleat_tensor *y = cleat_conv2d(tape, x, tensor_of(tape, SHAPE(1, 1, TAPS, TAPS), term), NULL, &options);
  if (!cleat_backward_from(tape, &y, &dy, 1)) return;
  expect_each("an output", y, filtered_forward, 0);
  expect_each("a gradient", gradient_of(x), filtered_backward, 0);
}

const host_case divided_cases[] = {{"busy_row", busy_row, false},          {"wide_plane", wide_plane, false},
                                   {"large_product", large_product, true}, {"deep_product", deep_product, true},
                                   {"long_sequence", long_sequence, true}, {"large_batchnorm", large_batchnorm, true},
                                   {"crowded_row", crowded_row, true},     {0}};
