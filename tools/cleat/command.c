#include "command.h"

#include "base/text.h"
#include "ops/product_check.h"

#include <sched.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

const char *program_name = "cleat";

static void print_notice(void *user, const char *message) {
  (void)user;
  fprintf(stderr, "%s: ", program_name);
  print_as_plain_text(stderr, message);
  fputc('\n', stderr);
}

const listener console = {.hear = print_notice};

/* PoCL's threads run faster pinned. It pins thread i to CPU i, so that is safe only if all the CPUs are ours. */
static void pin_pocl_threads(void) {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) == sysconf(_SC_NPROCESSORS_CONF) &&
      !getenv("POCL_MAX_PTHREAD_COUNT") && !getenv("POCL_CPU_MAX_CU_COUNT"))
    setenv("POCL_AFFINITY", "1", false);
#endif
}

/* CLBlast prints a failed build's log on standard output, which is for results. */
static void build_clblast_aside(cleat_context *ctx) {
  const int results = uses_engine(&ctx->preset, ENGINE_CLBLAST) && fflush(stdout) == 0 ? dup(STDOUT_FILENO) : -1;
  if (results < 0) return;
  dup2(STDERR_FILENO, STDOUT_FILENO);
  clblast_is_sound_for(ctx, 1, 1, 1);
  fflush(stdout);
  dup2(results, STDOUT_FILENO);
  close(results);
}

cleat_context *open_device(const char *device) {
  cleat_context *ctx = open_device_to_tune(device);
  if (cleat_ok(ctx)) build_clblast_aside(ctx);
  return ctx;
}

cleat_context *open_device_to_tune(const char *device) {
  pin_pocl_threads();
  cleat_context *ctx = cleat_open(device);
  if (cleat_ok(ctx)) announce_device(ctx);
  return ctx;
}

void announce_device(cleat_context *ctx) {
  fprintf(stderr, "device: %s (%s, %s preset, %s matmul)\n", ctx->device.name, device_kind_name(ctx->device.kind),
          preset_names[ctx->preset.kind], engine_names[ctx->preset.engine]);
  if (*cleat_warnings(ctx)) notify(&console, "%s", cleat_warnings(ctx));
  ctx->warned = &console;
}

bool overrides_are_pairs(const command *used, const char *const *overrides) {
  for (; overrides && *overrides; overrides++) {
    if (**overrides != '=' && strchr(*overrides, '=')) continue;
    wrong_usage(used, "--set %s: expected KEY=VALUE", *overrides);
    return false;
  }
  return true;
}

void print_profile(cleat_context *ctx, int steps) {
  if (!profile_collect(ctx)) return;
  const profile_row *rows = ctx->profile.rows.items;
  const profile_row *end = rows + ctx->profile.rows.count;
  double total = 0;
  for (const profile_row *row = rows; row < end; row++) total += row->seconds;
  fprintf(stderr, "  %-40s %10s %12s %7s\n", "kernel", "launches", "ms", "share");
  for (const profile_row *row = rows; row < end; row++)
    fprintf(stderr, "  %-40s %10.0f %12.3f %6.1f%%\n", row->name, (double)row->launches / steps,
            1e3 * row->seconds / steps, total > 0 ? 100 * row->seconds / total : 0);
  fprintf(stderr, "  %-40s %10s %12.3f\n", "all", "", 1e3 * total / steps);
}

int conclude(cleat_context *ctx) {
  const bool ok = cleat_ok(ctx);
  if (!ok) notify(&console, "%s", cleat_error(ctx));
  cleat_close(ctx);
  return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

int wrong_usage(const command *used, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char message[ERROR_CAPACITY];
  format_list(message, sizeof message, format, arguments);
  fprintf(stderr, "%s %s: ", program_name, used->name);
  print_as_plain_text(stderr, message);
  fprintf(stderr, "\nUsage: %s %s %s\nSee %s %s --help.\n", program_name, used->name, used->operands, program_name,
          used->name);
  va_end(arguments);
  return EXIT_USAGE;
}
