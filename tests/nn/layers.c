#include "nn/layer.h"
#include "support/device.h"

SUITE(layers);

Test(layers, errors_name_the_layer) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_params *params = cleat_params_create(ctx);
  cleat_layer *fc = cleat_dense_create(params, "fc2", 512, 10, NULL);
  cr_assert_null(cleat_apply(cleat_tape_create(ctx), fc, floats(ctx, SHAPE(1, 256), NULL)));
  expect_error(ctx, "dense \"fc2\": the input [1, 256] has 256 features but the weight [10, 512] expects 512");
  cr_assert_null(cleat_dense_create(params, "fc2", 1, 1, NULL));
  expect_error(ctx, "parameter \"fc2.weight\": the name is taken");
  cleat_param_create(params, "half.bias", CLEAT_ROLE_OTHER, 0, NULL);
  cr_assert_null(cleat_dense_create(params, "half", 1, 1, NULL));
  expect_error(ctx, "half.bias");
  cr_assert_eq(cleat_params_count(params), 3, "a failed layer left a parameter behind");
}

Test(layers, batchnorm_falls_back_on_running_statistics) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_params *params = cleat_params_create(ctx);
  cleat_layer *norm = cleat_batchnorm_create(params, "bn", 1, NULL);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *pair = floats(ctx, SHAPE(2, 1), (float[]){1, 5});
  EXPECT_VALUES(cleat_apply(tape, norm, pair), 1e-5, -1, 1);
  const double mean = 0.3;
  const double std = sqrt(0.9 + 0.8);
  EXPECT_VALUES(cleat_apply(tape, norm, floats(ctx, SHAPE(1, 1), (float[]){2})), 1e-5, (2 - mean) / std);
  cleat_tape_set_mode(tape, CLEAT_INFERENCE);
  EXPECT_VALUES(cleat_apply(tape, norm, pair), 1e-5, (1 - mean) / std, (5 - mean) / std);
  EXPECT_VALUES(cleat_param(params, "bn.num_batches_tracked"), 0, 1);
}

#define ADDRESS_OF_LAYER(name) &name##_layer,

Test(layers, every_type_has_room_for_its_options) {
  const layer_type *const types[] = {LAYER_TYPES(ADDRESS_OF_LAYER)};
  for (int i = 0; i < COUNT_OF(types); i++)
    cr_assert(!types[i]->options || types[i]->state_size >= types[i]->options->size, "%s", types[i]->name);
}
