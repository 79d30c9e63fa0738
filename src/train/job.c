#include "train/job.h"

#include "base/text.h"
#include "data/source.h"
#include "train/conform.h"
#include "train/saved_model.h"

static const option job_options[] = {
    INT_OPTION(job_settings, epochs, 10, AT_LEAST(1)), INT_OPTION(job_settings, batch_size, 32, AT_LEAST(1)),
    INT_OPTION(job_settings, seed, 0, AT_LEAST(0)),    INT_OPTION(job_settings, accumulate, 1, AT_LEAST(1)),
    FLAG_OPTION(job_settings, shuffle, true),          FLAG_OPTION(job_settings, reestimate_batchnorm, false),
};
static const option_table job_option_table = OPTION_TABLE("the model file", job_settings, job_options);

static bool read_settings(error_state *err, const tree *file, job_settings *settings) {
  options_init(&job_option_table, settings, sizeof *settings);
  return options_read(err, &job_option_table, settings, file,
                      (const char *[]){"data", "model", "loss", "optimizer", NULL}) &&
         tree_require(err, file, "data", TREE_MAPPING) && tree_require(err, file, "model", TREE_LIST) &&
         (tree_get(file, "loss") || FAIL_AT(err, file, "the key \"loss\" is missing")) &&
         check_keys(err, tree_get(file, "data"), (const char *[]){"train", "valid", NULL}) &&
         tree_require(err, tree_get(file, "data"), "train", TREE_MAPPING);
}

static tree *describe_model(error_state *err, const tree *file, const cleat_dataset *train) {
  tree *description = tree_create(err, TREE_MAPPING, NULL, file->origin);
  tree *sizes = tree_add_branch(err, tree_add_branch(err, description, "input", TREE_MAPPING), "shape", TREE_LIST);
  for (int axis = 0; axis < train->inputs.example.rank; axis++)
    tree_add_int(err, sizes, NULL, train->inputs.example.dims[axis]);
  tree_add(err, description, "model", tree_copy(err, tree_get(file, "model")));
  tree_add(err, description, "loss", tree_copy(err, tree_get(file, "loss")));
  return description;
}

static bool load_training_set(job *j, const tree *file, const listener *notices) {
  error_state *err = &j->ctx->error;
  input_kind takes;
  objective goal;
  if (!layers_take(err, tree_get(file, "model"), &takes) || !objective_read(err, tree_get(file, "loss"), &goal))
    return false;
  cleat_dataset *train = j->train.dataset =
      dataset_from_description(j->ctx, tree_get(tree_get(file, "data"), "train"), takes);
  if (!train) return false;
  const target_summary targets = summarize_targets(&goal, train);
  j->model = model_create(j->ctx, describe_model(err, file, train), &targets);
  return j->model && conform_dataset(j->model, train, notices) && select_all(train, &j->train);
}

static bool load_validation_set(job *j, const tree *source, const listener *notices) {
  static const option fraction_option = {.name = "valid", .type = OPTION_REAL, .range = BELOW_ONE};
  error_state *err = &j->ctx->error;
  if (!source) return true;
  if (source->kind == TREE_SCALAR) {
    double fraction;
    return option_read(err, &fraction_option, &fraction, source) &&
           (fraction == 0 || selection_split(&j->train, fraction, &j->valid) || FAIL_WITHIN(err, "%s", source->origin));
  }
  cleat_dataset *valid = j->valid.dataset = dataset_from_description(j->ctx, source, j->model->takes);
  return valid && conform_dataset(j->model, valid, notices) && select_all(valid, &j->valid);
}

static bool check_trainable(const job *j, const tree *file, const listener *notices) {
  error_state *err = &j->ctx->error;
  const model *m = j->model;
  const cleat_layer *last = m->layers.items[m->layers.count - 1];
  const tree *last_type = tree_get(model_entry(m, m->layers.count - 1), "type");
  if (m->goal.kind != SQUARED_ERROR &&
      ((last && last->type == &softmax_layer) || same_text(last_type->text, "sigmoid")))
    notify(notices, "%s: %s takes logits, so this last %s is applied on top of the loss's own", last_type->origin,
           objective_name(&m->goal), last_type->text);
  if (model_count_trained(m) == 0) return FAIL_AT(err, tree_get(file, "model"), "the model has nothing to train");
  if (m->needs_pairs && (j->settings.batch_size == 1 || j->train.count == 1))
    return FAIL_AT(err, file, "batchnorm needs at least 2 examples in a batch to find a variance; raise batch_size");
  return true;
}

bool job_open(cleat_context *ctx, const tree *file, const char *init, const listener *notices, job *j) {
  *j = (job){.ctx = ctx};
  if (!read_settings(&ctx->error, file, &j->settings)) return false;
  cleat_seed(ctx, (uint64_t)j->settings.seed);
  return load_training_set(j, file, notices) &&
         load_validation_set(j, tree_get(tree_get(file, "data"), "valid"), notices) &&
         check_trainable(j, file, notices) && (!init || model_start_from(j->model, init, notices)) &&
         job_create_optimizer(j, tree_get(file, "optimizer"));
}

void job_close(job *j) {
  cleat_optimizer_destroy(j->optimizer);
  model_destroy(j->model);
  if (j->valid.dataset != j->train.dataset) cleat_dataset_destroy(j->valid.dataset);
  cleat_dataset_destroy(j->train.dataset);
  free(j->train.examples);
  free(j->valid.examples);
}
