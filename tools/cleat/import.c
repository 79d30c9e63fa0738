/* cleat import */
#include "command.h"

#include "import/kraken.h"
#include "model/saved.h"

static char *out_path;

/* It may replace an earlier import, but not Kraken's file or anything else. */
static bool check_out_path(error_state *err) {
  if (!is_plain_file(out_path)) return true;
  safetensors file;
  const bool is_model = safetensors_read(&(error_state){0}, out_path, &file) && holds_model(&file);
  safetensors_close(&file);
  return is_model || FAIL(err, "--out would replace %s, which is no saved model; choose another name", out_path);
}

static int run(const char *device, const char *const *operands, int count) {
  (void)count;
  if (!out_path) return wrong_usage(&import_command, "--out is missing");
  cleat_context *ctx = open_device(device);
  if (cleat_ok(ctx) && check_out_path(&ctx->error)) import_kraken(ctx, operands[0], out_path, &console);
  return conclude(ctx);
}

static const struct poptOption options[] = {
    {"out", 0, POPT_ARG_STRING, &out_path, 0, "the saved model to write", "MODEL.safetensors"}, POPT_TABLEEND};

const command import_command = {
    "import", "KRAKEN.safetensors --out MODEL.safetensors", "Convert one of Kraken's recognition models", 1, 1, options,
    run};
