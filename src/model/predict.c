#include "model/predict.h"

#include "base/numeric.h"
#include "model/inference.h"
#include "model/prepare.h"

typedef struct {
  const model *model;
  const cleat_predict_options *options;
  const listener *notices;
  prediction_consumer consumer;
  const cleat_dataset *dataset; /* being answered */
  const int *positions;         /* of its examples' sources, or NULL if it has only one */
  int position;                 /* of that one */
  answer_listener also;
} predictor;

/* Like all that follow, it returns whether to go on. */
static bool hand_over(const predictor *p, int position, prediction *made) {
  if (!made) return false;
  made->shown.input = position;
  return p->consumer.take(p->consumer.user, made) && healthy(p->model->ctx);
}

static bool miss_source(void *user, int position, const char *name, const char *problem) {
  const predictor *p = user;
  return hand_over(p, position, prediction_of_problem(&p->model->ctx->error, (example_origin){name, -1}, problem));
}

static bool check_answerable(error_state *problem, const cleat_dataset *dataset, const example_output *output) {
  const example_origin origin = dataset_origin(dataset, output->example);
  const char *unreadable = dataset->problems ? dataset->problems[output->example] : NULL;
  if (unreadable) return FAIL(problem, "%s", unreadable);
  if (output->shape.dims[0] == 0 && dataset->wording->no_frames)
    return FAIL(problem, "%s: %s", origin.source, dataset->wording->no_frames);
  return output_is_finite(output) ||
         FAIL(problem, "%s: the output for example %d is not finite", origin.source, max_int(origin.index, 0));
}

static bool answer_example(void *user, const example_output *output) {
  const predictor *p = user;
  const example_origin origin = dataset_origin(p->dataset, output->example);
  const int position = p->positions ? p->positions[output->example] : p->position;
  error_state problem = {0};
  if (!check_answerable(&problem, p->dataset, output))
    return hand_over(p, position, prediction_of_problem(&p->model->ctx->error, origin, problem.message));
  prediction *made = prediction_create(p->model, p->options, origin, output);
  if (made && p->also.hear) p->also.hear(p->also.user, output->example, &made->shown);
  return hand_over(p, position, made);
}

static bool answer_prepared(predictor *p, cleat_dataset *dataset) {
  p->dataset = dataset;
  selection all;
  const output_consumer consumer = {.output = answer_example, .user = p};
  const bool goes_on = select_all(dataset, &all) && infer(p->model, &all, p->options->batch_size, consumer);
  free(all.examples);
  return goes_on;
}

static bool answer_batch(void *user, cleat_dataset *batch, const int *positions, answer_listener also) {
  predictor *p = user;
  p->also = also;
  p->positions = positions;
  return prepare_dataset(p->model, batch, p->notices) && answer_prepared(p, batch);
}

/* Loading and preparing change nothing on the device, so their error can be taken back as the source's own problem. */
static bool blame_source(predictor *p, const cleat_source *source) {
  cleat_context *ctx = p->model->ctx;
  if (ctx->lost) return false;
  const error_state problem = ctx->error;
  ctx->error = (error_state){0};
  return miss_source(p, p->position, source_name(source), problem.message);
}

static bool answer_source(predictor *p, const cleat_source *source) {
  const model *m = p->model;
  const input_source wanted = {.inputs = source, .lengths = p->options->lengths, .encoding = p->options->encoding};
  cleat_dataset *dataset = input_load(m->ctx, &m->input, wanted, p->notices);
  const bool is_ready = dataset && prepare_dataset(m, dataset, p->notices);
  const bool goes_on = is_ready ? answer_prepared(p, dataset) : blame_source(p, source);
  cleat_dataset_destroy(dataset);
  return goes_on;
}

bool model_predict(const model *m, const cleat_source *sources, int count, const cleat_predict_options *options,
                   const listener *notices, prediction_consumer consumer) {
  for (int i = 0; i < count; i++)
    if (!check_source_form(&m->ctx->error, &m->input, &sources[i])) return false;
  if (options->out_folder && !m->input.type->is_of_lines)
    return FAIL_AT(&m->ctx->error, m->description,
                   "results go to a folder for lines and pages, and this model reads %s", m->input.type->noun);
  predictor p = {.model = m, .options = options, .notices = notices, .consumer = consumer};
  if (m->input.type->stream) {
    report_unused_lengths(m->input.type, options->lengths, notices);
    notice_limit limit;
    notice_limit_begin(&limit, notices);
    const example_stream to = {options->batch_size, answer_batch, miss_source, &p, &limit.heard, options->out_folder};
    m->input.type->stream(m->ctx, &m->input, sources, count, &to);
    notice_limit_end(&limit, "predicting");
  } else {
    while (p.position < count && answer_source(&p, &sources[p.position])) p.position++;
  }
  return healthy(m->ctx);
}
