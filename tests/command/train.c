#include "io/array_file.h"
#include "io/safetensors.h"
#include "support/files.h"
#include "support/pages.h"

static void set_up(void) {
  enter_scratch_folder();
  write_blobs();
}

TestSuite(train, .init = set_up, .fini = leave_scratch_folder);

static double last_metric(const char *run, const char *key) {
  return json_field(succeeds("cat %s/metrics.jsonl", run)->out, key);
}

/* The norm of a saved tensor's first `count` elements. */
static double saved_norm(const char *run, const char *name, size_t count) {
  error_state err = {0};
  char path[64];
  format_text(path, sizeof path, "%s/model.safetensors", run);
  safetensors file;
  cr_assert(safetensors_read(&err, path, &file) && safetensors_find(&file, name), "%s", err.message);
  double norm = 0;
  for (size_t i = 0; i < count; i++) norm = hypot(norm, array_get(safetensors_find(&file, name), i));
  safetensors_close(&file);
  return norm;
}

Test(train, then_eval_and_predict_agree) {
  succeeds("mkdir elsewhere && cd elsewhere && cleat train ../blobs.yaml --out ../run && grep -q '</svg>' "
           "../run/curves.svg");
  cr_assert(last_metric("run", "epoch") == 4 && last_metric("run", "valid_accuracy") == 1);
  const double valid_loss = last_metric("run", "valid_loss");
  const outcome *scores = succeeds("cleat eval run/model.safetensors x.npy y.npy --json");
  cr_assert(json_field(scores->out, "examples") == BLOBS && json_field(scores->out, "accuracy") == 1);
  cr_assert_float_eq(json_field(scores->out, "loss"), valid_loss, 1e-6);
  cr_assert(starts_with(succeeds("cleat predict run/model.safetensors x.npy")->out, "0\n1\n2\n0\n"));
  cr_assert_gt(json_field(succeeds("cleat predict run/model.safetensors x.npy --json")->out, "confidence"), 0.5);
  succeeds("cleat predict run/model.safetensors x.npy x.npy --out o.npy && grep -aF '(180, 3, )' o.npy");
  const outcome *partial = fails(1, "absent.npy", "cleat predict run/model.safetensors absent.npy x.npy");
  cr_assert(starts_with(partial->out, "\n0\n1\n"));
  fails(1, "examples are [1], and the model was built for [4]", "cleat eval run/model.safetensors y.npy y.npy");
}

Test(train, a_list_of_arrays_is_their_concatenation) {
  const float x[] = {1, 2, 3, 4, 8, 7, 6, 5, 0, 2, 0, 3};
  const float y[] = {0, 1, 2};
  write_npy("x.npy", SHAPE(3, 4), x);
  write_npy("y.npy", SHAPE(3), y);
  write_npy("x1.npy", SHAPE(1, 4), x);
  write_npy("x2.npy", SHAPE(2, 4), x + 4);
  write_npy("y1.npy", SHAPE(1), y);
  write_npy("y2.npy", SHAPE(2), y + 1);
  const char *train = "cleat train blobs.yaml --overwrite --set data.valid=0 --out";
  succeeds("%s a && %s b --set 'data.train={inputs: [x1.npy, x2.npy], targets: [y1.npy, y2.npy]}'", train, train);
  cr_assert(same_files("a/model.safetensors", "b/model.safetensors"));
  fails(1, "y.npy: its examples are [], and those of x.npy are [4]", "%s b --set 'data.train.inputs=[x.npy, y.npy]'",
        train);
  fails(1, "absent.npy", "%s b --set 'data.train.inputs=[x.npy, absent.npy]'", train);
}

Test(train, a_seed_gives_the_same_bits_and_every_engine_the_same_loss) {
  const char *train = "cleat train blobs.yaml --set data.valid=0.2 --out";
  succeeds("%s a && %s b && %s c --set seed=1", train, train, train);
  cr_assert(same_files("a/model.safetensors", "b/model.safetensors") &&
            !same_files("a/model.safetensors", "c/model.safetensors"));
  const char *const settings[] = {"CLEAT_MATMUL=clblast", "CLEAT_PRESET=gpu",
                                  "CLEAT_PRESET=gpu POCL_MAX_WORK_GROUP_SIZE=64"};
  for (int i = 0; i < COUNT_OF(settings); i++) {
    succeeds("%s %s b --overwrite", settings[i], train);
    cr_assert_float_eq(last_metric("b", "loss"), last_metric("a", "loss"), 1e-6, "%s", settings[i]);
  }
}

Test(train, accumulating_halves_equals_whole_batches) {
  succeeds("cleat train blobs.yaml --out whole --set batch_size=30");
  succeeds("cleat train blobs.yaml --out halves --set batch_size=15 --set accumulate=2");
  cr_assert_float_eq(last_metric("halves", "valid_loss"), last_metric("whole", "valid_loss"), 1e-6);
}

Test(train, init_frozen_layers_and_their_own_options) {
  succeeds("cleat train blobs.yaml --out first");
  succeeds("cleat train blobs.yaml --out second --init first/model.safetensors --set model.fc1.frozen=true "
           "--set 'model.out.optimizer={fixed_norm: 2, vectors: {fixed_norm: 0.5}}'");
  cr_assert_eq(saved_norm("second", "fc1.weight", 36), saved_norm("first", "fc1.weight", 36));
  cr_assert_float_eq(saved_norm("second", "out.weight", 9), 2, 1e-5);
  cr_assert_float_eq(saved_norm("second", "out.bias", 3), 0.5, 1e-5);
  succeeds("cleat train blobs.yaml --out third --set 'model.0.init={type: constant, value: 2}' --set "
           "model.0.optimizer.lr_scale=0");
  cr_assert_eq(saved_norm("third", "fc1.weight", 36), 12);
  fails(1, "tensor \"fc1.weight\": it is [9, 4], but the model's is [8, 4]",
        "cleat train blobs.yaml --out bad --init first/model.safetensors --set model.0.units=8");
}

Test(train, regression_and_binary_losses) {
  succeeds("cleat train blobs.yaml --out mse --set loss=mse --set epochs=20");
  cr_assert_lt(last_metric("mse", "valid_rmse"), 0.15);
  cr_assert_float_eq(pow(last_metric("mse", "valid_rmse"), 2), last_metric("mse", "valid_loss"), 1e-6);
  fails(1, "example 2 has the probability 2, outside 0 to 1",
        "cleat train blobs.yaml --out bce --set loss=binary_cross_entropy");
  float is_first[BLOBS];
  for (int i = 0; i < BLOBS; i++) is_first[i] = i % 3 == 0 ? 1 : 0;
  write_npy("y.npy", SHAPE(BLOBS), is_first);
  const outcome *classes = succeeds("cleat train blobs.yaml --out bce --set loss=binary_cross_entropy >&2 && cleat "
                                    "predict bce/model.safetensors x.npy");
  cr_assert(starts_with(classes->out, "1\n0\n0\n1\n"));
}

Test(train, batchnorm_is_reestimated_and_survives_a_last_batch_of_one) {
  const char *train = "cleat train blobs.yaml --overwrite --out run --set 'model=[{type: batchnorm}, relu, dense]'";
  succeeds("%s --set batch_size=%d", train, BLOBS - 1);
  cr_assert_eq(saved_norm("run", "0.num_batches_tracked", 1), 4);
  succeeds("%s --set batch_size=30 --set reestimate_batchnorm=true", train);
  error_state err = {0};
  array_file x;
  cr_assert(array_file_read(&err, "x.npy", &x));
  double mean = 0;
  for (size_t i = 0; i < BLOBS; i++) mean += array_get(&x.array, 4 * i) / BLOBS;
  bytes_release(&x.contents);
  cr_assert_float_eq(saved_norm("run", "0.running_mean", 1), mean, 1e-5);
  fails(1, "at least 2 examples in a batch", "%s --set batch_size=1", train);
}

Test(train, a_bad_batch_stops_the_run_unless_a_policy_handles_it) {
  succeeds("cleat train blobs.yaml --out run && cp run/model.safetensors good && cp x.npy bad.npy");
  succeeds("printf '\\377\\377\\377\\177' | dd of=bad.npy bs=1 seek=%d conv=notrunc", 128 + 40 * 16);
  const char *train =
      "cleat train blobs.yaml --overwrite --out run --set shuffle=false --set data.train.inputs=bad.npy";
  cr_assert(
      strstr(fails(1, "NaN or infinite in epoch 1, batch 3", "%s", train)->err, "example 40 is the first that holds"));
  cr_assert(same_files("good", "run/model.safetensors"));
  for (int shrink = 0; shrink < 2; shrink++) {
    succeeds("%s --set optimizer.nonfinite=%s", train, shrink ? "shrink" : "skip");
    cr_assert(last_metric("run", "nonfinite_steps") == 1 && last_metric("run", "valid_accuracy") == 1);
  }
}

Test(train, a_run_is_kept_from_overwriting_and_from_a_full_disk) {
  succeeds("cleat train blobs.yaml --out run && cp run/model.safetensors good");
  fails(1, "--overwrite", "cleat train blobs.yaml --out run");
  succeeds("cleat train blobs.yaml --out warm --set model.0.units=99999 --set epochs=1");
  fails(1, "run/checkpoint.safetensors: cannot write it",
        "ulimit -f 4000; cleat train blobs.yaml --out run --overwrite --set model.0.units=99999");
  cr_assert(same_files("good", "run/model.safetensors"));
  succeeds("cleat train blobs.yaml --out run --resume --set epochs=5");
  cr_assert_str_eq(succeeds("ls run")->out,
                   "best.safetensors\ncheckpoint.safetensors\ncurves.svg\nmetrics.jsonl\nmodel.safetensors\n");
}

Test(train, a_bad_model_file_gives_the_place_and_the_cause) {
  const char *const cases[][2] = {
      {"s/epochs/epocs/", "bad.yaml:10: unknown key \"epocs\"; did you mean \"epochs\"?"},
      {"s/units: 9/unit: 9/", "bad.yaml:5: unknown key \"unit\"; did you mean \"units\"?"},
      {"s/tanh/tanhh/", "bad.yaml:6: unknown layer type \"tanhh\""},
      {"s/, units: 9//", "bad.yaml:5: the key \"units\" is missing"},
      {"s/name: out/name: fc1/", "bad.yaml:7: dense \"fc1\": parameter \"fc1.weight\": the name is taken"},
      {"s/name: out/units: 2/", "y.npy: example 2 has the label 2, outside 0 to 1"},
      {"s/{type: tanh}/{type: reshape, shape: [2, 4]}/", "bad.yaml:6: reshape \"1\": the 9 elements"},
      {"s/lr: 0.03/lr: -1/", "bad.yaml:9: lr must be at least 0"},
      {"s/lr: 0.03/rho: 0/", "bad.yaml:9: the rule adam does not use rho"},
      {"s/rule: adam/variant: sgd_maxnorm/", "bad.yaml:9: optimizer: the variant sgd_maxnorm needs a max_norm"},
      {"s/lr: 0.03/lr_gamma: 0.5/", "bad.yaml:9: lr_gamma has no effect without lr_step"},
      {"s/name: out/activation: sigmoid/", "bad.yaml:7: cross_entropy takes logits"},
      {"s/batch_size/epochs/", "bad.yaml:11: the key \"epochs\" appears twice"},
      {"s/0.03}/0.03/", "not valid YAML"},
      {"s/^model:/model: \\&m\\n  - *m/", "nested or repeated too much"},
      {"s/units: 9/units: 2000000000/", "too large"},
  };
  for (int i = 0; i < COUNT_OF(cases); i++)
    fails(1, cases[i][1], "sed '%s' blobs.yaml >bad.yaml && cleat train bad.yaml --out run", cases[i][0]);
  fails(1, "--set optimizer.lrr=1: unknown key \"lrr\"", "cleat train blobs.yaml --out run --set optimizer.lrr=1");
  write_npy("y.npy", SHAPE(2), (float[]){0, 1});
  fails(1, "y.npy has 2 examples, but x.npy has 90", "cleat train blobs.yaml --out run");
  cr_assert_not(file_exists("run"));
}

Test(train, a_model_file_may_be_saved_in_any_encoding) {
  succeeds("cleat train blobs.yaml --out plain");
  const char *const ways[] = {"iconv -t UTF-16", "tr '\\n' '\\r'", "sed '1s/^/# caf\\xe9\\n/; s/$/\\r/'"};
  for (int i = 0; i < COUNT_OF(ways); i++)
    succeeds("%s <blobs.yaml >saved.yaml && cleat train saved.yaml --overwrite --out run && cmp "
             "plain/model.safetensors run/model.safetensors",
             ways[i]);
  fails(1, "indent with spaces", "sed 's/^  /\\t/' blobs.yaml >tabs.yaml && cleat train tabs.yaml --out none");
}

Test(train, a_program_predicts_from_floats_and_from_pixels) {
  succeeds("cleat train blobs.yaml --out run");
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_model *model = cleat_model_load(ctx, "run/model.safetensors");
  cr_assert_eq(cleat_predict_floats(model, (float[]){0, 0, 3, 0, 3, 0, 0, 0}, 2, (int[]){2, 4}), 2, "%s",
               cleat_error(ctx));
  cr_assert(cleat_prediction_at(model, 0)->values[0] == 2 && same_text(cleat_prediction_at(model, 1)->text, "0"));

  model = cleat_model_load(ctx, SOURCE_FOLDER "/tests/released/format-1.safetensors");
  const grey_image line = read_upright(SOURCE_FOLDER "/tests/released/line.png");
  cr_assert_eq(cleat_predict_line(model, line.pixels, line.width, line.height), 1, "%s", cleat_error(ctx));
  free(line.pixels);
  const outcome *printed =
      succeeds("cd '%s'/tests/released && cleat predict format-1.safetensors line.png | tr -d '\\n'", SOURCE_FOLDER);
  cr_assert(*printed->out && same_text(cleat_prediction_at(model, 0)->text, printed->out));
}

Test(train, short_forms_can_be_overridden) {
  write_text("short.yaml", "data: {train: &arrays {inputs: x.npy, targets: y.npy}, valid: 0.5}\n"
                           "model: [&layer {type: dense, units: 5}, {<<: *layer, units: 3}]\n"
                           "loss: cross_entropy\noptimizer: adamw\nshuffle: NO\nepochs: 1\n");
  const outcome *run = succeeds("cleat train short.yaml --out run --set optimizer.lr=0.1 --set data.valid.inputs=x.npy "
                                "--set data.valid.targets=y.npy");
  cr_assert(strstr(run->err, "training 43 weights on 90 examples, validating on 90"), "%s", run->err);
}

Test(train, the_reported_loss_does_not_depend_on_the_batches) {
  float labels[BLOBS];
  for (int i = 0; i < BLOBS; i++) labels[i] = (float)(i < 50 && i % 7 ? -100 : i % 3);
  write_npy("y.npy", SHAPE(BLOBS), labels);
  for (int summed = 0; summed < 2; summed++) {
    succeeds("cleat train blobs.yaml --overwrite --out run --set optimizer.lr=0 --set loss.reduction=%s",
             summed ? "sum" : "mean");
    const double loss = last_metric("run", "loss");
    cr_assert_float_eq(last_metric("run", "valid_loss"), loss, 1e-6);
    cr_assert_float_eq(json_field(succeeds("cleat eval run/model.safetensors x.npy y.npy --json")->out, "loss"), loss,
                       1e-6);
  }
  write_npy("y.npy", SHAPE(BLOBS), (float[BLOBS]){0});
  fails(1, "every target is ignored", "cleat train blobs.yaml --out none --set loss.ignore_index=0");
}

Test(train, pixels_in_another_type_are_not_misread) {
  write_bytes("bytes", "\0\0\x08\1\0\0\0\2\xff\1", 10);
  write_npy("labels.npy", SHAPE(2), (float[]){0, 1});
  write_npy("floats.npy", SHAPE(2), (float[]){255, 1});
  succeeds("cleat train blobs.yaml --out run --set 'data={train: {inputs: bytes, targets: labels.npy}}'");
  fails(1, "floats.npy: example 0 holds 255, but the model was trained on bytes",
        "cleat predict run/model.safetensors floats.npy");
  succeeds("touch target && ln -s target link && cleat predict run/model.safetensors bytes --out link && test -L link "
           "-a -s target");
}
