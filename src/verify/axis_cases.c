/* The ops along axes, against the host or the ops that vectors cover; then the fused layers, against those. */
#include "verify/comparison.h"

#include <cleat/cleat.h>
#include <math.h>

/* A count and a list, as the ops take their axes and sizes. */
#define INTS(...) COUNT_OF(((int[]){__VA_ARGS__})), ((int[]){__VA_ARGS__})

enum { EXAMPLES = 2, ROWS = 3, COLUMNS = 19, AREA = ROWS * COLUMNS };

static double position(int i) { return i; }

static double rows_first(int i) {
  const int row = i / (EXAMPLES * COLUMNS);
  const int example = i / COLUMNS % EXAMPLES;
  return example * AREA + row * COLUMNS + i % COLUMNS;
}

static double last_of_row(int i) { return i * COLUMNS + COLUMNS - 1; }
static double middle_of_row(int i) { return i * COLUMNS + (COLUMNS - 1) / 2.0; }

static double last_of_column(int i) {
  const int example = i / COLUMNS;
  return (example + 1) * AREA - COLUMNS + i % COLUMNS;
}

static double sum_of_column(int i) { return ROWS * (last_of_column(i) - (ROWS - 1) / 2.0 * COLUMNS); }

static void axes(cleat_tape *tape) {
  cleat_tensor *x = tensor_of(tape, SHAPE(EXAMPLES, ROWS, COLUMNS), position);
  expect_each("a permuted element", cleat_permute(tape, x, INTS(1, 0, 2)), rows_first, 0);
  expect_each("a row's maximum", cleat_max_along(tape, x, INTS(2), false), last_of_row, 0);
  expect_each("a row's mean", cleat_mean_along(tape, x, INTS(2), false), middle_of_row, 1e-6);
  expect_each("a column's maximum", cleat_max_along(tape, x, INTS(1), false), last_of_column, 0);
  expect_each("a column's sum", cleat_sum_along(tape, x, INTS(1), false), sum_of_column, 0);
  expect_each("the last frame", cleat_frame(tape, x, -1), last_of_column, 0);
}

static double sinusoid(int i) {
  const int frame = i / COLUMNS;
  const int column = i % COLUMNS;
  const double angle = frame / pow(10000, (double)(column - column % 2) / COLUMNS);
  return column % 2 ? cos(angle) : sin(angle);
}

static void sinusoids(cleat_tape *tape) {
  expect_each("an element", cleat_sinusoids(tape, 5, COLUMNS), sinusoid, 1e-5);
}

static double around_zero(int i) { return 0.25 * (i - COLUMNS); }
static double normal_share(double x) { return 0.5 * erfc(-x / sqrt(2)); }
static double gelu_of(int i) { return around_zero(i) * normal_share(around_zero(i)); }

static double gelu_slope(int i) {
  const double x = around_zero(i);
  return normal_share(x) + x * exp(-x * x / 2) / sqrt(2 * M_PI);
}

static void gelu(cleat_tape *tape) {
  cleat_tensor *x = cleat_watch(tape, tensor_of(tape, SHAPE(2 * COLUMNS), around_zero));
  cleat_tensor *y = cleat_gelu(tape, x);
  if (!cleat_backward(tape, cleat_sum(tape, y))) return;
  expect_each("an output", y, gelu_of, 1e-6);
  expect_each("a gradient", gradient_of(x), gelu_slope, 1e-6);
}

static cleat_tensor *take_frame(cleat_tape *tape, cleat_tensor **operands, bool plainly) {
  if (!plainly) return cleat_frame(tape, operands[0], 1);
  return cleat_reshape(tape, cleat_slice(tape, operands[0], 1, 1, 1), INTS(EXAMPLES, COLUMNS));
}

static void frame(cleat_tape *tape) {
  compare(tape, (comparison){{SHAPE(EXAMPLES, ROWS, COLUMNS)}, .apply = take_frame});
}

static cleat_tensor *multiply(cleat_tape *tape, cleat_tensor **operands, bool plainly) {
  if (!plainly) return cleat_batched_matmul(tape, operands[0], false, operands[1], true);
  return cleat_dense(tape, operands[0], operands[1], NULL, CLEAT_IDENTITY);
}

static void batched_product(cleat_tape *tape) {
  compare(tape, (comparison){{SHAPE(EXAMPLES, 9, 5), SHAPE(COLUMNS, 5)}, .apply = multiply});
}

/* Over the last axis, with the default `eps`. */
static cleat_tensor *standardize(cleat_tape *tape, cleat_tensor *x) {
  cleat_tensor *eps = tape_keep(tape, tensor_from_host(tape->ctx, CLEAT_FLOAT32, SCALAR_SHAPE, &(float){1e-5F}));
  cleat_tensor *centred = cleat_broadcast_subtract(tape, x, cleat_mean_along(tape, x, INTS(-1), true));
  cleat_tensor *variance = cleat_mean_along(tape, cleat_multiply(tape, centred, centred), INTS(-1), true);
  cleat_tensor *deviation = cleat_sqrt(tape, cleat_broadcast_add(tape, variance, eps));
  return cleat_broadcast_divide(tape, centred, deviation);
}

static cleat_tensor *scale_and_shift(cleat_tape *tape, cleat_tensor *x, cleat_tensor *weight, cleat_tensor *bias) {
  return cleat_broadcast_add(tape, cleat_broadcast_multiply(tape, x, weight), bias);
}

static cleat_tensor *normalize_rows(cleat_tape *tape, cleat_tensor **operands, bool plainly) {
  if (!plainly) return cleat_layernorm(tape, operands[0], operands[1], operands[2], NULL);
  return scale_and_shift(tape, standardize(tape, operands[0]), operands[1], operands[2]);
}

static void layernorm(cleat_tape *tape) {
  compare(tape, (comparison){{SHAPE(EXAMPLES, ROWS, COLUMNS), SHAPE(COLUMNS), SHAPE(COLUMNS)},
                             (const int32_t[]){ROWS, 1},
                             1,
                             normalize_rows});
}

enum { GROUPS = 2, CHANNELS = 6 };

static cleat_tensor *normalize_groups(cleat_tape *tape, cleat_tensor **operands, bool plainly) {
  if (!plainly) return cleat_groupnorm(tape, operands[0], GROUPS, operands[1], operands[2], NULL);
  cleat_tensor *by_group = standardize(tape, cleat_reshape(tape, operands[0], INTS(EXAMPLES, GROUPS, -1)));
  cleat_tensor *images = cleat_reshape(tape, by_group, INTS(EXAMPLES, CHANNELS, ROWS, COLUMNS));
  cleat_tensor *weight = cleat_reshape(tape, operands[1], INTS(CHANNELS, 1, 1));
  cleat_tensor *bias = cleat_reshape(tape, operands[2], INTS(CHANNELS, 1, 1));
  return scale_and_shift(tape, images, weight, bias);
}

static void groupnorm(cleat_tape *tape) {
  compare(tape, (comparison){{SHAPE(EXAMPLES, CHANNELS, ROWS, COLUMNS), SHAPE(CHANNELS), SHAPE(CHANNELS)},
                             .apply = normalize_groups});
}

enum { FRAMES = 19, HEADS = 2, FEATURES = 3 };

/* Queries, keys or values, as [B, heads, T, features]. */
static cleat_tensor *by_head(cleat_tape *tape, cleat_tensor *projections, int part) {
  cleat_tensor *own = cleat_slice(tape, projections, 2, part * HEADS * FEATURES, HEADS * FEATURES);
  return cleat_permute(tape, cleat_reshape(tape, own, INTS(EXAMPLES, FRAMES, HEADS, FEATURES)), INTS(0, 2, 1, 3));
}

static double hide_the_future(int i) { return i % FRAMES > i / FRAMES ? -1e4 : 0; }

static cleat_tensor *attend(cleat_tape *tape, cleat_tensor **operands, bool plainly) {
  cleat_attention_options options;
  cleat_attention_options_init(&options);
  options.heads = HEADS;
  options.causal = true;
  if (!plainly) return cleat_attention(tape, operands[0], &options);
  cleat_tensor *queries = cleat_scale(tape, by_head(tape, operands[0], 0), 1 / sqrt(FEATURES));
  cleat_tensor *scores = cleat_batched_matmul(tape, queries, false, by_head(tape, operands[0], 1), true);
  cleat_tensor *masked = cleat_broadcast_add(tape, scores, tensor_of(tape, SHAPE(FRAMES, FRAMES), hide_the_future));
  cleat_tensor *shares = cleat_softmax(tape, masked);
  cleat_tensor *mixed = cleat_batched_matmul(tape, shares, false, by_head(tape, operands[0], 2), false);
  return cleat_reshape(tape, cleat_permute(tape, mixed, INTS(0, 2, 1, 3)), INTS(EXAMPLES, FRAMES, -1));
}

static void attention(cleat_tape *tape) {
  compare(tape, (comparison){{SHAPE(EXAMPLES, FRAMES, 3 * HEADS * FEATURES)}, .apply = attend});
}

/* Pooling undoes upsampling. */
static cleat_tensor *resample(cleat_tape *tape, cleat_tensor **operands, bool plainly) {
  return plainly ? operands[0] : cleat_avgpool(tape, cleat_upsample(tape, operands[0], 2, 2), NULL);
}

static void resampling(cleat_tape *tape) {
  compare(tape, (comparison){{SHAPE(EXAMPLES, 2, ROWS, COLUMNS)}, (const int32_t[]){COLUMNS, 4}, 3, resample});
}

const host_case axis_cases[] = {{"axes", axes, false},
                                {"sinusoids", sinusoids, false},
                                {"gelu", gelu, false},
                                {"frame", frame, false},
                                {"batched_product", batched_product, false},
                                {"layernorm", layernorm, false},
                                {"groupnorm", groupnorm, false},
                                {"attention", attention, false},
                                {"resampling", resampling, false},
                                {0}};
