/* cleat eval */
#include "evaluation.h"
#include "inference.h"

static int as_json;
static cleat_source target_lengths;

static int run(const char *device, const char *const *operands, int count) {
  cleat_predict_options options;
  if (!read_inference_options(&eval_command, &options)) return EXIT_USAGE;
  if (target_lengths.name) options.target_lengths = &target_lengths;
  const cleat_source inputs = {.name = operands[1]};
  const cleat_source targets = {.name = count == 3 ? operands[2] : NULL};
  cleat_context *ctx = open_device(device);
  cleat_model *model = open_model(ctx, operands[0]);
  const cleat_evaluation *result = cleat_evaluate(model, &inputs, targets.name ? &targets : NULL, &options);
  if (result) print_evaluation(result, as_json);
  return conclude(ctx);
}

static const struct poptOption options[] = {{"json", 0, POPT_ARG_NONE, &as_json, 0, "print JSON", NULL},
                                            {"target-lengths", 0, POPT_ARG_STRING, &target_lengths.name, 0,
                                             "an array of the target sequences' lengths", "FILE"},
                                            {.argInfo = POPT_ARG_INCLUDE_TABLE, .arg = inference_option_table},
                                            POPT_TABLEEND};

const command eval_command = {"eval",
                              "MODEL.safetensors {INPUTS TARGETS | TABLE | LINES_FOLDER} [OPTION...]",
                              "Measure a trained model on data with targets",
                              2,
                              3,
                              options,
                              run};
