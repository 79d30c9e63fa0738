/* Algorithms that the defaults pass over at the vectors' sizes. Each is compared with a plainer way. */
#include "ops/batchnorm.h"
#include "ops/lengths.h"
#include "ops/lstm.h"
#include "tensor/initialize.h"
#include "verify/cases.h"

#include <cleat/cleat.h>
#include <math.h>

enum { MOST_OPERANDS = 5 };

typedef struct {
  shape operands[MOST_OPERANDS]; /* one of rank 0 is absent */
  const int32_t *lengths;        /* of the first */
  int length_axis;
  /* It may change the preset, which is put back afterwards. */
  cleat_tensor *(*apply)(cleat_tape *tape, cleat_tensor **operands, bool plainly);
} comparison;

static void expect_same(const char *what, const cleat_tensor *got, const cleat_tensor *wanted) {
  float *found = tensor_download(got);
  float *expected = found ? tensor_download(wanted) : NULL;
  double largest = 0;
  for (int i = 0; expected && i < got->count; i++) largest = fmax(largest, fabsf(expected[i]));
  for (int i = 0; expected && i < got->count; i++)
    expect_near(&got->ctx->error, what, found[i], expected[i], 2e-5 * largest);
  free(found);
  free(expected);
}

/* The result is its own gradient, which is therefore zero in the padding. */
static cleat_tensor *run_both_passes(cleat_tape *tape, const comparison *c, cleat_tensor **watched, bool plainly) {
  cleat_context *ctx = tape->ctx;
  const preset settings = ctx->preset;
  cleat_tensor *operands[MOST_OPERANDS] = {0};
  for (int i = 0; i < MOST_OPERANDS; i++) operands[i] = watched[i];
  const cleat_tensor *lengths =
      tape_keep(tape, tensor_from_host(ctx, CLEAT_INT32, SHAPE(c->operands[0].dims[0]), c->lengths));
  operands[0] = cleat_with_lengths(tape, watched[0], lengths, c->length_axis);
  cleat_tensor *y = operands[0] ? zero_padding(tape, c->apply(tape, operands, plainly)) : NULL;
  cleat_backward_from(tape, &y, &y, 1);
  ctx->preset = settings;
  return y;
}

static void compare(cleat_tape *tape, comparison c) {
  cleat_tape *plain_tape = cleat_tape_create(tape->ctx);
  cleat_tensor *tried[MOST_OPERANDS] = {0};
  cleat_tensor *plain[MOST_OPERANDS] = {0};
  for (int i = 0; i < MOST_OPERANDS && c.operands[i].rank > 0; i++) {
    cleat_tensor *values = tape_tensor(tape, c.operands[i]);
    if (values) initialize_within(values, 0.5);
    tried[i] = cleat_watch(tape, values);
    plain[i] = cleat_watch(plain_tape, values);
  }
  if (tape_ready(tape)) {
    const cleat_tensor *got = run_both_passes(tape, &c, tried, false);
    const cleat_tensor *wanted = run_both_passes(plain_tape, &c, plain, true);
    expect_same("an output", got, wanted);
  }
  for (int i = 0; i < MOST_OPERANDS && tried[i]; i++)
    expect_same("a gradient", gradient_of(tried[i]), gradient_of(plain[i]));
  cleat_tape_destroy(plain_tape);
}

static cleat_tensor *recur(cleat_tape *tape, cleat_tensor **operands, lstm_choice algorithm) {
  const cleat_lstm_weights weights[] = {{operands[1], operands[2], NULL, NULL}, {operands[3], operands[4], NULL, NULL}};
  cleat_lstm_options options;
  cleat_lstm_options_init(&options);
  options.direction = CLEAT_BOTH;
  tape->ctx->preset.lstm_algorithm = (int)algorithm;
  return cleat_lstm(tape, operands[0], weights, NULL, &options);
}

static cleat_tensor *recur_in_tiles(cleat_tape *tape, cleat_tensor **operands, bool plainly) {
  return recur(tape, operands, plainly ? LSTM_STEPWISE : LSTM_TILED);
}

static cleat_tensor *recur_in_fours(cleat_tape *tape, cleat_tensor **operands, bool plainly) {
  tape->ctx->preset.resident_sequences = 4;
  return recur(tape, operands, plainly ? LSTM_STEPWISE : LSTM_AUTO);
}

static void compare_lstms(cleat_tape *tape, int units, cleat_tensor *(*apply)(cleat_tape *, cleat_tensor **, bool)) {
  const shape w_ih = SHAPE(GATES * units, 3);
  const shape w_hh = SHAPE(GATES * units, units);
  compare(tape, (comparison){{SHAPE(5, 3, 3), w_ih, w_hh, w_ih, w_hh}, (const int32_t[]){3, 0, 2, 3, 1}, 1, apply});
}

static void tiled_lstm(cleat_tape *tape) { compare_lstms(tape, 20, recur_in_tiles); }
static void shared_lstm_group(cleat_tape *tape) { compare_lstms(tape, 13, recur_in_fours); }

/* More terms than a work-item keeps in registers. */
static void streamed_lstm(cleat_tape *tape) { compare_lstms(tape, 131, recur_in_fours); }

static cleat_tensor *convolve(cleat_tape *tape, cleat_tensor **operands, bool plainly) {
  cleat_conv2d_options options;
  cleat_conv2d_options_init(&options);
  options.padding[0] = options.padding[1] = 1;
  tape->ctx->preset.conv_algorithm = plainly ? CONV_UNFOLDED : CONV_AUTO;
  return cleat_conv2d(tape, operands[0], operands[1], operands[2], &options);
}

static void deep_filters(cleat_tape *tape) {
  compare(tape, (comparison){{SHAPE(2, 5, 3, 19), SHAPE(7, 5, 3, 3), SHAPE(7)}, (const int32_t[]){19, 8}, 3, convolve});
}

/* Enough positions for a GPU's wide tiles, and for a divided weight gradient. */
static void large_convolution(cleat_tape *tape) {
  compare(tape,
          (comparison){
              {SHAPE(3, 15, 33, 401), SHAPE(31, 15, 3, 3), SHAPE(31)}, (const int32_t[]){401, 0, 250}, 3, convolve});
}

static cleat_tensor *normalize_and_pool(cleat_tape *tape, cleat_tensor **operands, bool plainly) {
  cleat_batchnorm_options options;
  cleat_batchnorm_options_init(&options);
  options.activation = CLEAT_RELU;
  cleat_maxpool_options pooling;
  cleat_maxpool_options_init(&pooling);
  const batchnorm_tensors tensors = {.weight = operands[1], .bias = operands[2]};
  if (!plainly && batchnorm_can_pool(operands[0], &options, maxpool_window(&pooling)))
    return batchnorm_pooled(tape, operands[0], tensors, &options, maxpool_window(&pooling));
  return cleat_maxpool(tape, batchnorm(tape, operands[0], tensors, &options), &pooling);
}

static void pooled_batchnorm(cleat_tape *tape) {
  for (int width = 18; width <= 19; width++)
    compare(tape, (comparison){
                      {SHAPE(2, 3, 5, width), SHAPE(3), SHAPE(3)}, (const int32_t[]){width, 7}, 3, normalize_and_pool});
}

const host_case algorithm_cases[] = {{"tiled_lstm", tiled_lstm, false},
                                     {"shared_lstm_group", shared_lstm_group, false},
                                     {"deep_filters", deep_filters, false},
                                     {"pooled_batchnorm", pooled_batchnorm, false},
                                     {"streamed_lstm", streamed_lstm, true},
                                     {"large_convolution", large_convolution, true},
                                     {0}};
