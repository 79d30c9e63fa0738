/* Algorithms that the defaults pass over at the vectors' sizes. Each is compared with a plainer way. */
#include "ops/batchnorm.h"
#include "ops/recurrence.h"
#include "verify/comparison.h"

#include <cleat/cleat.h>

static cleat_tensor *recur(cleat_tape *tape, cleat_tensor **operands, recurrence_choice algorithm) {
  const cleat_lstm_weights weights[] = {{operands[1], operands[2], NULL, NULL}, {operands[3], operands[4], NULL, NULL}};
  cleat_lstm_options options;
  cleat_lstm_options_init(&options);
  options.direction = CLEAT_BOTH;
  tape->ctx->preset.recurrence_algorithm = (int)algorithm;
  return cleat_lstm(tape, operands[0], weights, NULL, &options);
}

static cleat_tensor *recur_in_tiles(cleat_tape *tape, cleat_tensor **operands, bool plainly) {
  return recur(tape, operands, plainly ? RECURRENCE_STEPWISE : RECURRENCE_TILED);
}

static cleat_tensor *recur_in_fours(cleat_tape *tape, cleat_tensor **operands, bool plainly) {
  tape->ctx->preset.resident_sequences = 4;
  return recur(tape, operands, plainly ? RECURRENCE_STEPWISE : RECURRENCE_AUTO);
}

static void compare_lstms(cleat_tape *tape, int units, cleat_tensor *(*apply)(cleat_tape *, cleat_tensor **, bool)) {
  const shape w_ih = SHAPE(LSTM_GATES * units, 3);
  const shape w_hh = SHAPE(LSTM_GATES * units, units);
  compare(tape, (comparison){{SHAPE(5, 3, 3), w_ih, w_hh, w_ih, w_hh}, (const int32_t[]){3, 0, 2, 3, 1}, 1, apply});
}

static void tiled_lstm(cleat_tape *tape) { compare_lstms(tape, 20, recur_in_tiles); }
static void shared_lstm_group(cleat_tape *tape) { compare_lstms(tape, 13, recur_in_fours); }

/* More terms than a work-item keeps in registers. */
static void streamed_lstm(cleat_tape *tape) { compare_lstms(tape, 131, recur_in_fours); }

static cleat_tensor *run_gru(cleat_tape *tape, cleat_tensor **operands, recurrence_choice algorithm) {
  const cleat_gru_weights weights[] = {{operands[1], operands[2], NULL, operands[3]},
                                       {operands[4], operands[5], NULL, operands[6]}};
  cleat_gru_options options;
  cleat_gru_options_init(&options);
  options.direction = CLEAT_BOTH;
  tape->ctx->preset.recurrence_algorithm = (int)algorithm;
  return cleat_gru(tape, operands[0], weights, NULL, &options);
}

static cleat_tensor *run_usual_gru(cleat_tape *tape, cleat_tensor **operands, bool plainly) {
  return run_gru(tape, operands, plainly ? RECURRENCE_STEPWISE : RECURRENCE_AUTO);
}

static cleat_tensor *run_tiled_gru(cleat_tape *tape, cleat_tensor **operands, bool plainly) {
  return run_gru(tape, operands, plainly ? RECURRENCE_STEPWISE : RECURRENCE_TILED);
}

static void compare_grus(cleat_tape *tape, int units, cleat_tensor *(*apply)(cleat_tape *, cleat_tensor **, bool)) {
  const shape w_ih = SHAPE(GRU_GATES * units, 3);
  const shape w_hh = SHAPE(GRU_GATES * units, units);
  const shape b_hh = SHAPE(GRU_GATES * units);
  compare(tape,
          (comparison){{SHAPE(3, 3, 3), w_ih, w_hh, b_hh, w_ih, w_hh, b_hh}, (const int32_t[]){3, 0, 2}, 1, apply});
}

static void gru(cleat_tape *tape) { compare_grus(tape, 13, run_usual_gru); }
static void tiled_gru(cleat_tape *tape) { compare_grus(tape, 20, run_tiled_gru); }

static cleat_tensor *convolve_by(cleat_tape *tape, cleat_tensor **operands, conv_choice algorithm, int stride) {
  cleat_conv2d_options options;
  cleat_conv2d_options_init(&options);
  options.stride[0] = options.stride[1] = stride;
  options.padding[0] = options.padding[1] = 1;
  options.groups = operands[0]->shape.dims[1] / operands[1]->shape.dims[1];
  tape->ctx->preset.conv_algorithm = (int)algorithm;
  return cleat_conv2d(tape, operands[0], operands[1], operands[2], &options);
}

static cleat_tensor *convolve(cleat_tape *tape, cleat_tensor **operands, bool plainly) {
  return convolve_by(tape, operands, plainly ? CONV_UNFOLDED : CONV_AUTO, 1);
}

static cleat_tensor *convolve_by_winograd(cleat_tape *tape, cleat_tensor **operands, bool plainly) {
  return convolve_by(tape, operands, plainly ? CONV_UNFOLDED : CONV_WINOGRAD, 1);
}

static void winograd(cleat_tape *tape) {
  const int32_t lengths[] = {19, 8};
  compare(tape, (comparison){{SHAPE(2, 5, 3, 19), SHAPE(7, 5, 3, 3), SHAPE(7)}, lengths, 3, convolve_by_winograd});
}

static cleat_tensor *convolve_by_phases(cleat_tape *tape, cleat_tensor **operands, bool plainly) {
  return convolve_by(tape, operands, plainly ? CONV_UNFOLDED : CONV_PHASES, 2);
}

static void phases(cleat_tape *tape) {
  const int32_t lengths[] = {37, 8};
  compare(tape, (comparison){{SHAPE(2, 4, 3, 37), SHAPE(6, 2, 3, 3), SHAPE(6)}, lengths, 3, convolve_by_phases});
}

static void deep_filters(cleat_tape *tape) {
  compare(tape, (comparison){{SHAPE(2, 5, 3, 19), SHAPE(7, 5, 3, 3), SHAPE(7)}, (const int32_t[]){19, 8}, 3, convolve});
}

static void depthwise_filters(cleat_tape *tape) {
  compare(tape, (comparison){{SHAPE(2, 3, 3, 19), SHAPE(6, 1, 3, 3), SHAPE(6)}, (const int32_t[]){19, 8}, 3, convolve});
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
                                     {"gru", gru, false},
                                     {"tiled_gru", tiled_gru, false},
                                     {"depthwise_filters", depthwise_filters, false},
                                     {"deep_filters", deep_filters, false},
                                     {"winograd", winograd, false},
                                     {"phases", phases, false},
                                     {"pooled_batchnorm", pooled_batchnorm, false},
                                     {"streamed_lstm", streamed_lstm, true},
                                     {"large_convolution", large_convolution, true},
                                     {0}};
