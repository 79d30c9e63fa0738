#include "job/job.h"

#include "model/fine_tune.h"

static const char *const monitor_names[] = {"loss", "metric", NULL};
static const option job_options[] = {
    INT_OPTION(job_settings, epochs, 10, AT_LEAST(1)),
    INT_OPTION(job_settings, batch_size, 32, AT_LEAST(1)),
    INT_OPTION(job_settings, seed, 0, AT_LEAST(0)),
    INT_OPTION(job_settings, accumulate, 1, AT_LEAST(1)),
    FLAG_OPTION(job_settings, shuffle, true),
    FLAG_OPTION(job_settings, reestimate_batchnorm, false),
    INT_OPTION(job_settings, patience, 0, AT_LEAST(0)),
    WORD_OPTION(job_settings, monitor, monitor_names),
    REAL_OPTION(job_settings, checkpoint_minutes, 5, AT_LEAST(0)),
};
static const option_table job_option_table = OPTION_TABLE("the model file", job_settings, job_options);

static bool read_settings(error_state *err, const tree *file, job_settings *settings) {
  options_init(&job_option_table, settings, sizeof *settings);
  static const char *const sections[] = {"data", "model", "loss", "optimizer", NULL};
  if (!options_read(err, &job_option_table, settings, file, sections)) return false;
  const tree *data = tree_require(err, file, "data", TREE_MAPPING);
  if (!data || !tree_require(err, file, "model", TREE_LIST)) return false;
  if (!tree_get(file, "loss")) return FAIL_AT(err, file, "the key \"loss\" is missing");
  return check_keys(err, data, (const char *[]){"train", "valid", NULL}) &&
         tree_require(err, data, "train", TREE_MAPPING);
}

static bool check_trainable(const job *j, const tree *file) {
  error_state *err = &j->ctx->error;
  const model *m = j->model;
  if (!model_check_ends_in_logits(m)) return false;
  if (model_count_trained(m) == 0) return FAIL_AT(err, tree_get(file, "model"), "the model has nothing to train");
  if (j->settings.patience && j->valid.count == 0)
    return FAIL_AT(err, tree_get(file, "patience"), "patience needs validation data");
  if (graph_needs_two_examples(&m->net) && (j->settings.batch_size == 1 || j->train.count == 1))
    return FAIL_AT(err, file, "batchnorm needs at least 2 examples in a batch to find a variance; raise batch_size");
  return true;
}

static bool build_model(job *j, const tree *resumed, starting_point *start, const listener *notices) {
  const encoding *before = start && start->input.type ? &start->input : NULL;
  if (!job_load_data(j, resumed, before, notices) || !check_trainable(j, j->file)) return false;
  if (!resumed && !job_start_embeddings(j, notices)) return false;
  job_review(j, notices);
  const encoding *input = &j->model->input;
  if (input->type->review_training && !input->type->review_training(input, &j->train, notices)) return false;
  return !start || model_start_from(j->model, start, notices);
}

static bool build_model_from(job *j, job_start given, const listener *notices) {
  error_state *err = &j->ctx->error;
  input_layout layout;
  if (!graph_read_layout(err, tree_get(j->file, "model"), &layout)) return false;
  starting_point start;
  const bool is_open = starting_point_open(err, given.init, layout, &start);
  start.replaces_head = given.replaces_head;
  start.layers = tree_get(j->file, "model");
  const bool is_built = is_open && build_model(j, NULL, &start, notices);
  starting_point_close(&start);
  return is_built;
}

bool job_open(cleat_context *ctx, tree *file, job_start start, const listener *notices, job *j) {
  *j = (job){.ctx = ctx, .file = file, .in_memory = start.in_memory};
  if (!read_settings(&ctx->error, file, &j->settings) || !expand_blocks(&ctx->error, tree_get(file, "model")))
    return false;
  cleat_seed(ctx, (uint64_t)j->settings.seed);
  const bool is_built =
      start.init && !start.resumed ? build_model_from(j, start, notices) : build_model(j, start.resumed, NULL, notices);
  return is_built && job_create_optimizer(j, tree_get(file, "optimizer"));
}

void job_close(job *j) {
  cleat_optimizer_destroy(j->optimizer);
  model_destroy(j->model);
  if (j->valid.dataset != j->train.dataset) cleat_dataset_destroy(j->valid.dataset);
  cleat_dataset_destroy(j->train.dataset);
  free(j->train.examples);
  free(j->valid.examples);
}
