/* cleat eval */
#include "command.h"

#include "base/text.h"
#include "inputs/arrays/arrays.h"
#include "inputs/lines/lines.h"
#include "inputs/table/table.h"
#include "io/unicode.h"
#include "model/evaluate.h"
#include "model/prepare.h"

static int as_json;
static char *target_lengths;

enum { CONFUSIONS_SHOWN = 10 };

/* A character, a label, or nothing. */
static void print_symbol(const model *m, int32_t symbol) {
  char *text = symbol == NO_SYMBOL ? new_text(&m->ctx->error, "%s", "")
               : m->line_height    ? encode_utf8(&m->ctx->error, &symbol, 1)
                                   : new_text(&m->ctx->error, "%d", symbol);
  if (text && as_json) print_json_text(text);
  if (text && !as_json) printf("\"%s\"", text);
  free(text);
}

static void print_confusions(const model *m, const edit_list *confusions) {
  fputs(as_json             ? ", \"confusions\": ["
        : confusions->count ? "\ncommonest confusions (count, wanted -> got)\n"
                            : "",
        stdout);
  for (int i = 0; i < confusions->count && i < CONFUSIONS_SHOWN; i++) {
    const edit *confusion = &confusions->items[i];
    if (as_json)
      printf("%s{\"count\": %d, \"wanted\": ", i ? ", " : "", confusion->count);
    else
      printf("%8d  ", confusion->count);
    print_symbol(m, confusion->wanted);
    fputs(as_json ? ", \"got\": " : " -> ", stdout);
    print_symbol(m, confusion->got);
    putchar(as_json ? '}' : '\n');
  }
  if (as_json) putchar(']');
}

static void print_result(const model *m, const evaluation *result) {
  const char *metric = objective_metric(&m->goal);
  if (as_json) {
    printf("{\"examples\": %d, \"loss\": ", result->examples);
    print_json_number(result->loss);
    printf(", \"%s\": ", metric);
    print_json_number(result->metric);
  } else {
    printf("examples  %d\nloss      %.6g\n%-8s  %.6g\n", result->examples, result->loss, metric, result->metric);
  }
  if (m->goal.kind == CTC) print_confusions(m, &result->confusions);
  if (as_json) puts("}");
}

static cleat_dataset *load(const model *m, const char *inputs, const char *targets) {
  error_state *err = &m->ctx->error;
  table_schema schema;
  cleat_dataset *dataset = NULL;
  if (schema_read(err, tree_get(m->description, "table"), &schema) && schema.inputs.count && targets)
    error_set(err, "%s: the model was trained on a table; give it one table, with the targets in it", targets);
  else if (schema.inputs.count && !err->failed)
    dataset = dataset_from_table(m->ctx, inputs, NULL, &schema, true, &console);
  else if (targets)
    dataset = dataset_from_paths(m->ctx, (array_paths){inputs, targets, inference.lengths, target_lengths}, m->takes);
  else if (m->line_height)
    dataset = lines_from_folder(m->ctx, inputs, m->line_height, &console);
  else
    error_set(err, "%s: the model was trained on arrays; give it INPUTS and TARGETS", inputs);
  free(schema.inputs.items);
  return dataset;
}

static int run(const char *device, const char *const *operands, int count) {
  if (!inference_options_fit(&eval_command)) return EXIT_USAGE;
  cleat_context *ctx = open_device(device);
  model *m = open_model(ctx, operands[0]);
  cleat_dataset *dataset = m ? load(m, operands[1], count == 3 ? operands[2] : NULL) : NULL;
  selection all = {0};
  evaluation result = {0};
  if (dataset && conform_dataset(m, dataset, &console) && select_all(dataset, &all) &&
      evaluate(m, &all, inference.batch_size, NULL, &result))
    print_result(m, &result);
  free(result.confusions.items);
  free(all.examples);
  model_destroy(m);
  return conclude(ctx);
}

static const struct poptOption options[] = {
    {"json", 0, POPT_ARG_NONE, &as_json, 0, "print JSON", NULL},
    {"target-lengths", 0, POPT_ARG_STRING, &target_lengths, 0, "an array of the target sequences' lengths", "FILE"},
    {.argInfo = POPT_ARG_INCLUDE_TABLE, .arg = inference_option_table},
    POPT_TABLEEND};

const command eval_command = {"eval",
                              "MODEL.safetensors {INPUTS TARGETS | TABLE | LINES_FOLDER} [OPTION...]",
                              "Measure a trained model on data with targets",
                              2,
                              3,
                              options,
                              run};
