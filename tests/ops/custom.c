#include "support/op_harness.h"

SUITE(custom);

static const char source[] =
    "kernel void scale(global const float *x, int x0, global float *y, int y0, float by, int add, int n) {\n"
    "  const int i = get_global_id(0);\n"
    "  if (i < n) y[y0 + i] = by * x[x0 + i] + (add ? y[y0 + i] : 0);\n"
    "}\n"
    "kernel void set(global int *x, int x0) { x[x0] = VALUE; }\n";

static void scale(cleat_context *ctx, const cleat_tensor *x, cleat_tensor *y, float by, bool add) {
  const cleat_arg args[] = {cleat_input_arg(x), cleat_output_arg(y), cleat_float_arg(by), cleat_int_arg(add),
                            cleat_int_arg(x->count)};
  cleat_launch(cleat_kernel_get(ctx, source, "scale", "-DVALUE=7"), cleat_elements(x), 0, args, COUNT_OF(args));
}

static void scale_backward(const cleat_backward_args *op) {
  scale(op->ctx, op->result_gradients[0], op->input_gradients[0], *(const float *)op->saved, true);
}

static cleat_tensor *apply_scale(cleat_tape *tape, cleat_tensor **in, const void *by) {
  cleat_tensor *y = cleat_result_like(tape, in[0]);
  scale(tape->ctx, in[0], y, *(const float *)by, false);
  return cleat_record(tape, scale_backward, in, 1, &y, 1, by, sizeof(float));
}

static void scale_reference(const host_array *in, host_array out, const void *by) {
  for (int i = 0; i < out.count; i++) out.values[i] = in[0].values[i] * *(const float *)by;
}

Test(custom, an_op_of_ones_own_passes_the_harness) {
  const operand inputs[] = {FLOATS(0), FLOATS(3, 67), RAGGED(1, ((int32_t[]){1, 3}), 2, 3, 5)};
  for (int i = 0; i < COUNT_OF(inputs); i++)
    check_op((op_case){"custom", apply_scale, scale_reference, &(float){2.5F}, .operands = {inputs[i]}});
}

Test(custom, a_source_is_built_once_and_integers_that_it_writes_are_checked) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_kernel *set = cleat_kernel_get(ctx, source, "set", "-DVALUE=7");
  cr_assert(set == cleat_kernel_get(ctx, source, "set", "-DVALUE=7") &&
            cleat_kernel_get(ctx, source, "scale", "-DVALUE=7"));
  cr_assert_eq(cleat_count(ctx, CLEAT_BUILDS), 1);
  cleat_tensor *label = integers(ctx, SHAPE(1), NULL);
  cleat_launch(set, 1, 1, (cleat_arg[]){cleat_input_arg(label)}, 1);
  cleat_cross_entropy(cleat_tape_create(ctx), floats(ctx, SHAPE(1, 3), NULL), label, NULL);
  expect_error(ctx, "has the label 7");
}

Test(custom, mistakes_are_explained) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cr_assert_null(cleat_kernel_get(ctx, source, "set", NULL));
  expect_error(ctx, "VALUE");
  cr_assert_null(cleat_kernel_get(ctx, source, "sett", "-DVALUE=7"));
  expect_error(ctx, "no kernel called sett");
  cleat_kernel *set = cleat_kernel_get(ctx, source, "set", "-DVALUE=7");
  cleat_launch(set, 1, 1, NULL, 0);
  expect_error(ctx, "kernel set has 2 parameters, and the arguments make 0");
  const cleat_arg label = cleat_output_arg(integers(ctx, SHAPE(1), NULL));
  const cleat_arg number = cleat_int_arg(1);
  cleat_launch(set, 1, 1, (cleat_arg[]){cleat_output_arg(NULL)}, 1);
  expect_error(ctx, "argument 0 is an output, and NULL");
  cleat_launch(cleat_kernel_get(ctx, source, "scale", "-DVALUE=7"), 1, 1,
               (cleat_arg[]){label, label, number, number, number}, 5);
  expect_error(ctx, "argument 2 must be a float");
  cleat_launch(set, 1, 1 << 20, &label, 1);
  expect_error(ctx, "allows groups of up to");
  cleat_tensor *x = floats(ctx, SHAPE(1), NULL);
  cleat_record(cleat_tape_create(ctx), scale_backward, &x, 1, &x, 1, NULL, 0);
  expect_error(ctx, "result 0 did not come fresh from cleat_result");
}

static void meddling_backward(const cleat_backward_args *op) {
  cleat_tape *tape = *(cleat_tape *const *)op->saved;
  for (int i = 0; i < 100; i++) cleat_scale(tape, op->inputs[0], 2);
  cr_assert_eq(tape->nodes.count, 2);
  cleat_tape_reset(tape);
}

Test(custom, a_backward_function_cannot_disturb_its_tape) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *x = cleat_watch(tape, floats(ctx, SHAPE(1), NULL));
  cleat_tensor *y = cleat_result_like(tape, x);
  cr_assert_not(cleat_backward(tape, cleat_record(tape, meddling_backward, &x, 1, &y, 1, &tape, sizeof tape)));
  expect_error(ctx, "may not reset");
}

Test(custom, an_input_that_lacks_const_is_not_taken_for_overwritten) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_kernel *kernel = cleat_kernel_get(ctx, "kernel void look(global float *x, int offset) {}", "look", NULL);
  cleat_tensor *y = cleat_tanh(tape, cleat_watch(tape, floats(ctx, SHAPE(1), NULL)));
  cleat_launch(kernel, 1, 0, (cleat_arg[]){cleat_input_arg(y)}, 1);
  cr_assert(cleat_backward(tape, y), "%s", cleat_error(ctx));
  cleat_launch(kernel, 1, 0, (cleat_arg[]){cleat_output_arg(y)}, 1);
  cr_assert_not(cleat_backward(tape, y));
  expect_error(ctx, "was overwritten");
}
