/* cleat predict */
#include "command.h"
#include "prediction.h"

#include "base/numeric.h"
#include "data/source.h"
#include "train/conform.h"
#include "train/saved_model.h"

#include <math.h>
#include <string.h>

static int as_json, batch_size = DEFAULT_INFERENCE_BATCH;
static char *out_path, *lengths;

typedef struct {
  float *values; /* NULL for an input that could not be read */
  shape shape;
} kept_output;

typedef struct {
  const model *model;
  const cleat_dataset *dataset;
  LIST(kept_output) kept; /* for --out */
  int failures;
} predictor;

/* Keeps the lines of output in step with the inputs. */
static void report_failure(predictor *p, const char *source, int index) {
  cleat_context *ctx = p->model->ctx;
  notify(&console, "%s", cleat_error(ctx));
  if (!out_path) print_missing_prediction(source, index, cleat_error(ctx), as_json);
  p->failures++;
  cleat_clear_error(ctx);
}

static bool take_output(void *user, const example_output *output) {
  predictor *p = user;
  error_state *err = &p->model->ctx->error;
  const char *source = p->dataset->inputs.source;
  const size_t count = (size_t)shape_count(output->shape);
  for (size_t i = 0; i < count; i++) {
    if (isfinite(output->values[i])) continue;
    notify(&console, "%s: example %d gives an output that is not finite", source, output->example);
    if (!out_path) print_missing_prediction(source, output->example, "the output is not finite", as_json);
    p->failures++;
    return true;
  }
  if (!out_path) return print_prediction(p->model, source, output->example, output, as_json);
  const kept_output kept = {NEW(err, float, count), output->shape};
  if (kept.values && APPEND(err, p->kept, kept)) return memcpy(kept.values, output->values, count * sizeof(float));
  free(kept.values);
  return false;
}

static void predict_array(predictor *p, const char *path) {
  cleat_context *ctx = p->model->ctx;
  cleat_dataset *dataset = dataset_from_paths(ctx, (array_paths){.inputs = path, .lengths = lengths}, p->model->takes);
  selection all = {0};
  p->dataset = dataset;
  if (dataset && conform_dataset(p->model, dataset, NULL) && select_all(dataset, &all))
    infer(p->model, &all, batch_size, (output_consumer){.output = take_output, .user = p});
  else
    report_failure(p, path, -1);
  free(all.examples);
  cleat_dataset_destroy(dataset);
}

/* Sequences are padded with zeros to the longest. */
static void write_outputs(error_state *err, const predictor *p) {
  if (p->failures || p->kept.count == 0) {
    error_set(err, "%s was not written, because its rows would not line up with the inputs", out_path);
    return;
  }
  shape example = p->kept.items[0].shape;
  for (int i = 0; i < p->kept.count; i++) {
    const shape s = p->kept.items[i].shape;
    if (!same_shape(with_dim(s, 0, 0), with_dim(example, 0, 0)))
      error_set(err, "%s: the outputs differ in shape", out_path);
    example.dims[0] = max_int(example.dims[0], s.dims[0]);
  }
  const shape whole = with_batch(example, p->kept.count);
  float *values = err->failed ? NULL : NEW(err, float, shape_count(whole));
  for (int i = 0; values && i < p->kept.count; i++)
    memcpy(values + i * shape_count(example), p->kept.items[i].values,
           (size_t)shape_count(p->kept.items[i].shape) * sizeof(float));
  if (values) npy_write(err, out_path, whole, values);
  free(values);
}

static int run(const char *device, const char *const *operands, int count) {
  if (batch_size < 1) return wrong_usage(&predict_command, "--batch-size must be at least 1");
  if (out_path && as_json) return wrong_usage(&predict_command, "--out and --json exclude each other");
  if (lengths && count != 2) return wrong_usage(&predict_command, "--lengths goes with exactly one input");
  cleat_context *ctx = open_device(device);
  model *m = cleat_ok(ctx) ? model_open(ctx, operands[0]) : NULL;
  predictor p = {.model = m};
  for (int i = 1; m && i < count && cleat_ok(ctx); i++) predict_array(&p, operands[i]);
  if (out_path && cleat_ok(ctx)) write_outputs(&ctx->error, &p);
  for (int i = 0; i < p.kept.count; i++) free(p.kept.items[i].values);
  free(p.kept.items);
  model_destroy(m);
  return conclude(ctx) != EXIT_SUCCESS || p.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct poptOption options[] = {
    {"json", 0, POPT_ARG_NONE, &as_json, 0, "print a JSON object a line, with source and confidence", NULL},
    {"out", 0, POPT_ARG_STRING, &out_path, 0, "write the last layer's outputs instead", "FILE.npy"},
    {"lengths", 0, POPT_ARG_STRING, &lengths, 0, "an array of the input sequences' lengths", "FILE"},
    {"batch-size", 0, POPT_ARG_INT | POPT_ARGFLAG_SHOW_DEFAULT, &batch_size, 0, "examples at a time", "N"},
    POPT_TABLEEND};

const command predict_command = {"predict",
                                 "MODEL.safetensors INPUT... [OPTION...]",
                                 "Print a trained model's answer for each example",
                                 2,
                                 INT_MAX,
                                 options,
                                 run};
