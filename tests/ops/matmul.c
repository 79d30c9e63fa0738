#include "ops/product_check.h"
#include "ops/tiling.h"
#include "support/op_harness.h"

SUITE(matmul);
SUITE(dense);

static cleat_tensor *apply_matmul(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  const bool *transposes = settings;
  return cleat_matmul(tape, in[0], transposes[0], in[1], transposes[1]);
}

static void matmul_reference(const host_array *in, host_array out, const void *settings) {
  const bool *transposes = settings;
  const int m = out.shape.dims[0];
  const int n = out.shape.dims[1];
  const int k = in[1].shape.dims[transposes[1]];
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int p = 0; p < k; p++)
        out.values[i * n + j] +=
            in[0].values[transposes[0] ? p * m + i : i * k + p] * in[1].values[transposes[1] ? j * k + p : p * n + j];
}

static void check_matmul(int m, int n, int k, int transposition) {
  const bool transposes[] = {transposition & 1, transposition & 2};
  check_op((op_case){
      "matmul",
      apply_matmul,
      matmul_reference,
      transposes,
      {FLOATS(transposes[0] ? k : m, transposes[0] ? m : k), FLOATS(transposes[1] ? n : k, transposes[1] ? k : n)},
      .multiplies = true});
}

Test(matmul, any_size_and_transposition) {
  for (int round = 0; round < 16; round++) check_matmul(awkward_size(129), awkward_size(129), awkward_size(67), round);
  for (int transposition = 0; transposition < 4; transposition++) check_matmul(7, 19, 1100, transposition);
}

static void use_square(cleat_context *ctx, int side) {
  for (int which = 0; which < PRODUCT_CLASSES; which++) ctx->preset.products[which].square = side;
}

Test(matmul, every_square_and_a_divided_sum) {
  cleat_context *ctx = test_context(GPU_PRESET);
  for (int side = 16; side <= 128; side *= 2) {
    const product_plan plan = {ENGINE_NATIVE, side};
    cr_assert(check_product(ctx, plan, 131, 67, 70) && check_product(ctx, plan, 5, 33, 4099), "%s", cleat_error(ctx));
  }
  check_matmul(3, 2, 3001, 1);
}

Test(matmul, every_square_aligned_and_not) {
  for (int side = 16, transposition = 0; side <= 128; side *= 2, transposition++) {
    cleat_context *ctx = test_context(GPU_PRESET);
    use_square(ctx, side);
    check_matmul(131, 67, 70, transposition);
    /* Its first use checks the aligned variant on the host. */
    cleat_tensor *x = floats(ctx, SHAPE(8, 8), NULL);
    cr_assert(cleat_matmul(cleat_tape_create(ctx), x, transposition & 1, x, transposition & 2), "%s", cleat_error(ctx));
  }
}

Test(matmul, a_small_group_takes_more_sums_each) {
  cleat_context *ctx = test_context(GPU_PRESET);
  ctx->preset.geometries[FAMILY_MATMUL].group = 32;
  use_square(ctx, 32);
  check_matmul(37, 67, 70, 2);
}

Test(matmul, a_sum_divided_between_groups) {
  cleat_context *ctx = test_context(GPU_PRESET);
  ctx->device.cores = 40;
  const tiling_request shallow = {3, 2, 1023, .may_divide = true};
  const tiling_request deep = {3, 2, 9001, .may_divide = true};
  cr_assert_eq(choose_tiling(ctx, FAMILY_MATMUL, shallow).parts, 1);
  cr_assert_geq(choose_tiling(ctx, FAMILY_MATMUL, deep).parts, 16);
  check_matmul(deep.m, deep.n, deep.k, 1);
}

Test(matmul, clblast_gets_what_fills_the_device_and_repays_padding) {
  cleat_context *ctx = test_context(GPU_PRESET);
  preset_use_engine(&ctx->preset, ENGINE_AUTO);
  ctx->device.cores = 40;
  ctx->preset.clblast.padded_from = 512;
  ctx->trust.waived = true;
  cr_assert_eq(plan_product(ctx, 512, 784, 128).engine, ENGINE_CLBLAST);
  cr_assert_eq(plan_product(ctx, 1024, 1024, 1024).engine, ENGINE_CLBLAST);
  cr_assert_eq(plan_product(ctx, 128, 512, 784).engine, ENGINE_NATIVE);
  cr_assert_eq(plan_product(ctx, 3200, 1024, 128).engine, ENGINE_NATIVE);
}

/* Rounds a's values to 11 bits, as a matrix unit would. */
static bool multiply_narrowly(cleat_context *ctx, product p, const void *method) {
  (void)method;
  float a[4 * 4];
  buffer_read(ctx, p.a.memory, 0, sizeof a, a);
  for (int i = 0; i < COUNT_OF(a); i++) {
    int exponent;
    const float fraction = frexpf(a[i], &exponent);
    a[i] = ldexpf(roundf(ldexpf(fraction, 11)), exponent - 11);
  }
  buffer_write(ctx, p.a.memory, 0, sizeof a, a);
  return multiply_matrices(ctx, p);
}

Test(matmul, the_check_sees_lost_precision) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cr_assert_not(probe_product(ctx, (product_probe){4, 4, 4, .multiply = multiply_narrowly}));
  expect_error(ctx, "product of [4, 4] and [4, 4] is wrong");
}

Test(matmul, empty_operands) {
  check_matmul(0, 3, 2, 0);
  check_matmul(3, 0, 2, 1);
  check_matmul(3, 2, 0, 2);
}

Test(matmul, clblast_padded_path) {
  cleat_context *ctx = test_context(CLBLAST_ENGINE);
  ctx->preset.clblast.padded_from = 1;
  check_matmul(33, 7, 19, 2);
  cr_assert(ctx->clblast.checked[PATH_PADDED] && ctx->preset.engine == ENGINE_CLBLAST, "%s", cleat_warnings(ctx));
}

static cleat_tensor *apply_dense(cleat_tape *tape, cleat_tensor **in, const void *activation) {
  return cleat_dense(tape, in[0], in[1], in[2], *(const cleat_activation *)activation);
}

static void dense_reference(const host_array *in, host_array out, const void *activation) {
  const int units = in[1].shape.dims[0];
  const int inputs = in[1].shape.dims[1];
  for (int i = 0; i < out.count; i++) {
    double sum = in[2].values ? in[2].values[i % units] : 0;
    for (int p = 0; p < inputs; p++) sum += in[0].values[i / units * inputs + p] * in[1].values[i % units * inputs + p];
    out.values[i] = activation_reference(sum, *(const cleat_activation *)activation);
  }
}

Test(dense, every_activation) {
  for (cleat_activation activation = CLEAT_IDENTITY; activation <= CLEAT_TANH; activation++) {
    const int inputs = awkward_size(33);
    const int units = awkward_size(67);
    op_case test = {"dense",
                    apply_dense,
                    dense_reference,
                    &activation,
                    {FLOATS(awkward_size(33), inputs), FLOATS(units, inputs), FLOATS(units)},
                    .multiplies = true};
    check_op(test);
    test.operands[0] = (operand)FLOATS(0, inputs);
    check_op(test);
    test.operands[0] = (operand)RAGGED(1, ((int32_t[]){5, 0, 2}), 3, 5, inputs);
    check_op(test);
    test.operands[2].contents = ABSENT;
    check_op(test);
  }
}

Test(dense, a_divided_gradient_with_its_activation_and_bias) {
  test_context(GPU_PRESET)->device.cores = 40;
  const cleat_activation activation = CLEAT_TANH;
  check_op((op_case){"dense", apply_dense, dense_reference, &activation,
                     .operands = {FLOATS(5001, 3), FLOATS(5, 3), FLOATS(5)}});
}

Test(dense, an_input_that_is_also_the_bias_gets_both_gradients) {
  for (configuration which = CPU_PRESET; which <= GPU_PRESET; which++) {
    cleat_context *ctx = test_context(which);
    cleat_tape *tape = cleat_tape_create(ctx);
    cleat_tensor *x = cleat_watch(tape, floats(ctx, SHAPE(2), (float[]){1, 2}));
    cleat_tensor *weight = cleat_watch(tape, floats(ctx, SHAPE(2, 2), (float[]){1, 2, 3, 4}));
    cleat_backward(tape, cleat_sum(tape, cleat_dense(tape, x, weight, x, CLEAT_IDENTITY)));
    EXPECT_VALUES(cleat_gradient(x), 0, 5, 7);
  }
}

Test(dense, mismatches_name_both_shapes) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *x = floats(ctx, SHAPE(2, 256), NULL);
  cleat_tensor *weight = floats(ctx, SHAPE(10, 512), NULL);
  cr_assert_null(cleat_dense(tape, x, weight, NULL, CLEAT_RELU));
  expect_error(ctx, "has 256 features but the weight [10, 512] expects 512");
  cr_assert_null(cleat_dense(tape, weight, weight, x, CLEAT_RELU));
  expect_error(ctx, "the bias must have the shape [10], not [2, 256]");
  cr_assert_null(cleat_matmul(tape, x, false, weight, true));
  expect_error(ctx, "cannot multiply [2, 256] by [10, 512] transposed");
}
