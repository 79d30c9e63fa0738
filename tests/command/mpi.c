#include "io/safetensors.h"
#include "support/files.h"

#define MPIRUN "timeout 120 mpirun --allow-run-as-root --oversubscribe --bind-to none"

static void set_up(void) {
  enter_scratch_folder();
  write_blobs();
  setenv("POCL_MAX_PTHREAD_COUNT", "1", true);
  /* Open MPI's own memory is not this project's to check. */
  setenv("ASAN_OPTIONS", "detect_leaks=0", true);
}

TestSuite(mpi, .init = set_up, .fini = leave_scratch_folder);

static double largest_difference(const char *a, const char *b) {
  error_state err = {0};
  safetensors first;
  safetensors second;
  cr_assert(safetensors_read(&err, a, &first) && safetensors_read(&err, b, &second), "%s", err.message);
  double largest = 0;
  for (const named_array *t = first.tensors.items; t < first.tensors.items + first.tensors.count; t++)
    for (size_t i = 0; i < t->array.count; i++)
      largest = fmax(largest, fabs(array_get(&t->array, i) - array_get(safetensors_find(&second, t->name), i)));
  safetensors_close(&first), safetensors_close(&second);
  return largest;
}

static void expect_like_one_process(int ranks, const char *options) {
  succeeds("cleat train blobs.yaml --overwrite --out one %s", options);
  const outcome *run = succeeds(MPIRUN " -n %d cleat-mpi train blobs.yaml --overwrite --out many %s", ranks, options);
  cr_assert(strchr(run->out, '\n') == strrchr(run->out, '\n'), "only rank 0 prints:\n%s", run->out);
  cr_assert_lt(largest_difference("one/model.safetensors", "many/model.safetensors"), 1e-4, "%d ranks, %s", ranks,
               options);
  const char *const keys[] = {"loss", "valid_loss", "valid_accuracy"};
  for (int i = 0; i < COUNT_OF(keys); i++) {
    const double alone = json_field(succeeds("cat one/metrics.jsonl")->out, keys[i]);
    cr_assert_float_eq(json_field(succeeds("cat many/metrics.jsonl")->out, keys[i]), alone, 1e-4 * fmax(alone, 1));
  }
}

Test(mpi, twenty_steps_end_where_one_process_does) {
  expect_like_one_process(2, "--set batch_size=19 --set optimizer.clip_global_norm=0.1");
  expect_like_one_process(3, "--set batch_size=19 --set 'optimizer={rule: sgd, lr: 0.1, noise_eta: 0.001}'");
}

Test(mpi, several_buckets_frozen_layers_and_accumulation) {
  expect_like_one_process(
      2,
      "--set accumulate=2 --set loss.reduction=sum --set 'optimizer={rule: sgd, lr: 0.001}' --set 'model=[{type: "
      "dense, units: 9}, "
      "{type: dense, units: 600, frozen: true}, {type: dense, units: 600}, tanh, {type: dense, units: 500}, dense]'");
}

Test(mpi, a_graph_with_weighted_classes) {
  expect_like_one_process(2,
                          "--set batch_size=19 --set 'optimizer={rule: sgd, lr: 0.1}' "
                          "--set 'loss={type: cross_entropy, label_smoothing: 0.1, class_weights: [1, 4, 0.5]}' "
                          "--set 'model=[{type: reshape, shape: [2, 2]}, {type: gru, name: a, units: 4}, layernorm, "
                          "{type: attention, name: b, heads: 2}, {type: add, from: [a, b]}, global_avgpool, dense]'");
}

Test(mpi, an_empty_share_neither_hangs_nor_repeats_an_example) {
  write_npy("x.npy", SHAPE(5, 1), (float[]){1, 2, 3, 4, 5});
  write_npy("y.npy", SHAPE(5), (float[]){0, 1, -100, 1, 0});
  expect_like_one_process(2, "--set batch_size=4 --set optimizer=sgd --set optimizer.lr=0.1");
}

Test(mpi, running_statistics_are_averaged) {
  const char *options = "--set 'model=[batchnorm, dense]' --set batch_size=90 --set shuffle=false --set optimizer.lr=0";
  write_npy("y.npy", SHAPE(4), (float[]){0, 1, 0, 1});
  write_npy("x.npy", SHAPE(4, 1), (float[]){0, 2, 10, 16});
  succeeds(MPIRUN " -n 2 cleat-mpi train blobs.yaml --out run %s --set model.0.momentum=1", options);
  error_state err = {0};
  safetensors file;
  cr_assert(safetensors_read(&err, "run/model.safetensors", &file));
  cr_assert_float_eq(array_get(safetensors_find(&file, "0.running_mean"), 0), 7, 1e-5);
  cr_assert_float_eq(array_get(safetensors_find(&file, "0.running_var"), 0), (2 + 18) / 2.0, 1e-5);
  safetensors_close(&file);
}

Test(mpi, dropout_differs_between_ranks_and_noise_does_not) {
  cleat_context *ctx = test_context(CPU_PRESET);
  stream_id ids[2][2];
  for (uint32_t rank = 0; rank < 2; rank++) {
    cleat_seed(ctx, 5);
    ctx->replica = rank;
    ids[rank][0] = context_random(ctx, FOR_DROPOUT).id, ids[rank][1] = context_random(ctx, FOR_NOISE).id;
  }
  cr_assert(memcmp(&ids[0][0], &ids[1][0], sizeof(stream_id)) != 0 &&
            memcmp(&ids[0][1], &ids[1][1], sizeof(stream_id)) == 0);
}

Test(mpi, a_killed_rank_ends_the_job_and_any_count_of_ranks_resumes_it) {
  const char *train = "train blobs.yaml --out run --resume";
  const outcome *killed = shell(
      MPIRUN " -n 2 sh -c 'echo $$ >pid$OMPI_COMM_WORLD_RANK; exec cleat-mpi %s --set epochs=999999' 2>log & "
             "until grep -qs '^epoch 2/' log || ! kill -0 $!; do sleep 0.02; done; kill -KILL $(cat pid1); wait $!; "
             "echo $?; grep -i 'rank 1' log",
      train);
  cr_assert(starts_with(killed->out, "137\n") && strstr(killed->out, "rank 1"), "%s", killed->out);
  const int epochs = 2 + (int)json_field(succeeds("tail -1 run/metrics.jsonl")->out, "epoch");
  succeeds(MPIRUN " -n 3 cleat-mpi %s --set epochs=%d && cleat %s --set epochs=%d", train, epochs - 1, train, epochs);
  cr_assert_eq(json_field(succeeds("tail -1 run/metrics.jsonl")->out, "epoch"), epochs);
}

Test(mpi, an_error_on_one_rank_names_it_and_unlike_files_are_refused) {
  const char *train = "cleat-mpi train blobs.yaml --out run";
  fails(1, "rank 1 on ", MPIRUN " -n 1 %s : -n 1 %s --set data.train.inputs=absent.npy", train, train);
  succeeds("cp x.npy z.npy && printf 1 | dd of=z.npy bs=1 seek=200 conv=notrunc");
  fails(1, "its training data is not the same as rank 0's", MPIRUN " -n 1 %s : -n 1 %s --set data.train.inputs=z.npy",
        train, train);
  fails(1, "its optimizer is not the same", MPIRUN " -n 1 %s : -n 1 %s --set optimizer.lr=1", train, train);
  cr_assert_not(file_exists("run"));
}
