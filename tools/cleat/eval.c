/* cleat eval */
#include "command.h"

#include "data/source.h"
#include "train/conform.h"
#include "train/evaluate.h"
#include "train/saved_model.h"

static int as_json, batch_size = DEFAULT_INFERENCE_BATCH;
static char *lengths, *target_lengths;

static void print_result(const model *m, const evaluation *result) {
  const char *metric = objective_metric(&m->goal);
  if (!as_json) {
    printf("examples  %d\nloss      %.6g\n%-8s  %.6g\n", result->examples, result->loss, metric, result->metric);
    return;
  }
  printf("{\"examples\": %d, \"loss\": ", result->examples);
  print_json_number(result->loss);
  printf(", \"%s\": ", metric);
  print_json_number(result->metric);
  puts("}");
}

static int run(const char *device, const char *const *operands, int count) {
  if (batch_size < 1) return wrong_usage(&eval_command, "--batch-size must be at least 1");
  (void)count;
  cleat_context *ctx = open_device(device);
  model *m = cleat_ok(ctx) ? model_open(ctx, operands[0]) : NULL;
  cleat_dataset *dataset =
      m ? dataset_from_paths(ctx, (array_paths){operands[1], operands[2], lengths, target_lengths}, m->takes) : NULL;
  selection all = {0};
  evaluation result;
  if (dataset && conform_dataset(m, dataset, &console) && select_all(dataset, &all) &&
      evaluate(m, &all, batch_size, &result))
    print_result(m, &result);
  free(all.examples);
  model_destroy(m);
  return conclude(ctx);
}

static const struct poptOption options[] = {
    {"json", 0, POPT_ARG_NONE, &as_json, 0, "print JSON", NULL},
    {"lengths", 0, POPT_ARG_STRING, &lengths, 0, "an array of the input sequences' lengths", "FILE"},
    {"target-lengths", 0, POPT_ARG_STRING, &target_lengths, 0, "an array of the target sequences' lengths", "FILE"},
    {"batch-size", 0, POPT_ARG_INT | POPT_ARGFLAG_SHOW_DEFAULT, &batch_size, 0, "examples at a time", "N"},
    POPT_TABLEEND};

const command eval_command = {"eval",
                              "MODEL.safetensors INPUTS TARGETS [OPTION...]",
                              "Measure a trained model on data with targets",
                              3,
                              3,
                              options,
                              run};
