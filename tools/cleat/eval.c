/* cleat eval */
#include "evaluation.h"
#include "inference.h"

#include "io/audio_file.h"
#include "io/image.h"

#include <limits.h>

static int as_json;
static char *report;
static cleat_source target_lengths;

static bool is_text_file(const char *path) {
  return has_extension(path, ".txt") || has_extension(path, ".csv") || has_extension(path, ".tsv");
}

/* Two paths are otherwise the inputs and the targets. */
static bool hold_own_targets(const char *const *paths) {
  const char *second = paths[1];
  if (is_text_file(paths[0]) && is_text_file(second)) return true;
  return is_folder(second) || has_extension(second, ".xml") || image_extension_of(second) >= 0 ||
         has_audio_extension(second);
}

static const cleat_evaluation *evaluate(cleat_context *ctx, cleat_model *model, const char *const *paths, int count,
                                        const cleat_predict_options *options) {
  cleat_source *sources = NEW(&ctx->error, cleat_source, count);
  if (!sources) return NULL;
  for (int i = 0; i < count; i++) sources[i].name = paths[i];
  const bool has_targets = count == 2 && !hold_own_targets(paths);
  const cleat_evaluation *result = count == 1 || has_targets
                                       ? cleat_evaluate(model, sources, has_targets ? &sources[1] : NULL, options)
                                       : cleat_evaluate_all(model, sources, count, options);
  free(sources);
  return result;
}

static int run(const char *device, const char *const *operands, int count) {
  cleat_predict_options options;
  if (!read_inference_options(&eval_command, &options)) return EXIT_USAGE;
  if (count > 3 && !hold_own_targets(operands + 1))
    return wrong_usage(&eval_command, "unexpected argument %s", operands[3]);
  if (target_lengths.name) options.target_lengths = &target_lengths;
  options.report = report;
  cleat_context *ctx = open_device(device);
  const cleat_evaluation *result = evaluate(ctx, open_model(ctx, operands[0]), operands + 1, count - 1, &options);
  if (result) print_evaluation(result, as_json);
  return conclude(ctx);
}

static const struct poptOption options[] = {
    {"json", 0, POPT_ARG_NONE, &as_json, 0, "print JSON", NULL},
    {"report", 0, POPT_ARG_STRING, &report, 0, "write a page that shows the worst-read lines", "FILE.html"},
    {"target-lengths", 0, POPT_ARG_STRING, &target_lengths.name, 0, "an array of the target sequences' lengths",
     "FILE"},
    {.argInfo = POPT_ARG_INCLUDE_TABLE, .arg = inference_option_table},
    POPT_TABLEEND};

const command eval_command = {"eval",
                              "MODEL.safetensors {INPUTS TARGETS | PATH...} [OPTION...]",
                              "Measure a trained model on data with targets",
                              2,
                              INT_MAX,
                              options,
                              run};
