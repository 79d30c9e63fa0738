#include "support/files.h"

static void set_up(void) {
  enter_scratch_folder();
  write_blobs();
  write_text("noisy.yaml", "data: {train: {inputs: x.npy, targets: y.npy}, valid: 0.2}\n"
                           "model: [{type: dense, units: 9}, batchnorm, relu, {type: dropout, rate: 0.3}, dense]\n"
                           "loss: cross_entropy\nepochs: 3\nbatch_size: 7\naccumulate: 2\n"
                           "optimizer: {rule: adam, lr: 0.02,  warmup_steps: 9, noise_eta: 0.001}\n");
}

TestSuite(resume, .init = set_up, .fini = leave_scratch_folder);

static void expect_same_runs(const char *a, const char *b) {
  succeeds("cmp %s/model.safetensors %s/model.safetensors && cmp %s/best.safetensors %s/best.safetensors", a, b, a, b);
  succeeds(
      "for run in %s %s; do sed 's/\"seconds\": [^,]*//' $run/metrics.jsonl >$run.lines; done; cmp %s.lines %s.lines",
      a, b, a, b);
}

Test(resume, killed_again_and_again_it_ends_with_the_same_bits) {
  const char *train = "cleat train noisy.yaml --set epochs=40 --resume --out";
  succeeds("%s whole", train);
  /* Each kill comes a random time after the run has begun, however long starting takes. */
  random_stream random = random_open(0, FOR_WEIGHTS, 0);
  int kills = 0;
  while (shell("rm -f log; %s broken --set checkpoint_minutes=0 2>log & "
               "until grep -qs 'cleat:' log || ! kill -0 $!; do sleep 0.01; done; sleep %.3f; kill -KILL $!; wait $!",
               train, random_uniform(&random, 0, 0.1 + 0.01 * kills))
             ->status == 128 + 9)
    kills++;
  cr_assert_geq(kills, 3);
  expect_same_runs("whole", "broken");
  succeeds("! ls broken | grep tmp");
}

Test(resume, a_signal_saves_and_epochs_may_be_raised) {
  const char *const signals[] = {"INT", "TERM"};
  for (int i = 0; i < COUNT_OF(signals); i++)
    fails(1, "--resume goes on",
          "rm -f log; cleat train noisy.yaml --set epochs=999999 --resume --out run 2>log & "
          "until grep -qs '^epoch' log || ! kill -0 $!; do sleep 0.01; done; kill -%s $!; wait $!; status=$?; cat log "
          ">&2; exit $status",
          signals[i]);
  const int epochs = 2 + (int)json_field(succeeds("tail -1 run/metrics.jsonl")->out, "epoch");
  succeeds(
      "cleat train noisy.yaml --set epochs=%d --out whole && cleat train noisy.yaml --set epochs=%d --out run --resume",
      epochs, epochs);
  expect_same_runs("whole", "run");
  cr_assert(strstr(succeeds("cleat train noisy.yaml --out run --resume")->err, "already ended"));
  succeeds("rm run/model.safetensors && cleat train noisy.yaml --out run --resume");
  expect_same_runs("whole", "run");
}

static bool stop_at_once(void *user, const cleat_progress *now) {
  *(int *)user = now->examples_done;
  return false;
}

Test(resume, from_c_in_the_middle_of_an_epoch) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_train_options options;
  cleat_train_options_init(&options);
  cr_assert_eq(cleat_train(ctx, "noisy.yaml", "whole", &options), CLEAT_RUN_FINISHED, "%s", cleat_error(ctx));
  int examples = 0;
  options.resume = true, options.progress = stop_at_once, options.user = &examples;
  for (int step = 1; step <= 3; step++) {
    cr_assert_eq(cleat_train(ctx, "noisy.yaml", "run", &options), CLEAT_RUN_STOPPED, "%s", cleat_error(ctx));
    cr_assert_eq(examples, 14 * step);
  }
  options.progress = NULL;
  cr_assert_eq(cleat_train(ctx, "noisy.yaml", "run", &options), CLEAT_RUN_FINISHED);
  expect_same_runs("whole", "run");
}

static bool stop_after_last_batch(void *user, const cleat_progress *now) {
  (void)user;
  return now->examples_done < now->examples;
}

Test(resume, between_an_epochs_last_batch_and_its_validation) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_train_options options;
  cleat_train_options_init(&options);
  options.progress = stop_after_last_batch;
  cr_assert_eq(cleat_train(ctx, "noisy.yaml", "run", &options), CLEAT_RUN_STOPPED, "%s", cleat_error(ctx));
  succeeds("test -e run/checkpoint.safetensors && test ! -e run/metrics.jsonl");
  options.progress = NULL, options.resume = true;
  cr_assert_eq(cleat_train(ctx, "noisy.yaml", "run", &options), CLEAT_RUN_FINISHED, "%s", cleat_error(ctx));
  cr_assert_eq(cleat_train(ctx, "noisy.yaml", "whole", NULL), CLEAT_RUN_FINISHED);
  expect_same_runs("whole", "run");
}

/* Gives the first weight after steps `first` to `end` of a loop of the caller's own, saving after the third. */
static float own_loop(int first, int end) {
  close_contexts();
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_seed(ctx, first ? 99 : 1);
  cleat_params *params = cleat_params_create(ctx);
  cleat_layer *layer = cleat_dense_create(params, "out", 4, 3, NULL);
  cleat_optimizer *optimizer = cleat_optimizer_create(params, NULL);
  cleat_batches *batches = cleat_batches_create(cleat_dataset_from_arrays(ctx, "x.npy", "y.npy", CLEAT_INT32), 9, true);
  cleat_tape *tape = cleat_tape_create(ctx);
  double best = 0;
  if (first)
    cr_assert(cleat_checkpoint_load(optimizer, batches, &best, 1, "own") && best == 0.3, "%s", cleat_error(ctx));
  cleat_tensor *x;
  cleat_tensor *labels;
  for (int step = first; step < end; step++, cleat_tape_reset(tape)) {
    if (!cleat_batches_next(batches, &x, &labels)) cleat_batches_next(batches, &x, &labels);
    cleat_backward(tape,
                   cleat_cross_entropy(tape, cleat_apply(tape, layer, cleat_dropout(tape, x, 0.2)), labels, NULL));
    cleat_optimizer_step(optimizer);
    if (step == 1) cleat_optimizer_set_lr(optimizer, 0.05);
    if (step == 2) cleat_checkpoint_save(optimizer, batches, &(double){0.3}, 1, "own");
  }
  float weights[12];
  cr_assert(cleat_read(cleat_param(params, "out.weight"), weights, 12) && cleat_batches_epoch(batches) == 1);
  return weights[0];
}

Test(resume, a_loop_of_ones_own) {
  const float unbroken = own_loop(0, 15);
  cr_assert_eq(own_loop(3, 15), unbroken);
}

Test(resume, the_best_model_and_patience_outlast_a_stop) {
  float wrong[BLOBS];
  for (int i = 0; i < BLOBS; i++) wrong[i] = (float)((i + 1) % 3);
  write_npy("wrong.npy", SHAPE(BLOBS), wrong);
  const char *train = "cleat train blobs.yaml --set data.valid.targets=wrong.npy --set patience=3 --out run --resume";
  succeeds("%s --set epochs=1 && cp run/model.safetensors first && %s --set epochs=2", train, train);
  cr_assert(strstr(succeeds("%s --set epochs=50", train)->err, "has not improved since epoch 1"));
  cr_assert(same_files("first", "run/best.safetensors") &&
            json_field(succeeds("cat run/metrics.jsonl")->out, "epoch") == 4);
  fails(1, "patience needs validation", "cleat train blobs.yaml --out none --set data.valid=0 --set patience=1");
}

Test(resume, refuses_what_does_not_fit_and_tells_of_what_has_changed) {
  const char *resume = "cleat train noisy.yaml --out run --resume";
  succeeds("%s && cp run/checkpoint.safetensors good", resume);
  fails(1, "the batch_size was 7, and is now 8", "%s --set batch_size=8", resume);
  fails(1, "layers or loss have changed", "%s --set model.0.units=8", resume);
  fails(1, "it is of the rule adam", "%s --set optimizer=sgd", resume);
  fails(1, "the validation data was",
        "cp x.npy z.npy && printf 1 | dd of=z.npy bs=1 seek=200 conv=notrunc && %s --set data.train.inputs=z.npy",
        resume);
  fails(2, "exclude each other", "%s --overwrite", resume);
  fails(1, "in use by another run", "flock run %s", resume);
  fails(1, "it is in format 2, and this release reads up to 1",
        "LC_ALL=C sed 's/cleat_checkpoint\":\"1/cleat_checkpoint\":\"2/' good >run/checkpoint.safetensors && %s",
        resume);
  const char *const damage[] = {"head -c -9 good", "head -c -1 good; printf x", "LC_ALL=C sed 's/tally/tolly/' good",
                                "LC_ALL=C sed 's/0.bias/0.bios/' good", ":"};
  for (int i = 0; i < COUNT_OF(damage); i++)
    fails(1, i ? "it is damaged" : "truncated", "{ %s; } >run/checkpoint.safetensors && %s", damage[i], resume);
  const outcome *moved = succeeds("cp good run/checkpoint.safetensors && CLEAT_PRESET=gpu %s --set epochs=4", resume);
  cr_assert(strstr(moved->err, "will not be bit-exact") && strstr(moved->err, "epoch 4/4"), "%s", moved->err);
  fails(1, "without a checkpoint", "rm run/checkpoint.safetensors && %s", resume);
}

Test(resume, the_first_formats_checkpoint_goes_on) {
  succeeds("cp -r '%s'/tests/released/run-1 run && chmod -R u+w run", SOURCE_FOLDER);
  const char *train = "cleat train run/model.yaml --set epochs=21";
  succeeds("%s --out run --resume && %s --out whole", train, train);
  const double resumed = json_field(succeeds("cat run/metrics.jsonl")->out, "valid_loss");
  cr_assert_float_eq(resumed, json_field(succeeds("cat whole/metrics.jsonl")->out, "valid_loss"), 1e-5);
  cr_assert_str_eq(succeeds("cleat predict run/table-model.safetensors run/rows.csv | head -2")->out, "small\nlarge\n");
}
