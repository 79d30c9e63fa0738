/* What a program needs to build, train and hand over a model of its own. */
#include "support/files.h"

SUITE_WITH_FILES(own_loop);

static const char description[] = "input: {shape: [2]}\nloss: cross_entropy\nmodel:\n"
                                  "- {type: embedding, name: words, rows: 4, units: 8}\n"
                                  "- {type: gru, name: gru, units: 8, output: last}\n"
                                  "- {type: batchnorm, name: norm}\n- {type: dense, name: out, units: 2}\n";

static void train(cleat_context *ctx, cleat_model *model, int epochs) {
  static const int32_t tokens[] = {0, 1, 1, 0, 2, 3, 3, 2};
  static const int32_t labels[] = {0, 1, 1, 0};
  cleat_dataset *dataset =
      cleat_dataset_from_sources(ctx, &(cleat_source){NULL, CLEAT_INTEGERS, tokens, 2, (int[]){4, 2}}, CLEAT_INT32,
                                 &(cleat_source){NULL, CLEAT_INTEGERS, labels, 1, (int[]){4}}, CLEAT_INT32);
  cleat_batches *batches = cleat_batches_create(dataset, 4, false);
  cleat_optimizer_options adam;
  cleat_optimizer_options_init(&adam, "adam");
  adam.lr = 0.02;
  cleat_optimizer *optimizer = cleat_optimizer_create(cleat_model_params(model), &adam);
  cleat_tape *tape = cleat_tape_create(ctx);
  for (int epoch = 0; epoch < epochs; epoch++)
    for (cleat_tensor *x, *y; cleat_batches_next(batches, &x, &y); cleat_tape_reset(tape)) {
      cleat_backward(tape, cleat_model_loss(tape, model, cleat_model_apply(tape, model, x), y));
      cleat_optimizer_step(optimizer);
    }
  EXPECT_OK(ctx);
}

Test(own_loop, the_command_serves_what_a_program_trained) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_model *model = cleat_model_create(ctx, description);
  train(ctx, model, 60);
  cr_assert(cleat_model_save(model, "model.safetensors"), "%s", cleat_error(ctx));
  write_npy("x.npy", SHAPE(4, 2), (float[]){0, 1, 1, 0, 2, 3, 3, 2});
  cr_assert_str_eq(succeeds("cleat predict model.safetensors x.npy | cut -f1")->out, "0\n1\n1\n0\n");

  cleat_param_create(cleat_model_params(model), "extra", CLEAT_ROLE_OTHER, 1, (int[]){1});
  cr_assert_not(cleat_model_save(model, "model.safetensors"));
  expect_error(ctx, "\"extra\" belongs to no layer");
  cleat_params_destroy(cleat_model_params(model));
  expect_error(ctx, "the set belongs to a model");
}

Test(own_loop, a_frozen_batch_norm_keeps_its_statistics) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_model *model = cleat_model_create(ctx, description);
  cleat_tensor *variance = cleat_param(cleat_model_params(model), "norm.running_var");
  cr_assert(cleat_layer_freeze(cleat_model_layer(model, "norm"), true));
  train(ctx, model, 2);
  EXPECT_VALUES(variance, 0, 1, 1, 1, 1, 1, 1, 1, 1);
  EXPECT_VALUES(cleat_param(cleat_model_params(model), "norm.weight"), 0, 1, 1, 1, 1, 1, 1, 1, 1);
  cleat_layer_freeze(cleat_model_layer(model, "norm"), false);
  train(ctx, model, 1);
  float values[8];
  cr_assert(cleat_read(variance, values, 8) && values[0] < 1);
}

Test(own_loop, a_padding_row_and_listed_tensors_stay_as_they_are) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_model *model =
      cleat_model_create(ctx, "input: {shape: [2]}\nloss: cross_entropy\nmodel:\n"
                              "- {type: embedding, name: words, rows: 4, units: 1, padding_index: 1}\n- flatten\n"
                              "- {type: batchnorm, name: norm, frozen: [weight]}");
  cleat_params *params = cleat_model_params(model);
  float before[4];
  float after[4];
  cleat_read(cleat_param(params, "words.weight"), before, 4);
  train(ctx, model, 3);
  cr_assert(cleat_read(cleat_param(params, "words.weight"), after, 4));
  cr_assert(before[1] == 0 && after[1] == 0 && after[0] != before[0]);
  EXPECT_VALUES(cleat_param(params, "norm.weight"), 0, 1, 1);
  EXPECT_VALUES(cleat_param(params, "norm.num_batches_tracked"), 0, 3);
}

Test(own_loop, sources_in_memory_stand_for_the_files_of_a_description) {
  const float x[] = {1, 0, 0, 1};
  const int32_t y[] = {1, 0};
  const cleat_source sources[] = {{"x", CLEAT_FLOATS, x, 2, (int[]){2, 2}}, {"y", CLEAT_INTEGERS, y, 1, (int[]){2}}};
  const char *text = "data: {train: {inputs: x, targets: y, classes: [off, on]}}\n"
                     "model: [dense]\nloss: cross_entropy\noptimizer: {lr: 0.5}";
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_train_options options = {.size = sizeof options, .sources = sources, .source_count = 2};
  cr_assert_eq(cleat_train_text(ctx, text, "run", &options), CLEAT_RUN_FINISHED, "%s", cleat_error(ctx));
  cleat_model *model = cleat_model_load(ctx, "run/model.safetensors");
  cr_assert_eq(cleat_predict_floats(model, x, 2, (int[]){2, 2}), 2);
  cr_assert_str_eq(cleat_prediction_at(model, 0)->text, "on");
  cr_assert(strstr(cleat_model_description(model), "\"off\""));
  options.sources = NULL;
  cleat_train_text(ctx, text, "other", &options);
  expect_error(ctx, "`sources` cannot be");
}

Test(own_loop, part_of_a_file_loads) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_params *saved = cleat_model_params(cleat_model_create(ctx, description));
  cr_assert(cleat_save(saved, "all.safetensors"));
  cleat_params *params = cleat_params_create(ctx);
  cleat_gru_create(params, "gru", 8, 8, NULL);
  cleat_dense_create(params, "out", 8, 5, NULL);
  cleat_dense_create(params, "new", 5, 5, NULL);
  cr_assert_eq(cleat_load_shared(params, "all.safetensors", NULL), 0);
  expect_error(ctx, "\"out.weight\": it is [2, 8], but the model's is [5, 8]");
  cr_assert_eq(cleat_load_shared(params, "all.safetensors", (const char *[]){"out", "gr", NULL}), 0);
  expect_error(ctx, "no layer or parameter \"gr\"");
  cr_assert_eq(cleat_load_shared(params, "all.safetensors", (const char *[]){"out", NULL}), 4);
  expect_alike(cleat_param(params, "gru.weight_hh_l0"), cleat_param(saved, "gru.weight_hh_l0"), 0, "a loaded tensor");
}

Test(own_loop, a_description_is_checked) {
  const char *const cases[][2] = {
      {"model: [relu]\nloss: mse", "the key \"input\" is missing"},
      {"input: {shape: [2], byte: true}\nmodel: [relu]\nloss: mse", "the description:1: unknown key \"byte\""},
      {"input: {shape: [2]}\nmodel: [relu]\nloss: mse\nepochs: 3", ":4: unknown key \"epochs\""},
      {"input: {shape: [2]}\nmodel: [dense]\nloss: mse", "the key \"units\" is missing"},
      {"input: {shape: [2]}\nmodel: [softmax]\nloss: cross_entropy", "takes logits"},
      {"input: {shape: [2]}\nmodel: [{type: dense, units: 1, optimizer: {lr: 1}}]\nloss: mse", "cleat_optimizer_set"},
      {"input: {shape: [2]}\nmodel: [relu]\nloss: {type: cross_entropy, class_weights: balanced}",
       "need training data"}};
  cleat_context *ctx = test_context(CPU_PRESET);
  for (int i = 0; i < COUNT_OF(cases); i++) {
    cr_assert_null(cleat_model_create(ctx, cases[i][0]));
    expect_error(ctx, cases[i][1]);
  }
}
