#include "model/handle.h"

#include "io/description.h"
#include "io/text_file.h"
#include "model/evaluate.h"
#include "model/predict.h"
#include "model/saved.h"

static const option predict_options[] = {
    INT_OPTION(cleat_predict_options, batch_size, 32, AT_LEAST(1)),
    INT_OPTION(cleat_predict_options, beam_width, 0, AT_LEAST(0)),
    FLAG_OPTION(cleat_predict_options, outputs_only, false),
};
static const option_table predict_option_table = OPTION_TABLE("predict", cleat_predict_options, predict_options);

void cleat_predict_options_init_sized(cleat_predict_options *options, size_t size) {
  options_init(&predict_option_table, options, size);
}

static void forget_predictions(cleat_model *m) {
  for (int i = 0; i < m->kept.count; i++) prediction_destroy(m->kept.items[i]);
  m->kept.count = 0;
}

void cleat_model_destroy(cleat_model *m) {
  if (!m) return;
  context_disown(m->ctx, &m->held);
  forget_predictions(m);
  free(m->kept.items);
  evaluation_clear(&m->evaluation);
  free(m->description);
  model_destroy(m->model);
  free(m);
}

static void destroy_held(void *m) { cleat_model_destroy(m); }

cleat_model *handle_adopt(cleat_context *ctx, model *opened) {
  cleat_model *m = opened ? NEW(&ctx->error, cleat_model, 1) : NULL;
  if (!m) {
    model_destroy(opened);
    return NULL;
  }
  *m = (cleat_model){.ctx = ctx, .model = opened};
  context_own(ctx, &m->held, m, destroy_held);
  return m;
}

bool check_given(cleat_context *ctx, const char *call, const void *given) {
  return healthy(ctx) && (given || FAIL(&ctx->error, "%s: an argument is NULL", call));
}

cleat_model *cleat_model_load(cleat_context *ctx, const char *path) {
  return check_given(ctx, __func__, path) ? handle_adopt(ctx, model_open(ctx, path)) : NULL;
}

cleat_model *cleat_model_load_memory(cleat_context *ctx, const void *data, size_t size) {
  if (!check_given(ctx, __func__, data)) return NULL;
  safetensors file;
  model *opened =
      safetensors_parse(&ctx->error, "the model in memory", data, size, &file) ? model_from(ctx, &file) : NULL;
  safetensors_close(&file);
  return handle_adopt(ctx, opened);
}

const char *cleat_model_description(cleat_model *m) {
  if (!m || !healthy(m->ctx)) return NULL;
  if (!m->description) m->description = tree_to_json(&m->ctx->error, m->model->description);
  return m->description;
}

void cleat_model_listen(cleat_model *m, void (*notice)(void *user, const char *message), void *user) {
  if (m) m->notices = (listener){notice, .user = user};
}

static bool check_optional_source(error_state *err, const cleat_source *source) {
  return !source || source_check(err, source);
}

static bool adopt_options(const cleat_model *m, const cleat_predict_options *given, cleat_predict_options *options) {
  error_state *err = &m->ctx->error;
  if (!options_adopt(err, &predict_option_table, options, given)) return false;
  if (options->beam_width && !m->model->goal.type->transcribes)
    return FAIL_AT(err, m->model->description, "its loss, %s, has no beam search; leave out --beam, or beam_width",
                   m->model->goal.type->name);
  if (options->out_folder && options->outputs_only) return FAIL(err, "out_folder and outputs_only exclude each other");
  if (options->out_folder && !*options->out_folder) return FAIL(err, "the folder for the results has an empty name");
  if (options->encoding && !check_encoding(err, options->encoding)) return false;
  return check_optional_source(err, options->lengths) && check_optional_source(err, options->target_lengths);
}

static bool predict(cleat_model *m, const cleat_source *inputs, int count, const cleat_predict_options *given,
                    prediction_consumer consumer) {
  error_state *err = &m->ctx->error;
  cleat_predict_options options;
  if (!adopt_options(m, given, &options)) return false;
  if (options.lengths && count != 1)
    return FAIL(err, "cleat_predict: lengths go with exactly one input, not %d", count);
  for (int i = 0; i < count; i++)
    if (!source_check(err, &inputs[i])) return false;
  return model_predict(m->model, inputs, count, &options, &m->notices, consumer);
}

typedef struct {
  cleat_prediction_function *take;
  void *user;
} caller;

static bool show_to_caller(void *user, prediction *made) {
  const caller *to = user;
  const bool goes_on = to->take(to->user, &made->shown);
  prediction_destroy(made);
  return goes_on;
}

bool cleat_predict(cleat_model *m, const cleat_source *inputs, int count, const cleat_predict_options *options,
                   cleat_prediction_function *take, void *user) {
  if (!m || !healthy(m->ctx)) return false;
  if (count < 0) return FAIL(&m->ctx->error, "%s: there cannot be %d inputs", __func__, count);
  if (!take || (count > 0 && !inputs)) return FAIL(&m->ctx->error, "%s: an argument is NULL", __func__);
  return predict(m, inputs, count, options, (prediction_consumer){show_to_caller, &(caller){take, user}});
}

static const cleat_evaluation *evaluate(cleat_model *m, const cleat_source *inputs, int count,
                                        const cleat_source *targets, const cleat_predict_options *options) {
  error_state *err = &m->ctx->error;
  evaluation_clear(&m->evaluation);
  cleat_predict_options o;
  if (!adopt_options(m, options, &o) || !check_optional_source(err, targets)) return NULL;
  for (int i = 0; i < count; i++)
    if (!source_check(err, &inputs[i])) return NULL;
  const input_source source = {.inputs = inputs,
                               .targets = targets,
                               .lengths = o.lengths,
                               .target_lengths = o.target_lengths,
                               .encoding = o.encoding,
                               .with_targets = true,
                               .more_inputs = count - 1};
  return model_evaluate(m->model, source, &o, &m->notices, &m->evaluation) ? &m->evaluation : NULL;
}

const cleat_evaluation *cleat_evaluate(cleat_model *m, const cleat_source *inputs, const cleat_source *targets,
                                       const cleat_predict_options *options) {
  return m && check_given(m->ctx, __func__, inputs) ? evaluate(m, inputs, 1, targets, options) : NULL;
}

const cleat_evaluation *cleat_evaluate_all(cleat_model *m, const cleat_source *inputs, int count,
                                           const cleat_predict_options *options) {
  if (!m || !check_given(m->ctx, __func__, inputs)) return NULL;
  if (count >= 1) return evaluate(m, inputs, count, NULL, options);
  error_set(&m->ctx->error, "%s: there cannot be %d inputs", __func__, count);
  return NULL;
}

static bool keep(void *user, prediction *made) {
  cleat_model *m = user;
  error_state *err = &m->ctx->error;
  if (made->shown.problem)
    error_set(err, "%s", made->shown.problem);
  else if (APPEND(err, m->kept, made))
    return true;
  prediction_destroy(made);
  return false;
}

static int predict_and_keep(cleat_model *m, cleat_source input) {
  forget_predictions(m);
  if (!predict(m, &input, 1, NULL, (prediction_consumer){keep, m})) forget_predictions(m);
  return m->kept.count;
}

int cleat_predict_file(cleat_model *m, const char *path) {
  if (!m || !check_given(m->ctx, __func__, path)) return 0;
  return predict_and_keep(m, (cleat_source){.name = path});
}

int cleat_predict_table(cleat_model *m, const char *text) {
  if (!m || !check_given(m->ctx, __func__, text)) return 0;
  return predict_and_keep(m, (cleat_source){.name = "the table in memory", .form = CLEAT_TABLE_TEXT, .data = text});
}

int cleat_predict_floats(cleat_model *m, const float *values, int rank, const int *dims) {
  if (!m || !check_given(m->ctx, __func__, values)) return 0;
  return predict_and_keep(m, (cleat_source){__func__, CLEAT_FLOATS, values, rank, dims});
}

int cleat_predict_line(cleat_model *m, const uint8_t *grey, int width, int height) {
  if (!m || !check_given(m->ctx, __func__, grey)) return 0;
  return predict_and_keep(m, (cleat_source){__func__, CLEAT_GREY_IMAGE, grey, 2, (int[]){height, width}});
}

const cleat_prediction *cleat_prediction_at(cleat_model *m, int index) {
  if (!m || !healthy(m->ctx)) return NULL;
  if (index >= 0 && index < m->kept.count) return &m->kept.items[index]->shown;
  error_set(&m->ctx->error, "%s: there is no example %d among %d", __func__, index, m->kept.count);
  return NULL;
}
