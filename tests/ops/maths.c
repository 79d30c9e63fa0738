#include "support/op_harness.h"

SUITE(maths);

/* Every function at once: log(a) * softplus(b) / sqrt(a) - exp(b) */
static cleat_tensor *apply_formula(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  (void)settings;
  cleat_tensor *product = cleat_multiply(tape, cleat_log(tape, in[0]), cleat_softplus(tape, in[1]));
  return cleat_subtract(tape, cleat_divide(tape, product, cleat_sqrt(tape, in[0])), cleat_exp(tape, in[1]));
}

static void formula_reference(const host_array *in, host_array out, const void *settings) {
  (void)settings;
  for (int i = 0; i < out.count; i++) {
    const double a = in[0].values[i % in[0].count];
    const double b = in[1].values[i % in[1].count];
    out.values[i] = log(a) * log1p(exp(b)) / sqrt(a) - exp(b);
  }
}

Test(maths, functions_and_division_with_either_operand_repeated) {
  const operand pairs[][2] = {
      {{SHAPE(3, 67), .contents = FRACTIONS}, FLOATS(3, 67)},
      {{SHAPE(5, 17), .contents = FRACTIONS}, FLOATS(1, 17)},
      {{SHAPE(13), .contents = FRACTIONS}, FLOATS(4, 13)},
      {{SHAPE(0, 2), .contents = FRACTIONS}, FLOATS(2)},
      {{SHAPE(2, 3, 5), FRACTIONS, .lengths = (int32_t[]){1, 3}, .length_axis = 1}, FLOATS(5)},
  };
  for (int i = 0; i < COUNT_OF(pairs); i++)
    check_op((op_case){"formula", apply_formula, formula_reference, .operands = {pairs[i][0], pairs[i][1]}});
  cleat_context *ctx = test_context(CPU_PRESET);
  EXPECT_VALUES(cleat_softplus(cleat_tape_create(ctx), floats(ctx, SHAPE(3), (float[]){-1e4F, 1e4F, NAN})), 0, 0, 1e4,
                NAN);
}
