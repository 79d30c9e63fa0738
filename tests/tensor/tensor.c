#include "support/device.h"

SUITE(initialize);
SUITE(tensor);

static cleat_tensor *initialized(cleat_context *ctx, shape s, cleat_initializer type) {
  cleat_init_options options;
  cleat_init_options_init(&options);
  options.type = type;
  cleat_tensor *tensor = floats(ctx, s, NULL);
  cleat_initialize(tensor, &options);
  return tensor;
}

Test(initialize, variances_follow_the_fans) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  const double fan_in = 50 * 6;
  const double fan_out = 100 * 6;
  const double mean_squares[] = {[CLEAT_INIT_PYTORCH] = 1 / (3 * fan_in),
                                 [CLEAT_INIT_UNIFORM] = 1.0 / 3,
                                 [CLEAT_INIT_NORMAL] = 1,
                                 [CLEAT_INIT_GLOROT] = 2 / (fan_in + fan_out),
                                 [CLEAT_INIT_GLOROT_NORMAL] = 2 / (fan_in + fan_out),
                                 [CLEAT_INIT_HE] = 2 / fan_in,
                                 [CLEAT_INIT_HE_UNIFORM] = 2 / fan_in};
  for (cleat_initializer type = 0; type <= CLEAT_INIT_HE_UNIFORM; type++) {
    cleat_tensor *w = initialized(ctx, SHAPE(100, 50, 2, 3), type);
    EXPECT_VALUES(cleat_mean(tape, cleat_multiply(tape, w, w)), 0.03, mean_squares[type]);
  }
}

Test(initialize, orthogonal_and_identity) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *identity = initialized(ctx, SHAPE(7, 7), CLEAT_INIT_IDENTITY);
  cleat_tensor *wide = initialized(ctx, SHAPE(7, 19), CLEAT_INIT_ORTHOGONAL);
  cleat_tensor *tall = initialized(ctx, SHAPE(19, 7), CLEAT_INIT_ORTHOGONAL);
  expect_alike(cleat_matmul(tape, wide, false, wide, true), identity, 1e-6, "rows");
  expect_alike(cleat_matmul(tape, tall, true, tall, false), identity, 1e-6, "columns");
  EXPECT_VALUES(initialized(ctx, SHAPE(2, 2, 1, 3), CLEAT_INIT_IDENTITY), 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0);
  initialized(ctx, SHAPE(3), CLEAT_INIT_HE);
  expect_error(ctx, "he needs at least 2 axes");
}

Test(initialize, a_seed_repeats_its_values) {
  cleat_context *ctx = test_context(CPU_PRESET);
  float firsts[3];
  for (int i = 0; i < 3; i++) {
    cleat_seed(ctx, i < 2 ? 5 : 6);
    firsts[i] = cleat_item(random_tensor(ctx, SHAPE(1)));
  }
  cr_assert(firsts[0] == firsts[1] && firsts[0] != firsts[2]);
}

Test(tensor, bad_shapes_and_counts) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cr_assert_null(floats(ctx, SHAPE(2, -1), NULL));
  expect_error(ctx, "negative size");
  cr_assert_null(floats(ctx, SHAPE(1 << 16, 1 << 16), NULL));
  expect_error(ctx, "too large");
  cr_assert_not(cleat_read(floats(ctx, SHAPE(3), NULL), (float[2]){0}, 2));
  expect_error(ctx, "has 3 elements, not 2");
}
