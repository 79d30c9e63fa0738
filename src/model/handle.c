/* A saved model, as programs see it. */
#include <cleat/model.h>

#include "inputs/arrays/arrays.h"
#include "inputs/lines/lines.h"
#include "inputs/table/table.h"
#include "model/answer.h"
#include "model/prepare.h"
#include "model/saved.h"

#include <string.h>

typedef struct {
  cleat_prediction shown;
  answer answer;
} kept_answer;

struct cleat_model {
  cleat_context *ctx;
  owned held;
  model *model;
  decoder decoder;
  listener notices;
  const cleat_dataset *dataset; /* being answered */
  LIST(kept_answer) answers;
};

static void forget_answers(cleat_model *m) {
  for (int i = 0; i < m->answers.count; i++) {
    free((void *)m->answers.items[i].shown.outputs);
    answer_clear(&m->answers.items[i].answer);
  }
  m->answers.count = 0;
}

void cleat_model_destroy(cleat_model *m) {
  if (!m) return;
  context_disown(m->ctx, &m->held);
  forget_answers(m);
  free(m->answers.items);
  decoder_close(&m->decoder);
  model_destroy(m->model);
  free(m);
}

static void destroy_held(void *m) { cleat_model_destroy(m); }

static cleat_model *adopt(cleat_context *ctx, model *opened) {
  cleat_model *m = opened ? NEW(&ctx->error, cleat_model, 1) : NULL;
  if (!m) {
    model_destroy(opened);
    return NULL;
  }
  *m = (cleat_model){.ctx = ctx, .model = opened};
  context_own(ctx, &m->held, m, destroy_held);
  if (decoder_open(opened, &m->decoder)) return m;
  cleat_model_destroy(m);
  return NULL;
}

static bool check_given(cleat_context *ctx, const char *call, const void *given) {
  return healthy(ctx) && (given || FAIL(&ctx->error, "%s: an argument is NULL", call));
}

cleat_model *cleat_model_load(cleat_context *ctx, const char *path) {
  return check_given(ctx, __func__, path) ? adopt(ctx, model_open(ctx, path)) : NULL;
}

cleat_model *cleat_model_load_memory(cleat_context *ctx, const void *data, size_t size) {
  if (!check_given(ctx, __func__, data)) return NULL;
  safetensors file;
  model *opened =
      safetensors_parse(&ctx->error, "the model in memory", data, size, &file) ? model_from(ctx, &file) : NULL;
  safetensors_close(&file);
  return adopt(ctx, opened);
}

void cleat_model_listen(cleat_model *m, void (*notice)(void *user, const char *message), void *user) {
  if (m) m->notices = (listener){notice, user};
}

static bool keep_answer(void *user, const example_output *output) {
  cleat_model *m = user;
  error_state *err = &m->ctx->error;
  if (!check_answerable(err, m->dataset, output) || !APPEND(err, m->answers, (kept_answer){0})) return false;
  kept_answer *kept = &m->answers.items[m->answers.count - 1];
  const answer *a = &kept->answer;
  const size_t count = (size_t)shape_count(output->shape);
  float *outputs = answer_decode(&m->decoder, output, &kept->answer) ? NEW(err, float, count) : NULL;
  kept->shown = (cleat_prediction){a->text, a->confidence, a->count, a->values, count, outputs};
  return outputs && memcpy(outputs, output->values, count * sizeof *outputs);
}

/* Takes the data set. */
static int answer_all(cleat_model *m, cleat_dataset *dataset) {
  selection all = {0};
  forget_answers(m);
  m->dataset = dataset;
  if (dataset && healthy(m->ctx) && conform_dataset(m->model, dataset, &m->notices) && select_all(dataset, &all))
    infer(m->model, &all, DEFAULT_INFERENCE_BATCH, (output_consumer){.output = keep_answer, .user = m});
  free(all.examples);
  cleat_dataset_destroy(dataset);
  if (!healthy(m->ctx)) forget_answers(m);
  return m->answers.count;
}

static bool check_reads(const cleat_model *m, const char *call, const void *given, bool reads, const char *kind) {
  return check_given(m->ctx, call, given) &&
         (reads || FAIL(&m->ctx->error, "%s: the model was not trained on %s", call, kind));
}

static bool reads_tables(const cleat_model *m) { return m->decoder.table.inputs.count > 0; }

int cleat_predict_file(cleat_model *m, const char *path) {
  if (!m || !check_given(m->ctx, __func__, path)) return 0;
  if (reads_tables(m))
    return answer_all(m, dataset_from_table(m->ctx, path, NULL, &m->decoder.table, false, &m->notices));
  if (!m->model->line_height)
    return answer_all(m, dataset_from_paths(m->ctx, (array_paths){.inputs = path}, m->model->takes));
  cleat_dataset *line = lines_create(m->ctx, path, m->model->line_height, 1);
  if (line) lines_add_image(line, path, &m->ctx->error);
  return answer_all(m, line);
}

int cleat_predict_table(cleat_model *m, const char *text) {
  if (!m || !check_reads(m, __func__, text, reads_tables(m), "a table")) return 0;
  return answer_all(m, dataset_from_table(m->ctx, "the table in memory", text, &m->decoder.table, false, &m->notices));
}

int cleat_predict_floats(cleat_model *m, const float *values, int rank, const int *dims) {
  shape s;
  if (!m || !check_reads(m, __func__, values, !reads_tables(m) && !m->model->line_height, "arrays") ||
      !make_shape(&m->ctx->error, rank, dims, &s) || !check_size(&m->ctx->error, s))
    return 0;
  return answer_all(m, dataset_over_array(m->ctx, __func__, array_over_floats(s, values), m->model->takes));
}

int cleat_predict_line(cleat_model *m, const uint8_t *grey, int width, int height) {
  if (!m || !check_reads(m, __func__, grey, m->model->line_height, "text lines")) return 0;
  if (width < 1 || height < 1 || (int64_t)width * height > MAX_ELEMENTS)
    return FAIL(&m->ctx->error, "%s: an image cannot be %d by %d pixels", __func__, width, height);
  cleat_dataset *line = lines_create(m->ctx, __func__, m->model->line_height, 1);
  if (line) lines_add_scan(line, __func__, &(grey_image){(uint8_t *)grey, width, height}, &m->ctx->error);
  return answer_all(m, line);
}

const cleat_prediction *cleat_prediction_at(cleat_model *m, int index) {
  if (!m || !healthy(m->ctx)) return NULL;
  if (index >= 0 && index < m->answers.count) return &m->answers.items[index].shown;
  error_set(&m->ctx->error, "%s: there is no example %d among %d", __func__, index, m->answers.count);
  return NULL;
}
