/* cleat export */
#include "command.h"

#include <cleat/model.h>

static char *onnx_path;

static int run(const char *device, const char *const *operands, int count) {
  (void)count;
  if (!onnx_path) return wrong_usage(&export_command, "--onnx is missing");
  cleat_context *ctx = open_device(device);
  cleat_model_export_onnx(cleat_model_load(ctx, operands[0]), onnx_path);
  return conclude(ctx);
}

static const struct poptOption options[] = {
    {"onnx", 0, POPT_ARG_STRING, &onnx_path, 0, "the file to write", "OUT.onnx"}, POPT_TABLEEND};

const command export_command = {
    "export", "MODEL.safetensors --onnx OUT.onnx", "Write a trained model as ONNX", 1, 1, options, run};
