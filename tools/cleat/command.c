#include "command.h"

#include "train/saved_model.h"

#include <math.h>
#include <sched.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>
#include <utf8proc.h>

static void print_notice(void *user, const char *message) {
  (void)user;
  fprintf(stderr, "cleat: %s\n", message);
}

const listener console = {print_notice, NULL};

/* PoCL's threads run faster pinned. It pins thread i to CPU i, so that is safe only if all the CPUs are ours. */
static void pin_pocl_threads(void) {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) == sysconf(_SC_NPROCESSORS_CONF) &&
      !getenv("POCL_MAX_PTHREAD_COUNT") && !getenv("POCL_CPU_MAX_CU_COUNT"))
    setenv("POCL_AFFINITY", "1", false);
#endif
}

cleat_context *open_device(const char *device) {
  pin_pocl_threads();
  cleat_context *ctx = cleat_open(device);
  if (cleat_ok(ctx))
    fprintf(stderr, "device: %s (%s, %s preset, %s matmul)\n", ctx->device.name, device_kind_name(ctx->device.kind),
            preset_names[ctx->preset.kind], engine_names[ctx->preset.engine]);
  return ctx;
}

model *open_model(cleat_context *ctx, const char *path, int beam_width) {
  model *m = cleat_ok(ctx) ? model_open(ctx, path) : NULL;
  if (m && beam_width) m->goal.ctc.beam_width = beam_width;
  if (!m || !beam_width || m->goal.kind == CTC) return m;
  error_set(&ctx->error, "%s: --beam is for models trained with ctc", path);
  model_destroy(m);
  return NULL;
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
  fprintf(stderr, "cleat %s: ", used->name);
  vfprintf(stderr, format, arguments);
  fprintf(stderr, "\nUsage: cleat %s %s\nSee cleat %s --help.\n", used->name, used->operands, used->name);
  va_end(arguments);
  return EXIT_USAGE;
}

void print_json_number(double value) {
  if (isfinite(value))
    printf("%.9g", value);
  else
    fputs("null", stdout);
}

void print_json_text(const char *text) {
  putchar('"');
  for (utf8proc_ssize_t size; *text; text += size > 0 ? size : 1) {
    utf8proc_int32_t code;
    size = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &code);
    if (size < 0 || code < ' ' || code == '"' || code == '\\')
      printf("\\u%04x", size < 0 ? 0xfffdU : (unsigned)code);
    else
      fwrite(text, 1, (size_t)size, stdout);
  }
  putchar('"');
}
