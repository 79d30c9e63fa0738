#include "faults/injection.h"
#include "runtime/context.h"
#include "support/files.h"

SUITE_WITH_FILES(faults);

/* The sanitizers are too slow to try every call. */
#ifdef __SANITIZE_ADDRESS__
enum { STRIDE = 13 };
#else
enum { STRIDE = 1 };
#endif

static bool same_bytes(const char *path, bytes expected) {
  error_state err = {0};
  bytes found;
  const bool same =
      file_map(&err, path, &found) && found.size == expected.size && memcmp(found.data, expected.data, found.size) == 0;
  bytes_release(&found);
  return same;
}

/* Opens a device, trains, resumes and predicts. */
static bool work(error_state *problem) {
  cleat_context *ctx = cleat_open(NULL);
  cleat_train(ctx, "m.yaml", "run", &(cleat_train_options){sizeof(cleat_train_options), .overwrite = true});
  cleat_train(ctx, "m.yaml", "run", &(cleat_train_options){sizeof(cleat_train_options), .resume = true});
  const bool done = cleat_predict_file(cleat_model_load(ctx, "run/model.safetensors"), "t.csv") == 4 && cleat_ok(ctx);
  format_text(problem->message, sizeof problem->message, "%s", cleat_error(ctx));
  cleat_close(ctx);
  return done;
}

/* A few failures are rightly got over, as a buffer's is by emptying the pool. The result must then be unchanged. */
Test(faults, each_allocation_and_opencl_call_in_turn) {
  write_text("t.csv", "x,c,y\n1,a,p\n2,b,q\n3,a,p\n4,b,q\n");
  write_text("m.yaml", "data: {train: {table: t.csv, target: y}, valid: 0.5}\nmodel: [batchnorm, dense]\nloss: "
                       "cross_entropy\nepochs: 1\n");
  error_state problem = {0};
  bytes expected;
  cr_assert(work(&problem) && file_read(&problem, "run/model.safetensors", LARGEST_JSON, &expected), "%s",
            problem.message);
  long errors = 0;
  long faults = 0;
  for (const char *call = ""; call; faults++) {
    const long which = 1 + STRIDE * faults;
    long blocks;
    long objects;
    inject_fault(which);
    const bool done = work(&problem);
    call = end_injection(&blocks, &objects);
    if (blocks || objects || (!done && !*problem.message) || !same_bytes("run/model.safetensors", expected))
      cr_assert_fail("call %ld, %s: %ld blocks and %ld objects leaked; \"%s\"", which, call ? call : "none", blocks,
                     objects, problem.message);
    errors += !done;
  }
  bytes_release(&expected);
  cr_assert(STRIDE * faults > 1000 && 10 * errors > 9 * faults, "%ld errors from %ld faults", errors, faults);
  succeeds("! ls run | grep tmp");
}

/* Returns how many calls it could fail. */
static long fail_each_call(cleat_context *ctx, bool (*attempt)(cleat_context *ctx, void *subject), void *subject) {
  cr_assert(attempt(ctx, subject), "%s", cleat_error(ctx));
  long which = 1;
  for (const char *call = ""; call; which++) {
    long blocks;
    long objects;
    inject_fault(which);
    const bool has_succeeded = attempt(ctx, subject);
    call = end_injection(&blocks, &objects);
    cr_assert(has_succeeded == cleat_ok(ctx) && blocks == 0, "call %ld, %s: %ld blocks leaked", which,
              call ? call : "none", blocks);
    ctx->lost = false; /* as a failed transfer would have it */
    cleat_clear_error(ctx);
  }
  return which;
}

static bool create_model(cleat_context *ctx, void *description) {
  cleat_model *model = cleat_model_create(ctx, description);
  const bool is_made = model != NULL;
  cleat_model_destroy(model);
  return is_made;
}

Test(faults, each_allocation_in_reading_blocks) {
  char description[] = "input: {shape: [2]}\nloss: {type: cross_entropy, class_weights: {1: 2}}\nmodel:\n"
                       "- {type: block, name: b, repeat: 2, frozen: true, with: {s: 0.1}, 0: {a: {slope: 1}}, "
                       "layers: [{type: leaky_relu, name: a, slope: $s}, {type: add, from: [a, input]}]}";
  cleat_context *ctx = cleat_open(NULL);
  cr_assert_gt(fail_each_call(ctx, create_model, description), 200);
  cleat_close(ctx);
}

static bool export_model(cleat_context *ctx, void *model) {
  const bool is_written = cleat_model_export_onnx(model, "model.onnx");
  pool_drain(ctx); /* whose buffers would pass for leaks */
  return is_written;
}

Test(faults, each_allocation_in_exporting) {
  cleat_context *ctx = cleat_open(NULL);
  cleat_model *model = cleat_model_create(ctx, "input: {shape: [1, 2, 4], lengths: true}\nloss: mse\n"
                                               "model: [maxpool, batchnorm, columns, positions, attention, {type: "
                                               "lstm, units: 1, learn_init: true, output: last}]");
  cr_assert_gt(fail_each_call(ctx, export_model, model), 500);
  cleat_close(ctx);
}
