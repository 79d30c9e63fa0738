#include "support/files.h"

SUITE_WITH_FILES(weights);

static cleat_params *network(cleat_context *ctx, int outputs) {
  cleat_params *params = cleat_params_create(ctx);
  cleat_dense_create(params, "fc", 3, 4, NULL);
  cleat_batchnorm_create(params, "bn", 4, NULL);
  cleat_dense_create(params, "out", 4, outputs, NULL);
  return params;
}

Test(weights, a_round_trip_is_exact_and_a_mismatch_changes_nothing) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_params *saved = network(ctx, 2);
  cleat_params *loaded = network(ctx, 2);
  cleat_params *other = network(ctx, 5);
  cleat_write(cleat_param(saved, "bn.num_batches_tracked"), &(int32_t){7}, 1);
  cr_assert(cleat_save(saved, "w") && cleat_load(loaded, "w"), "%s", cleat_error(ctx));
  for (int i = 0; i < cleat_params_count(saved); i++)
    expect_alike(cleat_param_at(loaded, i), cleat_param_at(saved, i), 0, cleat_param_name(saved, i));
  succeeds("grep -aF '\"bn.num_batches_tracked\":{\"dtype\":\"I64\",\"shape\":[]' w");

  cr_assert(cleat_save(other, "before") && !cleat_load(other, "w"));
  expect_error(ctx, "w: tensor \"out.weight\": it is [2, 4], but the model's is [5, 4]");
  cr_assert(cleat_save(other, "after") && same_files("before", "after"));
  cleat_dense_create(loaded, "extra", 1, 1, NULL);
  cr_assert_not(cleat_load(loaded, "w"));
  expect_error(ctx, "it lacks extra.weight, extra.bias");
}

Test(weights, a_diverged_model_never_replaces_a_good_one) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_params *params = network(ctx, 2);
  cr_assert(cleat_save(params, "w") && cleat_save(params, "copy"));
  tensor_fill(cleat_param(params, "out.bias"), INFINITY);
  cr_assert_not(cleat_save(params, "w"));
  expect_error(ctx, "\"out.bias\" holds NaN or infinity");
  cr_assert(same_files("w", "copy"));
}
