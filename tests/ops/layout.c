#include "support/op_harness.h"

SUITE(layout);

/* Joins two tensors along an axis, and cuts the first and last position off again. */
static cleat_tensor *apply_join(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  const int axis = *(const int *)settings;
  cleat_tensor *joined = cleat_concatenate(tape, in, 2, axis);
  return cleat_slice(tape, joined, axis, 1, cleat_dim(joined, axis) - 2);
}

static void join_reference(const host_array *in, host_array out, const void *settings) {
  const int axis = *(const int *)settings;
  const int step = (int)shape_product(out.shape, axis + 1, out.shape.rank);
  for (int i = 0; i < out.count; i++) {
    const int position = i / step % out.shape.dims[axis] + 1;
    const int first_size = in[0].shape.dims[axis];
    const host_array part = in[position >= first_size];
    const int within = position >= first_size ? position - first_size : position;
    out.values[i] = part.values[(i / step / out.shape.dims[axis] * part.shape.dims[axis] + within) * step + i % step];
  }
}

Test(layout, concatenate_and_slice) {
  const operand pairs[][2] = {{FLOATS(2, 5, 17), FLOATS(3, 5, 17)},
                              {FLOATS(3, 0, 7), FLOATS(3, 13, 7)},
                              {FLOATS(2, 1, 17000), FLOATS(2, 1, 5)}};
  for (int axis = 0; axis < 3; axis++)
    check_op((op_case){"join", apply_join, join_reference, &axis, .operands = {pairs[axis][0], pairs[axis][1]}});
  check_op((op_case){"join", apply_join, join_reference, &(int){2},
                     .operands = {FLOATS(2, 3, 4), RAGGED(1, ((int32_t[]){1, 3}), 2, 3, 5)}});
}

static cleat_tensor *apply_mean(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  (void)settings;
  return cleat_add(tape, cleat_mean(tape, in[0]), cleat_sum(tape, cleat_reshape(tape, in[0], 1, (int[]){-1})));
}

static void mean_reference(const host_array *in, host_array out, const void *filled) {
  for (int i = 0; i < in[0].count; i++) out.values[0] += in[0].values[i] * (1 + 1.0 / *(const int *)filled);
}

Test(layout, sum_mean_and_reshape) {
  const operand inputs[] = {
      FLOATS(0), FLOATS(1), {SHAPE(7, 5003), NORMAL, .centre = 0.05}, RAGGED(2, ((int32_t[]){4, 1}), 2, 3, 5)};
  const int filled[] = {0, 1, 7 * 5003, 15};
  for (int i = 0; i < COUNT_OF(inputs); i++)
    check_op((op_case){"mean", apply_mean, mean_reference, &filled[i], .operands = {inputs[i]}});
}

Test(layout, bad_arguments) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *x = floats(ctx, SHAPE(2, 3), NULL);
  cleat_reshape(tape, x, 2, (int[]){4, -1});
  expect_error(ctx, "the 6 elements of [2, 3] do not fit the shape [4, -1]");
  cleat_reshape(tape, x, 2, (int[]){-2, -3});
  expect_error(ctx, "do not fit");
  cleat_slice(tape, x, 1, 2, 2);
  expect_error(ctx, "2 positions from 2 lie outside axis 1 of [2, 3]");
  cleat_concatenate(tape, (cleat_tensor *[]){x, floats(ctx, SHAPE(3, 3), NULL)}, 2, -1);
  expect_error(ctx, "part 1 is [3, 3] and part 0 is [2, 3]");
  cleat_with_lengths(tape, x, integers(ctx, SHAPE(2), (int32_t[]){3, 4}), 1);
  expect_error(ctx, "example 1 has the length 4, outside 0 to 3");
}

Test(layout, a_tall_column_sums_accurately) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *shift = cleat_watch(tape, floats(ctx, SCALAR_SHAPE, NULL));
  cleat_backward(tape, cleat_mean(tape, cleat_add(tape, floats(ctx, SHAPE(1000003), NULL), shift)));
  EXPECT_VALUES(cleat_gradient(shift), 1e-5, 1);
}
