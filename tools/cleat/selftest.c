/* cleat selftest */
#include "command.h"

#include "base/folder.h"
#include "verify/cases.h"
#include "verify/vector.h"

static char *folder;
static int lists_builds, quick;

typedef struct {
  int passed, failed;
} score;

static void record(cleat_context *ctx, score *s) {
  if (cleat_ok(ctx)) {
    s->passed++;
    return;
  }
  s->failed++;
  fputs("FAILED ", stdout);
  print_as_plain_text(stdout, cleat_error(ctx));
  putchar('\n');
  cleat_clear_error(ctx);
}

static void run_folder(cleat_context *ctx, score *s) {
  path_list paths = {0};
  if (folder_list(&ctx->error, folder, &paths)) {
    for (int i = 0; i < paths.count && cleat_ok(ctx); i++) {
      if (!has_extension(paths.items[i], ".safetensors")) continue;
      bytes contents;
      if (file_read(&ctx->error, paths.items[i], LARGEST_JSON, &contents))
        vector_run(ctx, &(embedded_file){paths.items[i], contents.data, contents.size});
      free(contents.data);
      record(ctx, s);
    }
    if (s->passed + s->failed == 0) error_set(&ctx->error, "%s holds no *.safetensors vectors", folder);
  }
  path_list_clear(&paths);
}

static void run_cases(cleat_context *ctx, const host_case *cases, score *s) {
  for (const host_case *which = cases; which->name && cleat_ok(ctx); which++) {
    if (quick && which->large) continue;
    host_case_run(ctx, which);
    record(ctx, s);
  }
}

static void run_built_in(cleat_context *ctx, score *s) {
  for (const embedded_file *file = builtin_vectors; file->name && cleat_ok(ctx); file++) {
    vector_run(ctx, file);
    record(ctx, s);
  }
  for (const host_case *const *cases = host_case_lists; *cases; cases++) run_cases(ctx, *cases, s);
}

static void list_builds(const cleat_context *ctx) {
  for (int i = 0; i < ctx->programs.count; i++) {
    const built_kernel *built = &ctx->programs.items[i];
    printf("%s.cl %s\n", built->id.file, options_for(ctx, &built->id, built->group).text);
  }
}

static int run(const char *device, const char *const *operands, int count) {
  (void)operands;
  (void)count;
  cleat_context *ctx = open_device(device);
  score s = {0};
  if (cleat_ok(ctx)) {
    /* Oclgrind would take the NaN for a value that had been written. */
    ctx->pool.poisons = !ctx->device.checks_memory;
    (folder ? run_folder : run_built_in)(ctx, &s);
  }
  if (lists_builds && ctx) list_builds(ctx);
  if (s.passed + s.failed > 0) printf("%d passed, %d failed\n", s.passed, s.failed);
  return conclude(ctx) != EXIT_SUCCESS || s.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct poptOption options[] = {
    {"vectors", 0, POPT_ARG_STRING, &folder, 0, "run a folder's vectors, not the built-in ones", "DIR"},
    {"quick", 0, POPT_ARG_NONE, &quick, 0, "leave out the large cases", NULL},
    {"builds", 0, POPT_ARG_NONE, &lists_builds, 0, "list each kernel's source file and defines", NULL},
    POPT_TABLEEND};

const command selftest_command = {
    "selftest", "[OPTION...]", "Check the device's results against reference vectors", 0, 0, options, run};
