#include "support/op_harness.h"

SUITE(activations);

typedef struct {
  const char *name;
  cleat_tensor *(*op)(cleat_tape *tape, cleat_tensor *x);
  double (*reference)(double x);
} activation;

static cleat_tensor *leak_a_fifth(cleat_tape *tape, cleat_tensor *x) { return cleat_leaky_relu(tape, x, 0.2); }

static double leaky(double x) { return x > 0 ? x : 0.2 * x; }
static double gelu(double x) { return 0.5 * x * erfc(-x / sqrt(2)); }
static double silu(double x) { return x / (1 + exp(-x)); }
static double relu6(double x) { return fmin(fmax(x, 0), 6); }
static double hardsigmoid(double x) { return relu6(x + 3) / 6; }
static double hardswish(double x) { return x * hardsigmoid(x); }

static const activation all[] = {{"leaky_relu", leak_a_fifth, leaky},
                                 {"gelu", cleat_gelu, gelu},
                                 {"silu", cleat_silu, silu},
                                 {"relu6", cleat_relu6, relu6},
                                 {"hardsigmoid", cleat_hardsigmoid, hardsigmoid},
                                 {"hardswish", cleat_hardswish, hardswish}};

static cleat_tensor *apply(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  return ((const activation *)settings)->op(tape, in[0]);
}

static void reference(const host_array *in, host_array out, const void *settings) {
  for (int i = 0; i < out.count; i++) out.values[i] = ((const activation *)settings)->reference(in->values[i]);
}

Test(activations, values_and_gradients) {
  for (int i = 0; i < COUNT_OF(all); i++)
    check_op((op_case){all[i].name, apply, reference, &all[i], .operands = {{SHAPE(301), NORMAL, .spread = 4}}});
}

Test(activations, nan_passes_through) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  for (int i = 0; i < COUNT_OF(all); i++)
    cr_assert(isnan(cleat_item(all[i].op(tape, floats(ctx, SHAPE(1), (float[]){NAN})))), "%s", all[i].name);
  EXPECT_OK(ctx);
}

Test(activations, channel_dropout_drops_whole_planes) {
  enum { PLANES = 200, AREA = 6 };
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tensor *x = floats(ctx, SHAPE(2, PLANES / 2, 2, 3), NULL);
  tensor_fill(x, 1);
  float y[PLANES][AREA];
  cr_assert(cleat_read(cleat_channel_dropout(cleat_tape_create(ctx), x, 0.75), y, sizeof y / sizeof(float)));
  int kept = 0;
  for (int plane = 0; plane < PLANES; plane++) {
    kept += y[plane][0] != 0;
    for (int i = 0; i < AREA; i++) cr_assert_eq(y[plane][i], y[plane][0] != 0 ? 4 : 0);
  }
  cr_assert(kept > 25 && kept < 75, "%d", kept);
}
