/* cleat eval */
#include "inference.h"

#include "base/numeric.h"

static int as_json;
static cleat_source target_lengths;

static int count_confusions_shown(const cleat_evaluation *result) {
  enum { MOST_SHOWN = 10 };
  return min_int(result->confusion_count, MOST_SHOWN);
}

static void print_confusions_as_json(const cleat_evaluation *result) {
  fputs(", \"confusions\": [", stdout);
  for (int i = 0; i < count_confusions_shown(result); i++) {
    const cleat_confusion *confusion = &result->confusions[i];
    printf("%s{\"count\": %d, \"wanted\": ", i ? ", " : "", confusion->count);
    print_json_text(confusion->wanted);
    fputs(", \"got\": ", stdout);
    print_json_text(confusion->got);
    putchar('}');
  }
  putchar(']');
}

static void print_as_json(const cleat_evaluation *result) {
  printf("{\"examples\": %d, \"loss\": ", result->examples);
  print_json_number(result->loss);
  printf(", \"%s\": ", result->metric_name);
  print_json_number(result->metric);
  if (result->confusions) print_confusions_as_json(result);
  puts("}");
}

static void print_as_text(const cleat_evaluation *result) {
  printf("examples  %d\nloss      %.6g\n%-8s  %.6g\n", result->examples, result->loss, result->metric_name,
         result->metric);
  if (result->confusion_count > 0) puts("\ncommonest confusions (count, wanted -> got)");
  for (int i = 0; i < count_confusions_shown(result); i++) {
    const cleat_confusion *confusion = &result->confusions[i];
    printf("%8d  \"%s\" -> \"%s\"\n", confusion->count, confusion->wanted, confusion->got);
  }
}

static int run(const char *device, const char *const *operands, int count) {
  cleat_predict_options options;
  if (!read_inference_options(&eval_command, &options)) return EXIT_USAGE;
  if (target_lengths.name) options.target_lengths = &target_lengths;
  const cleat_source inputs = {.name = operands[1]};
  const cleat_source targets = {.name = count == 3 ? operands[2] : NULL};
  cleat_context *ctx = open_device(device);
  cleat_model *model = open_model(ctx, operands[0]);
  const cleat_evaluation *result = cleat_evaluate(model, &inputs, targets.name ? &targets : NULL, &options);
  if (result && as_json) print_as_json(result);
  if (result && !as_json) print_as_text(result);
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
