#include "ops/recurrence.h"
#include "support/op_harness.h"

SUITE(lstm);

enum { W_IH, W_HH, BIAS, W_PEEP, H0, C0, OPERANDS_A_DIRECTION, MOST_UNITS = 193 };

/* All that an LSTM gives, side by side: y, then each direction's hn and cn. */
static cleat_tensor *apply_lstm(cleat_tape *tape, cleat_tensor **in, const void *options) {
  cleat_lstm_weights weights[2];
  cleat_lstm_state states[2];
  for (int d = 0; d < 2; d++) {
    cleat_tensor **own = in + 1 + d * OPERANDS_A_DIRECTION;
    weights[d] = (cleat_lstm_weights){own[W_IH], own[W_HH], own[BIAS], own[W_PEEP]};
    states[d] = (cleat_lstm_state){own[H0], own[C0]};
  }
  cleat_tensor *y = cleat_lstm(tape, in[0], weights, states, options);
  y = cleat_reshape(tape, y, 2, (int[]){cleat_dim(y, 0), cleat_dim(y, 1) * cleat_dim(y, 2)});
  return cleat_concatenate(tape, (cleat_tensor *[]){y, states[0].h, states[0].c, states[1].h, states[1].c},
                           1 + 2 * count_directions(((const cleat_lstm_options *)options)->direction), 1);
}

static void step_reference(const host_array *own, const double *x, double *h, double *c, const cleat_lstm_options *o) {
  const int inputs = own[W_IH].shape.dims[1];
  const int units = own[W_HH].shape.dims[1];
  double z[LSTM_GATES][MOST_UNITS];
  for (int row = 0; row < LSTM_GATES * units; row++) {
    double sum = own[BIAS].values[row];
    for (int k = 0; k < inputs; k++) sum += own[W_IH].values[row * inputs + k] * x[k];
    for (int k = 0; k < units; k++) sum += own[W_HH].values[row * units + k] * h[k];
    z[row / units][row % units] = sum;
  }
  for (int j = 0; j < units; j++) {
    double peep[CELL_VECTORS] = {0};
    for (int k = 0; o->peepholes && k < CELL_VECTORS; k++) peep[k] = own[W_PEEP].values[k * units + j];
    c[j] = activation_reference(z[1][j] + peep[1] * c[j], CLEAT_SIGMOID) * c[j] +
           activation_reference(z[0][j] + peep[0] * c[j], CLEAT_SIGMOID) * tanh(z[2][j]);
    h[j] = activation_reference(z[3][j] + peep[2] * c[j], CLEAT_SIGMOID) *
           (o->cell_activation == CLEAT_CELL_TANH ? tanh(c[j]) : c[j]);
  }
}

static void lstm_reference(const host_array *in, host_array out, const void *settings) {
  const cleat_lstm_options *o = settings;
  const int frames = in[0].shape.dims[1];
  const int inputs = in[0].shape.dims[2];
  const int units = in[1 + W_HH].shape.dims[1];
  const int directions = count_directions(o->direction);
  for (int b = 0; b < in[0].shape.dims[0]; b++)
    for (int d = 0; d < directions; d++) {
      const host_array *own = in + 1 + d * OPERANDS_A_DIRECTION;
      double *y = out.values + b * out.shape.dims[1];
      double *h = y + (frames * directions + 2 * d) * units;
      double *c = h + units;
      for (int j = 0; j < units; j++) {
        h[j] = own[H0].values ? own[H0].values[(b * units + j) % own[H0].count] : 0;
        c[j] = own[C0].values ? own[C0].values[(b * units + j) % own[C0].count] : 0;
      }
      const int length = in[0].lengths ? in[0].lengths[b] : frames;
      for (int step = 0; step < length; step++) {
        const int t = d == 1 || o->direction == CLEAT_REVERSE ? length - 1 - step : step;
        step_reference(own, in[0].values + (b * frames + t) * inputs, h, c, o);
        memcpy(y + (t * directions + d) * units, h, (size_t)units * sizeof *h);
      }
    }
}

/* `state_rows` is 0 for no initial state. */
static void check_lstm(operand x, int units, cleat_direction direction, bool peepholes, int state_rows) {
  cleat_lstm_options options;
  cleat_lstm_options_init(&options);
  options.direction = direction;
  options.peepholes = peepholes;
  options.cell_activation = peepholes ? CLEAT_CELL_IDENTITY : CLEAT_CELL_TANH;
  op_case test = {
      "lstm", apply_lstm, lstm_reference, &options, {x}, .multiplies = true, .algorithm_setting = "lstm.algorithm"};
  for (int d = 0; d < count_directions(direction); d++) {
    operand *own = test.operands + 1 + d * OPERANDS_A_DIRECTION;
    own[W_IH] = (operand){SHAPE(LSTM_GATES * units, last_dim(x.shape)), NORMAL, .spread = 0.5};
    own[W_HH] = (operand){SHAPE(LSTM_GATES * units, units), NORMAL, .spread = 0.2};
    own[BIAS] = (operand)FLOATS(LSTM_GATES * units);
    own[W_PEEP] = (operand){SHAPE(CELL_VECTORS, units), peepholes ? NORMAL : ABSENT, .spread = 0.5};
    own[H0] = own[C0] = (operand){SHAPE(state_rows, units), .contents = state_rows ? NORMAL : ABSENT};
  }
  check_op(test);
}

Test(lstm, directions_states_and_lengths) {
  const int32_t lengths[] = {5, 0, 2, 1, 4};
  check_lstm((operand)FLOATS(1, 1, 1), 1, CLEAT_FORWARD, false, 0);
  check_lstm((operand)FLOATS(27, 2, 3), 17, CLEAT_REVERSE, false, 1);
  check_lstm((operand)FLOATS(2, 3, 2), 67, CLEAT_FORWARD, true, 2);
  check_lstm((operand)RAGGED(1, lengths, 5, 5, 3), 7, CLEAT_BOTH, false, 0);
  check_lstm((operand)RAGGED(1, lengths, 5, 5, 3), 5, CLEAT_BOTH, true, 5);
}

static int count_launches(cleat_context *ctx, int frames, int units) {
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tape_set_mode(tape, CLEAT_INFERENCE);
  const cleat_lstm_weights weights = {floats(ctx, SHAPE(LSTM_GATES * units, 1), NULL),
                                      floats(ctx, SHAPE(LSTM_GATES * units, units), NULL), NULL, NULL};
  cleat_tensor *x = floats(ctx, SHAPE(1, frames, 1), NULL);
  cleat_lstm(tape, x, &weights, NULL, NULL);
  const uint64_t before = cleat_count(ctx, CLEAT_LAUNCHES);
  cr_assert(cleat_lstm(tape, x, &weights, NULL, NULL), "%s", cleat_error(ctx));
  return (int)(cleat_count(ctx, CLEAT_LAUNCHES) - before);
}

Test(lstm, either_side_of_the_resident_limits) {
  cleat_context *ctx = test_context(GPU_PRESET);
  cr_assert_eq(count_launches(ctx, 256, 192), count_launches(ctx, 1, 192));
  cr_assert_eq(count_launches(ctx, 257, 192), count_launches(ctx, 1, 192) + 1);
  cr_assert_eq(count_launches(ctx, 9, 193), count_launches(ctx, 1, 193) + 8);
  check_lstm((operand)RAGGED(1, ((int32_t[]){1, 2}), 2, 2, 1), MOST_UNITS, CLEAT_FORWARD, false, 0);
  check_lstm((operand)RAGGED(1, ((int32_t[]){259, 255}), 2, 259, 1), 2, CLEAT_BOTH, false, 1);
}

Test(lstm, weights_kept_in_registers) {
  cleat_context *ctx = test_context(GPU_PRESET);
  ctx->device.vendor = VENDOR_NVIDIA;
  ctx->device.kind = DEVICE_DISCRETE_GPU;
  ctx->device.cores = 40;
  check_lstm((operand)FLOATS(1, 3, 2), 9, CLEAT_FORWARD, false, 0);
  check_lstm((operand)FLOATS(1, 3, 2), 100, CLEAT_FORWARD, false, 0);
}

Test(lstm, a_group_smaller_than_the_units_gives_way_to_tiles) {
  cleat_context *ctx = test_context(GPU_PRESET);
  ctx->preset.geometries[FAMILY_RECURRENCE].group = 32;
  cr_assert_eq(count_launches(ctx, 9, 32), count_launches(ctx, 1, 32));
  cr_assert_eq(count_launches(ctx, 9, 33), count_launches(ctx, 1, 33) + 8);
}

Test(lstm, a_miscompiled_algorithm_is_replaced) {
  cleat_context *ctx = test_context(CPU_PRESET);
  const kernel_id without_tanh = kernel_variant("recurrence_sweep", "sweep_forward", CELL_DEFINES, false, false, false);
  cr_assert(kernel_build(ctx, &without_tanh));
  ctx->programs.items[0].id = kernel_variant("recurrence_sweep", "sweep_forward", CELL_DEFINES, false, false, true);
  const cleat_lstm_weights weights = {floats(ctx, SHAPE(LSTM_GATES, 1), (float[]){9, 9, 9, 9}),
                                      floats(ctx, SHAPE(LSTM_GATES, 1), NULL), NULL, NULL};
  EXPECT_VALUES(cleat_lstm(cleat_tape_create(ctx), floats(ctx, SHAPE(1, 1, 1), (float[]){9}), &weights, NULL, NULL),
                1e-6, tanh(1));
  cr_assert(strstr(cleat_warnings(ctx), "the sweep LSTM is wrong on") &&
            ends_with(cleat_warnings(ctx), "the stepwise one takes over"));
}

Test(lstm, no_frames_and_no_sequences) {
  check_lstm((operand)FLOATS(2, 0, 3), 4, CLEAT_BOTH, false, 1);
  check_lstm((operand)FLOATS(0, 2, 3), 4, CLEAT_FORWARD, false, 1);
}

Test(lstm, a_layer_takes_its_state_from_another) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_layer *layer = cleat_lstm_create(cleat_params_create(ctx), "lstm", 3, 5, NULL);
  cleat_tensor *x = cleat_watch(tape, random_tensor(ctx, SHAPE(2, 6, 3)));
  cleat_tensor *same = cleat_watch(tape, random_tensor(ctx, SHAPE(2, 6, 3)));
  write_scaled(overwriting(same), x, 1);
  cleat_lstm_state state = {0};
  cleat_lstm_apply(tape, layer, cleat_slice(tape, x, 1, 0, 4), &state);
  cleat_tensor *in_parts = cleat_lstm_apply(tape, layer, cleat_slice(tape, x, 1, 4, 2), &state);
  cleat_tensor *at_once = cleat_slice(tape, cleat_apply(tape, layer, same), 1, 4, 2);
  cleat_backward(tape, cleat_sum(tape, cleat_add(tape, in_parts, at_once)));
  expect_alike(in_parts, at_once, 1e-6, "the output");
  expect_alike(cleat_gradient(x), cleat_gradient(same), 1e-6, "the gradient");
}
