#include "support/device.h"

SUITE(sparse);

Test(sparse, with_the_defaults_it_is_dense_adagrad) {
  enum { ROWS = 5000, LENGTH = 19, ENTRIES = 3001 };
  for (configuration which = CPU_PRESET; which <= NARROW_CPU; which++) {
    cleat_context *ctx = test_context(which);
    cleat_tape *tape = cleat_tape_create(ctx);
    cleat_params *params = cleat_params_create(ctx);
    cleat_tensor *dense = cleat_param_create(params, "table", CLEAT_ROLE_OTHER, 2, (int[]){ROWS, LENGTH});
    cleat_tensor *sparse = floats(ctx, dense->shape, NULL);
    cleat_optimizer_options adagrad;
    cleat_optimizer_options_init(&adagrad, "adagrad");
    cleat_optimizer *reference = cleat_optimizer_create(params, &adagrad);
    cleat_sparse_adagrad *optimizer = cleat_sparse_adagrad_create(sparse, NULL);
    random_stream random = random_open(0, FOR_WEIGHTS, 0);
    for (int step = 0; step < 3; step++) {
      int32_t indices[ENTRIES];
      for (int k = 0; k < ENTRIES; k++) indices[k] = random_below(&random, k % 2 ? ROWS : 3) * 2053 % ROWS;
      cleat_tensor *rows = integers(ctx, SHAPE(ENTRIES), indices);
      cleat_tensor *gradients = random_tensor(ctx, SHAPE(ENTRIES, LENGTH));
      float *entries = tensor_download(gradients);
      float *scattered = NEW(&ctx->error, float, dense->count);
      for (int i = 0; i < ENTRIES * LENGTH; i++) scattered[indices[i / LENGTH] * LENGTH + i % LENGTH] += entries[i];
      cleat_params_add_gradients(params, (cleat_tensor *[]){floats(ctx, dense->shape, scattered)}, 1);
      cleat_optimizer_step(reference);
      cleat_sparse_adagrad_step(optimizer, rows, gradients);
      cleat_tape_reset(tape);
      free(entries);
      free(scattered);
    }
    expect_alike(sparse, dense, 1e-6, configuration_names[which]);
  }
}

Test(sparse, the_glove_variant_and_bad_input) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_sparse_options options;
  cleat_glove_options_init(&options);
  cr_assert(options.lr == 0.5 && options.eps == 0 && options.initial_accumulator == 1 && options.clip_value == 5 &&
            !options.coalesce && options.stale_accumulator);
  cleat_tensor *table = floats(ctx, SHAPE(2, 1), (float[]){1, 2});
  cleat_tensor *one = floats(ctx, SHAPE(1), (float[]){1});
  cleat_sparse_adagrad *w = cleat_sparse_adagrad_create(table, &options);
  cr_assert_null(cleat_glove_step(cleat_tape_create(ctx), w, w, integers(ctx, SHAPE(1), NULL),
                                  integers(ctx, SHAPE(1), (int32_t[]){2}), one, one));
  expect_error(ctx, "glove: element 0 of j is 2, outside 0 to 1");
  cr_assert_not(cleat_sparse_adagrad_step(w, integers(ctx, SHAPE(1), (int32_t[]){-1}), floats(ctx, SHAPE(1, 1), NULL)));
  expect_error(ctx, "element 0 of the rows is -1");
  EXPECT_VALUES(table, 0, 1, 2);
  options.initial_accumulator = 0;
  cr_assert_null(cleat_sparse_adagrad_create(table, &options));
  expect_error(ctx, "stale_accumulator needs an initial_accumulator above 0");
}
