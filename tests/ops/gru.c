#include "ops/recurrence.h"
#include "support/op_harness.h"

SUITE(gru);

enum { W_IH, W_HH, B_IH, B_HH, H0, OPERANDS_A_DIRECTION, MOST_UNITS = 193 };

/* All that a GRU gives, side by side: y, then each direction's last state. */
static cleat_tensor *apply_gru(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  const cleat_gru_options *options = settings;
  cleat_gru_weights weights[2];
  cleat_tensor *states[2];
  for (int d = 0; d < 2; d++) {
    cleat_tensor **own = in + 1 + d * OPERANDS_A_DIRECTION;
    weights[d] = (cleat_gru_weights){own[W_IH], own[W_HH], own[B_IH], own[B_HH]};
    states[d] = own[H0];
  }
  cleat_tensor *y = cleat_gru(tape, in[0], weights, states, options);
  y = cleat_reshape(tape, y, 2, (int[]){cleat_dim(y, 0), cleat_dim(y, 1) * cleat_dim(y, 2)});
  return cleat_concatenate(tape, (cleat_tensor *[]){y, states[0], states[1]}, 1 + count_directions(options->direction),
                           1);
}

static double affine(host_array weight, host_array bias, int row, const double *x) {
  const int length = weight.shape.dims[1];
  double sum = bias.values ? bias.values[row] : 0;
  for (int k = 0; k < length; k++) sum += weight.values[row * length + k] * x[k];
  return sum;
}

static void step_reference(const host_array *own, const double *x, double *h) {
  const int units = own[W_HH].shape.dims[1];
  double next[MOST_UNITS];
  for (int j = 0; j < units; j++) {
    double of_x[GRU_GATES];
    double of_h[GRU_GATES];
    for (int gate = 0; gate < GRU_GATES; gate++) {
      of_x[gate] = affine(own[W_IH], own[B_IH], gate * units + j, x);
      of_h[gate] = affine(own[W_HH], own[B_HH], gate * units + j, h);
    }
    const double reset = activation_reference(of_x[0] + of_h[0], CLEAT_SIGMOID);
    const double update = activation_reference(of_x[1] + of_h[1], CLEAT_SIGMOID);
    next[j] = (1 - update) * tanh(of_x[2] + reset * of_h[2]) + update * h[j];
  }
  memcpy(h, next, (size_t)units * sizeof *h);
}

static void gru_reference(const host_array *in, host_array out, const void *settings) {
  const cleat_gru_options *o = settings;
  const int frames = in[0].shape.dims[1];
  const int units = in[1 + W_HH].shape.dims[1];
  const int directions = count_directions(o->direction);
  for (int b = 0; b < in[0].shape.dims[0]; b++)
    for (int d = 0; d < directions; d++) {
      const host_array *own = in + 1 + d * OPERANDS_A_DIRECTION;
      double *y = out.values + b * out.shape.dims[1];
      double *h = y + (frames * directions + d) * units;
      for (int j = 0; own[H0].values && j < units; j++) h[j] = own[H0].values[(b * units + j) % own[H0].count];
      const int length = in[0].lengths ? in[0].lengths[b] : frames;
      for (int step = 0; step < length; step++) {
        const int t = d == 1 || o->direction == CLEAT_REVERSE ? length - 1 - step : step;
        step_reference(own, in[0].values + (b * frames + t) * last_dim(in[0].shape), h);
        memcpy(y + (t * directions + d) * units, h, (size_t)units * sizeof *h);
      }
    }
}

/* `state_rows` is 0 for no initial state. */
static void check_gru(operand x, int units, cleat_direction direction, int state_rows) {
  cleat_gru_options options;
  cleat_gru_options_init(&options);
  options.direction = direction;
  op_case test = {"gru", apply_gru, gru_reference, &options, {x}, .algorithm_setting = "lstm.algorithm"};
  for (int d = 0; d < count_directions(direction); d++) {
    operand *own = test.operands + 1 + d * OPERANDS_A_DIRECTION;
    own[W_IH] = (operand){SHAPE(GRU_GATES * units, last_dim(x.shape)), NORMAL, .spread = 0.5};
    own[W_HH] = (operand){SHAPE(GRU_GATES * units, units), NORMAL, .spread = 0.2};
    own[B_IH] = own[B_HH] = (operand)FLOATS(GRU_GATES * units);
    own[H0] = (operand){SHAPE(state_rows, units), .contents = state_rows ? NORMAL : ABSENT};
  }
  check_op(test);
}

Test(gru, directions_states_and_lengths) {
  const int32_t lengths[] = {5, 0, 2, 1, 4};
  check_gru((operand)FLOATS(1, 1, 1), 1, CLEAT_FORWARD, 0);
  check_gru((operand)FLOATS(27, 2, 3), 17, CLEAT_REVERSE, 1);
  check_gru((operand)RAGGED(1, lengths, 5, 5, 3), 7, CLEAT_BOTH, 5);
  check_gru((operand)FLOATS(2, 3, 1), MOST_UNITS, CLEAT_FORWARD, 2);
  check_gru((operand)FLOATS(2, 0, 3), 4, CLEAT_BOTH, 1);
}

Test(gru, a_detached_state_carries_a_stack_across_resets) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_gru_options options;
  cleat_gru_options_init(&options);
  options.layers = 2;
  cleat_layer *layer = cleat_gru_create(cleat_params_create(ctx), "gru", 3, 5, &options);
  cleat_tensor *x = random_tensor(ctx, SHAPE(2, 6, 3));
  cleat_tape *whole = cleat_tape_create(ctx);
  cleat_tensor *at_once = cleat_apply(whole, layer, x);

  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *kept[2] = {0};
  for (int first = 0; first < 6; first += 2) {
    cleat_tensor *states[2] = {kept[0], kept[1]};
    cleat_tensor *y = cleat_gru_apply(tape, layer, cleat_slice(tape, x, 1, first, 2), states);
    cr_assert(cleat_backward(tape, cleat_sum(tape, y)), "%s", cleat_error(ctx));
    expect_alike(y, cleat_slice(whole, at_once, 1, first, 2), 1e-6, "a stretch");
    for (int i = 0; i < 2; i++) {
      cleat_tensor_destroy(kept[i]);
      kept[i] = cleat_detach(states[i]);
    }
    cleat_tape_reset(tape);
  }
  cr_assert_not(wants_gradient(kept[0]));
}
