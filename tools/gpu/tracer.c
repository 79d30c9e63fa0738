/* Traces cleat on a disguised device, for counts.py. See disguise.c and trace.h.
 *
 *   gpu-tracer bench NAME...       a step of each workload, after the line "step NAME"
 *   gpu-tracer run NAME [SIZE...]  the same for one, whose kernels really run
 *   gpu-tracer train MODEL OUT     a whole training
 *   gpu-tracer selftest            all that the self-test builds
 *
 * It ends with a line "variant FILE DEFINES" for each kernel that was built. */
#include "trace.h"

#include "base/text.h"
#include "tune/workloads.h"
#include "verify/cases.h"
#include "verify/vector.h"

#include <stdio.h>

static void trace_step(cleat_context *ctx, const char *name, char *const *given_sizes, int size_count, bool runs) {
  const workload *work = workload_find(&ctx->error, name);
  if (!work) return;
  int sizes[WORKLOAD_SIZES];
  for (int i = 0; i < WORKLOAD_SIZES; i++)
    sizes[i] = i < size_count ? (int)strtol(given_sizes[i], NULL, 10) : work->sizes[i];
  bench b = bench_open(ctx, work, sizes);
  bench_time(&b, 1);
  printf("step %s\n", name);
  trace_runs_kernels = runs;
  bench_time(&b, 1);
  trace_runs_kernels = false;
  puts("step");
  bench_close(&b);
}

/* No kernel runs, so every result is wrong. */
static void trace_selftest(cleat_context *ctx) {
  for (const embedded_file *file = builtin_vectors; file->name; file++) {
    vector_run(ctx, file);
    cleat_clear_error(ctx);
  }
  for (const host_case *const *cases = host_case_lists; *cases; cases++)
    for (const host_case *which = *cases; which->name; which++) {
      host_case_run(ctx, which);
      cleat_clear_error(ctx);
    }
}

/* For the same reason, it ends by finding no loss. */
static void trace_training(cleat_context *ctx, const char *model_file, const char *folder) {
  trace_sleeps = true;
  cleat_train(ctx, model_file, folder, &(cleat_train_options){sizeof(cleat_train_options), .overwrite = true});
  if (strstr(cleat_error(ctx), "had a finite loss")) cleat_clear_error(ctx);
}

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "";
  cleat_context *ctx = cleat_open(NULL);
  if (!ctx) return EXIT_FAILURE;
  ctx->trust.waived = true;
  trace_shares_programs = !same_text(mode, "run");
  if (same_text(mode, "bench"))
    for (int i = 2; i < argc; i++) trace_step(ctx, argv[i], NULL, 0, false);
  else if (same_text(mode, "run") && argc > 2)
    trace_step(ctx, argv[2], argv + 3, argc - 3, true);
  else if (same_text(mode, "train") && argc == 4)
    trace_training(ctx, argv[2], argv[3]);
  else if (same_text(mode, "selftest"))
    trace_selftest(ctx);
  else
    error_set(&ctx->error, "the first word must be bench, run, train or selftest");
  for (int i = 0; i < ctx->programs.count; i++) {
    const built_kernel *built = &ctx->programs.items[i];
    printf("variant %s.cl %s\n", built->id.file, options_for(ctx, &built->id, built->group).text);
  }
  const bool clean = cleat_ok(ctx) && !*cleat_warnings(ctx);
  if (!clean) fprintf(stderr, "%s%s\n", cleat_error(ctx), cleat_warnings(ctx));
  cleat_close(ctx);
  return clean ? EXIT_SUCCESS : EXIT_FAILURE;
}
