/* cleat predict */
#include "inference.h"
#include "prediction.h"

#include "base/numeric.h"
#include "base/text.h"
#include "io/array_file.h"
#include "tensor/tensor.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

static int as_json;
static char *out_path, *out_folder;

typedef struct {
  float *values;
  shape shape;
} kept_output;

typedef struct {
  error_state *err;
  LIST(kept_output) kept; /* for --out */
  int failures;
} predictor;

static bool keep_output(predictor *p, const cleat_prediction *prediction) {
  kept_output kept = {.values = NEW(p->err, float, prediction->output_count)};
  make_shape(p->err, prediction->output_rank, prediction->output_dims, &kept.shape);
  if (!kept.values || !APPEND(p->err, p->kept, kept)) {
    free(kept.values);
    return false;
  }
  memcpy(kept.values, prediction->outputs, prediction->output_count * sizeof(float));
  return true;
}

static bool take_prediction(void *user, const cleat_prediction *prediction) {
  predictor *p = user;
  if (prediction->problem) {
    notify(&console, "%s", prediction->problem);
    p->failures++;
  }
  if (out_path) return prediction->problem || keep_output(p, prediction);
  if (!out_folder || as_json) print_prediction(prediction, as_json);
  return true;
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

/* An array may be named as FILE:member. */
static bool is_the_file(const char *operand, const struct stat *file) {
  struct stat found;
  char path[PATH_MAX];
  format_text(path, sizeof path, "%s", operand);
  char *colon = strrchr(path, ':');
  if (colon && !file_exists(path)) *colon = '\0';
  return stat(path, &found) == 0 && found.st_dev == file->st_dev && found.st_ino == file->st_ino;
}

/* --out may replace an earlier array, but nothing that is read here, and nothing else. */
static bool check_out_path(error_state *err, const char *const *operands, int count, const cleat_source *lengths) {
  struct stat existing;
  if (stat(out_path, &existing) != 0 || !S_ISREG(existing.st_mode) || existing.st_size == 0) return true;
  bool is_read = lengths && is_the_file(lengths->name, &existing);
  for (int i = 0; i < count; i++) is_read |= is_the_file(operands[i], &existing);
  if (is_read) return FAIL(err, "--out would replace %s, which this command reads; choose another name", out_path);
  bytes contents = {0};
  const bool is_array = file_map(err, out_path, &contents) && is_npy(contents);
  bytes_release(&contents);
  return is_array || FAIL(err, "--out would replace %s, which is no .npy array; choose another name", out_path);
}

/* Returns how many inputs or examples got no answer. */
static int predict_files(cleat_model *model, error_state *err, const char *const *paths, int count,
                         const cleat_predict_options *options) {
  cleat_source *inputs = NEW(err, cleat_source, count);
  for (int i = 0; inputs && i < count; i++) inputs[i].name = paths[i];
  predictor p = {.err = err};
  if (cleat_predict(model, inputs, count, options, take_prediction, &p) && out_path) write_outputs(err, &p);
  for (int i = 0; i < p.kept.count; i++) free(p.kept.items[i].values);
  free(p.kept.items);
  free(inputs);
  return p.failures;
}

static int run(const char *device, const char *const *operands, int count) {
  cleat_predict_options options;
  if (!read_inference_options(&predict_command, &options)) return EXIT_USAGE;
  if (out_path && as_json) return wrong_usage(&predict_command, "--out and --json exclude each other");
  if (out_path && out_folder) return wrong_usage(&predict_command, "--out and --out-dir exclude each other");
  if (options.lengths && count != 2) return wrong_usage(&predict_command, "--lengths goes with exactly one input");
  options.out_folder = out_folder;
  options.outputs_only = out_path != NULL;
  cleat_context *ctx = open_device(device);
  if (out_path && cleat_ok(ctx)) check_out_path(&ctx->error, operands, count, options.lengths);
  cleat_model *model = open_model(ctx, operands[0]);
  const int failures = model ? predict_files(model, &ctx->error, operands + 1, count - 1, &options) : 0;
  return conclude(ctx) != EXIT_SUCCESS || failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct poptOption options[] = {
    {"json", 0, POPT_ARG_NONE, &as_json, 0, "print a JSON object a line, with source and confidence", NULL},
    {"out", 0, POPT_ARG_STRING, &out_path, 0, "write the last layer's outputs instead", "FILE.npy"},
    {"out-dir", 0, POPT_ARG_STRING, &out_folder, 0, "write each page again with its text, and X.pred.txt for each line",
     "DIR"},
    {.argInfo = POPT_ARG_INCLUDE_TABLE, .arg = inference_option_table},
    POPT_TABLEEND};

const command predict_command = {"predict",
                                 "MODEL.safetensors INPUT... [OPTION...]",
                                 "Print a trained model's answer for each example",
                                 2,
                                 INT_MAX,
                                 options,
                                 run};
