/* cleat predict */
#include "command.h"
#include "prediction.h"

#include "base/numeric.h"
#include "base/text.h"
#include "inputs/arrays/arrays.h"
#include "inputs/lines/lines.h"
#include "inputs/table/table.h"
#include "io/image.h"
#include "model/prepare.h"

#include <math.h>
#include <string.h>

static int as_json;
static char *out_path;

typedef struct {
  float *values;
  shape shape;
} kept_output;

typedef struct {
  const model *model;
  decoder decoder;
  const cleat_dataset *dataset;
  cleat_dataset *waiting; /* lines that do not yet fill a batch */
  LIST(kept_output) kept; /* for --out */
  int failures;
} predictor;

/* Keeps the lines of output in step with the inputs. */
static void report_failure(predictor *p, const char *source, int index, const char *reason) {
  notify(&console, "%s", reason);
  if (!out_path) print_missing_prediction(source, index, reason, as_json);
  p->failures++;
}

static bool take_output(void *user, const example_output *output) {
  predictor *p = user;
  error_state *err = &p->model->ctx->error;
  const bool named = p->dataset->names.count > 0;
  const char *source = named ? p->dataset->names.items[output->example] : p->dataset->inputs.source;
  const int index = named ? -1 : output->example;
  error_state problem = {0};
  if (!check_answerable(&problem, p->dataset, output)) {
    report_failure(p, source, index, problem.message);
    return true;
  }
  if (!out_path) return print_prediction(&p->decoder, source, index, output, as_json);
  const size_t count = (size_t)shape_count(output->shape);
  const kept_output kept = {NEW(err, float, count), output->shape};
  if (kept.values && APPEND(err, p->kept, kept)) return memcpy(kept.values, output->values, count * sizeof(float));
  free(kept.values);
  return false;
}

/* Takes a set that conforms to the model. */
static void predict_all(predictor *p, cleat_dataset *dataset) {
  selection all;
  p->dataset = dataset;
  if (select_all(dataset, &all))
    infer(p->model, &all, inference.batch_size, (output_consumer){.output = take_output, .user = p});
  free(all.examples);
  cleat_dataset_destroy(dataset);
}

static void predict_rows(predictor *p, const char *path) {
  cleat_context *ctx = p->model->ctx;
  cleat_dataset *dataset =
      p->decoder.table.inputs.count
          ? dataset_from_table(ctx, path, NULL, &p->decoder.table, false, &console)
          : dataset_from_paths(ctx, (array_paths){.inputs = path, .lengths = inference.lengths}, p->model->takes);
  if (dataset && conform_dataset(p->model, dataset, &console)) {
    predict_all(p, dataset);
    return;
  }
  report_failure(p, path, -1, cleat_error(ctx));
  cleat_clear_error(ctx);
  cleat_dataset_destroy(dataset);
}

static void predict_waiting(predictor *p) {
  if (p->waiting && p->waiting->count > 0 && conform_dataset(p->model, p->waiting, &console))
    predict_all(p, p->waiting);
  else
    cleat_dataset_destroy(p->waiting);
  p->waiting = NULL;
}

static void predict_line(predictor *p, const char *path) {
  error_state problem = {0};
  if (!p->waiting) p->waiting = lines_create(p->model->ctx, path, p->model->line_height, inference.batch_size);
  if (p->waiting && (!lines_add_image(p->waiting, path, &problem) || p->waiting->count == inference.batch_size))
    predict_waiting(p);
  if (problem.failed) report_failure(p, path, -1, problem.message);
}

static void predict_lines(predictor *p, const char *operand) {
  error_state problem = {0};
  path_list images = {0};
  if (!is_folder(operand)) {
    predict_line(p, operand);
  } else if (images_list(&problem, operand, &images)) {
    for (int i = 0; i < images.count && cleat_ok(p->model->ctx); i++) predict_line(p, images.items[i]);
  } else {
    predict_waiting(p);
    report_failure(p, operand, -1, problem.message);
  }
  path_list_clear(&images);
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
  if (!inference_options_fit(&predict_command)) return EXIT_USAGE;
  if (out_path && as_json) return wrong_usage(&predict_command, "--out and --json exclude each other");
  if (inference.lengths && count != 2) return wrong_usage(&predict_command, "--lengths goes with exactly one input");
  cleat_context *ctx = open_device(device);
  model *m = open_model(ctx, operands[0]);
  predictor p = {.model = m};
  if (m) decoder_open(m, &p.decoder);
  for (int i = 1; m && i < count && cleat_ok(ctx); i++)
    (m->line_height ? predict_lines : predict_rows)(&p, operands[i]);
  predict_waiting(&p);
  if (out_path && cleat_ok(ctx)) write_outputs(&ctx->error, &p);
  for (int i = 0; i < p.kept.count; i++) free(p.kept.items[i].values);
  free(p.kept.items);
  decoder_close(&p.decoder);
  model_destroy(m);
  return conclude(ctx) != EXIT_SUCCESS || p.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct poptOption options[] = {
    {"json", 0, POPT_ARG_NONE, &as_json, 0, "print a JSON object a line, with source and confidence", NULL},
    {"out", 0, POPT_ARG_STRING, &out_path, 0, "write the last layer's outputs instead", "FILE.npy"},
    {.argInfo = POPT_ARG_INCLUDE_TABLE, .arg = inference_option_table},
    POPT_TABLEEND};

const command predict_command = {"predict",
                                 "MODEL.safetensors INPUT... [OPTION...]",
                                 "Print a trained model's answer for each example",
                                 2,
                                 INT_MAX,
                                 options,
                                 run};
