#include "ops/elementwise.h"
#include "support/op_harness.h"

SUITE(elementwise);

static cleat_tensor *apply_activation(cleat_tape *tape, cleat_tensor **in, const void *activation) {
  return activate(tape, in[0], *(const cleat_activation *)activation);
}

static void activation_everywhere(const host_array *in, host_array out, const void *activation) {
  for (int i = 0; i < out.count; i++)
    out.values[i] = activation_reference(in[0].values[i], *(const cleat_activation *)activation);
}

Test(elementwise, activations) {
  for (cleat_activation activation = CLEAT_RELU; activation <= CLEAT_TANH; activation++)
    for (int i = 0; i < 4; i++)
      check_op((op_case){activation_names[activation],
                         apply_activation,
                         activation_everywhere,
                         &activation,
                         {{SHAPE((int[]){0, 1, 67, 40009}[i]), NORMAL, .spread = 3}},
                         .tolerance = 2e-6});
}

Test(elementwise, activations_saturate_and_keep_nan) {
  for (configuration which = CPU_PRESET; which <= GPU_PRESET; which++) {
    cleat_context *ctx = test_context(which);
    cleat_tape *tape = cleat_tape_create(ctx);
    cleat_tensor *x = floats(ctx, SHAPE(7), (float[]){100, -100, 1e4F, -1e4F, INFINITY, -INFINITY, NAN});
    EXPECT_VALUES(cleat_tanh(tape, x), 0, 1, -1, 1, -1, 1, -1, NAN);
    EXPECT_VALUES(cleat_sigmoid(tape, x), 1e-30, 1, 0, 1, 0, 1, 0, NAN);
    EXPECT_VALUES(cleat_relu(tape, x), 0, 100, 0, 1e4, 0, INFINITY, 0, NAN);
    EXPECT_VALUES(cleat_tanh(tape, floats(ctx, SHAPE(1), (float[]){1e-6F})), 1e-6, 1e-6);
  }
}

/* (a + b) * b * 0.5, which also gives b two consumers */
static cleat_tensor *apply_arithmetic(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  (void)settings;
  return cleat_scale(tape, cleat_multiply(tape, cleat_add(tape, in[1], in[0]), in[1]), 0.5);
}

static void arithmetic_reference(const host_array *in, host_array out, const void *settings) {
  (void)settings;
  for (int i = 0; i < out.count; i++) {
    const double b = in[1].values[i % in[1].count];
    out.values[i] = (in[0].values[i] + b) * b * 0.5;
  }
}

Test(elementwise, arithmetic_and_repetition) {
  const operand pairs[][2] = {{FLOATS(3, 67), FLOATS(3, 67)},
                              {FLOATS(5, 3, 17), FLOATS(3, 17)},
                              {FLOATS(33), {SCALAR_SHAPE, .contents = NORMAL}},
                              {FLOATS(0, 3), FLOATS(3)},
                              {RAGGED(1, ((int32_t[]){1, 3}), 2, 3, 5), FLOATS(5)}};
  for (int i = 0; i < COUNT_OF(pairs); i++)
    check_op((op_case){"arithmetic", apply_arithmetic, arithmetic_reference, .operands = {pairs[i][0], pairs[i][1]}});
  cleat_context *ctx = test_context(CPU_PRESET);
  cr_assert_null(cleat_add(cleat_tape_create(ctx), floats(ctx, SHAPE(2, 3), NULL), floats(ctx, SHAPE(2), NULL)));
  expect_error(ctx, "the shapes [2, 3] and [2] do not match");
}

static cleat_tensor *apply_softmax(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  (void)settings;
  return cleat_softmax(tape, in[0]);
}

static void softmax_reference(const host_array *in, host_array out, const void *settings) {
  (void)settings;
  const int length = last_dim(out.shape);
  for (int i = 0; i < out.count; i++)
    out.values[i] = exp(in[0].values[i] - log_sum_exp(in[0].values + (i - i % length), length));
}

Test(elementwise, softmax) {
  const operand inputs[] = {
      FLOATS(1, 1), FLOATS(0, 4), FLOATS(2, 3, 10), FLOATS(2, 300), {SHAPE(5, 17), NORMAL, .centre = 200}};
  for (int i = 0; i < COUNT_OF(inputs); i++)
    check_op((op_case){"softmax", apply_softmax, softmax_reference, .operands = {inputs[i]}});
}

Test(elementwise, dropout_is_seeded_unbiased_and_alike_under_every_preset) {
  enum { COUNT = 20003 };
  cleat_tensor *first = NULL;
  for (configuration which = CPU_PRESET; which <= NARROW_CPU; which++) {
    cleat_context *ctx = test_context(which);
    cleat_tape *tape = cleat_tape_create(ctx);
    cleat_tensor *ones = floats(ctx, SHAPE(COUNT), NULL);
    tensor_fill(ones, 1);
    cleat_seed(ctx, 7);
    cleat_tensor *x = cleat_watch(tape, ones);
    cleat_tensor *y = cleat_dropout(tape, x, 0.25);
    cleat_tensor *again = cleat_dropout(tape, x, 0.25);
    cleat_backward(tape, cleat_sum(tape, y));
    expect_alike(cleat_gradient(x), y, 0, "the gradient");
    expect_alike(y, first = first ? first : y, 0, configuration_names[which]);
    EXPECT_VALUES(cleat_mean(tape, y), 0.02, 1);
    EXPECT_VALUES(cleat_mean(tape, cleat_multiply(tape, y, y)), 0.02, 1 / 0.75);
    EXPECT_VALUES(cleat_mean(tape, cleat_multiply(tape, y, again)), 0.03, 1);
    cleat_tape_set_mode(tape, CLEAT_INFERENCE);
    cr_assert_eq(cleat_dropout(tape, x, 0.25), x);
  }
}
