/* Training and measuring that cannot be right say so, and lose no work. */
#include "support/tables.h"

SUITE_WITH_FILES(never_silent);

static char heard[HEARD_CAPACITY];

#define SETTING(...) ((const char *const[]){__VA_ARGS__, NULL})

static cleat_run_status train(const char *model_file, bool resume, const char *const *overrides) {
  cleat_train_options options;
  cleat_train_options_init(&options);
  options.resume = resume;
  options.overwrite = !resume;
  options.overrides = overrides;
  options.notice = hear_into;
  options.user = heard;
  *heard = '\0';
  return cleat_train(test_context(CPU_PRESET), model_file, "run", &options);
}

static cleat_model *trained_model(void) {
  cleat_model *trained = cleat_model_load(test_context(CPU_PRESET), "run/model.safetensors");
  cr_assert(trained, "%s", cleat_error(test_context(CPU_PRESET)));
  cleat_model_listen(trained, hear_into, heard);
  *heard = '\0';
  return trained;
}

static void expect_heard(const char *part) {
  cr_assert(strstr(heard, part), "no \"%s\" in:\n%s%s", part, heard, cleat_error(test_context(CPU_PRESET)));
}

Test(never_silent, a_clean_run_says_only_what_it_trains) {
  write_blobs();
  train("blobs.yaml", false, NULL);
  cr_assert_str_eq(heard, "training 75 weights on 90 examples, validating on 90\n");
}

Test(never_silent, endings_and_targets_that_cannot_learn) {
  write_blobs();
  train("blobs.yaml", false, SETTING("model=[{type: dense, activation: sigmoid}, flatten]"));
  expect_heard("cross_entropy takes logits, which this last sigmoid confines");
  train("blobs.yaml", false, SETTING("model=[dense, tanh]", "loss=mse"));
  expect_heard("this last tanh can never give example 2's target");
  train("blobs.yaml", false, SETTING("optimizer.lr=0", "shuffle=false", "loss=mse"));
  expect_heard("the loss has not fallen in 4 epochs");
  expect_heard("no better than always answering the targets' mean");
  write_npy("y.npy", SHAPE(BLOBS), (float[BLOBS]){0});
  train("blobs.yaml", false, NULL);
  expect_heard("every target is the same");
  write_npy("y.npy", SHAPE(BLOBS, 2), (float[2 * BLOBS]){1, 1});
  train("blobs.yaml", false, NULL);
  expect_heard("example 0 is the first whose probabilities add up to 2");
}

Test(never_silent, a_rare_class_that_is_never_found_shows) {
  succeeds("{ echo y,x; seq 200 | awk '{ print ($1 %% 25 ? \"common\" : \"rare\") \",\" $1 %% 2 }'; echo ,1; } >t.csv");
  write_text("m.yaml",
             "data: {train: {table: t.csv, target: y}}\nmodel: [dense]\nloss: cross_entropy\noptimizer: {lr: 0.1}");
  train("m.yaml", false, NULL);
  const outcome *result = succeeds("cleat eval run/model.safetensors t.csv --json");
  cr_assert(strstr(result->out, "\"skipped\": 1,") &&
                strstr(result->out, "\"classes\": {\"common\": {\"precision\": 0.96, \"recall\": 1, \"count\": 192}, "
                                    "\"rare\": {\"precision\": 0, \"recall\": 0, \"count\": 8}}, \"confusions\": "
                                    "[{\"count\": 8, \"wanted\": \"rare\", \"got\": \"common\"}]"),
            "%s", result->out);
  cr_assert(strstr(result->err, "always answering the commonest class") &&
            strstr(result->err, "never answers \"rare\""));
  cr_assert(strstr(succeeds("POSIXLY_CORRECT=1 cleat eval run/model.safetensors t.csv --batch-size 08")->out,
                   "wanted \\ got   common     rare\n"
                   "common            192        0\n"
                   "rare                8        0\n"));
}

Test(never_silent, a_model_remembers_its_lengths) {
  write_npy("x.npy", SHAPE(2, 3, 1), (float[]){1, 2, 3, 4, 0, 0});
  write_npy("n.npy", SHAPE(2), (float[]){3, 1});
  write_npy("y.npy", SHAPE(2), (float[]){0, 1});
  write_text("m.yaml",
             "data: {train: {inputs: x.npy, targets: y.npy, lengths: n.npy}, valid: {inputs: x.npy, targets: y.npy}}\n"
             "model: [{type: lstm, units: 2, output: last}, dense]\nloss: cross_entropy\nepochs: 1");
  train("m.yaml", false, NULL);
  expect_heard("without `lengths` any padding here is read as data");
  cr_assert_eq(cleat_predict_file(trained_model(), "x.npy"), 2);
  expect_heard("without --lengths any padding here is read as data");
}

Test(never_silent, channels_may_come_last) {
  enum { COUNT = 2, AREA = 5 * 6, CHANNELS = 3 };
  float first[COUNT][CHANNELS][AREA];
  float last[COUNT][AREA][CHANNELS];
  for (int i = 0; i < COUNT * CHANNELS * AREA; i++)
    first[i / AREA / CHANNELS][i / AREA % CHANNELS][i % AREA] =
        last[i / AREA / CHANNELS][i % AREA][i / AREA % CHANNELS] = sinf((float)i);
  write_npy("first.npy", SHAPE(COUNT, CHANNELS, 5, 6), &first[0][0][0]);
  write_npy("last.npy", SHAPE(COUNT, 5, 6, CHANNELS), &last[0][0][0]);
  write_npy("y.npy", SHAPE(COUNT), (float[]){0, 1});
  write_text("m.yaml", "data: {train: {inputs: first.npy, targets: y.npy}}\n"
                       "model: [{type: conv2d, filters: 2}, flatten, dense]\nloss: cross_entropy\nepochs: 1");
  train("m.yaml", false, NULL);
  cleat_model *usual = trained_model();
  train("m.yaml", false, SETTING("data.train.inputs=last.npy"));
  expect_heard("read as 5 channels of 6 by 3 pixels; if the last axis holds the channels, set `channels_last: true`");
  train("m.yaml", false, SETTING("data.train.inputs=last.npy", "data.train.channels_last=true"));
  cleat_model *moved = trained_model();
  cr_assert(cleat_predict_file(usual, "first.npy") == COUNT && cleat_predict_file(moved, "last.npy") == COUNT);
  cr_assert_arr_eq(cleat_prediction_at(moved, 1)->outputs, cleat_prediction_at(usual, 1)->outputs, 2 * sizeof(float));
}

Test(never_silent, a_run_that_explodes_goes_back_to_its_last_steady_epoch) {
  cleat_context *ctx = test_context(CPU_PRESET);
  write_blobs();
  write_text("m.yaml", "data: {train: {inputs: x.npy, targets: y.npy}}\nmodel: [dense]\nloss: mse\nbatch_size: 90\n"
                       "optimizer: {rule: sgd, lr: 0.1}\nepochs: 10");
  train("m.yaml", false, NULL);
  succeeds("cp run/model.safetensors good");
  train("m.yaml", true, SETTING("epochs=60", "optimizer.lr=1e9")); /* whose first epoch's loss is still steady */
  expect_error(ctx, "the loss exploded in epoch 12");
  cr_assert(same_files("good", "run/model.safetensors"));
  cr_assert_eq(train("m.yaml", true, SETTING("epochs=60", "optimizer.lr=0.5")), CLEAT_RUN_FAILED, "%s", heard);
  cr_assert(strstr(cleat_error(ctx), "go on from them with --resume and a lower optimizer.lr"));
  expect_error(ctx, "the loss exploded in epoch");
  const cleat_source x = {.name = "x.npy"};
  const cleat_source y = {.name = "y.npy"};
  cr_assert_lt(cleat_evaluate(trained_model(), &x, &y, NULL)->metric, 0.5);
  cr_assert_eq(train("m.yaml", true, SETTING("epochs=60")), CLEAT_RUN_FINISHED, "%s", cleat_error(ctx));
  cr_assert_lt(cleat_evaluate(trained_model(), &x, &y, NULL)->metric, 0.2);
  cr_assert_not(file_exists("run/steady-checkpoint.safetensors"));
}

Test(never_silent, a_resume_reads_its_data_as_it_began) {
  write_text("t.csv", "y,a,b\nash,1,2\nelm,2,1\n");
  write_text("m.yaml", "data: {train: {table: t.csv, target: y}}\nmodel: [dense]\nloss: cross_entropy\nepochs: 1");
  train("m.yaml", false, NULL);
  cr_assert_eq(train("m.yaml", true, SETTING("epochs=2", "data.train.ignore=[b]")), CLEAT_RUN_FINISHED);
  expect_heard("goes on reading its data as it began");
  write_text("t.csv", "y,a,b\nyew,1,2\nelm,2,1\n");
  train("m.yaml", true, SETTING("epochs=3"));
  expect_error(test_context(CPU_PRESET), "t.csv:2: the class \"yew\" is not in the training table");
}

Test(never_silent, out_replaces_only_an_array_that_is_not_read) {
  write_blobs();
  train("blobs.yaml", false, NULL);
  succeeds("cp run/model.safetensors before && ln -s x.npy link.npy");
  fails(1, "which this command reads", "cleat predict run/model.safetensors x.npy --out run/model.safetensors");
  fails(1, "which this command reads", "cleat predict run/model.safetensors x.npy --out link.npy");
  fails(1, "which is no .npy array", "cleat predict run/model.safetensors x.npy --out run/best.safetensors");
  cr_assert(same_files("before", "run/model.safetensors"));
}

Test(never_silent, advice_is_near_and_names_stay_text) {
  fails(2, "\"a\\x1b[2J\\u202e\" (known:", "cleat \"$(printf 'a\\033[2J\\342\\200\\256')\"");
  error_state err = {0};
  const char *const known[] = {"relu", "flatten", "maxpool", "lstm", NULL};
  const char *const cases[][2] = {{"gru", "\"gru\" (known"},
                                  {"attention", "\"attention\" (known"},
                                  {"LSTM", "did you mean \"lstm\""},
                                  {"MaxPool2d", "did you mean \"maxpool\""},
                                  {"reul", "did you mean \"relu\""}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    fail_unknown(&err, "layer type", cases[i][0], known);
    expect_failure(&err, cases[i][1]);
  }
}
