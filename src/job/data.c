/* A model file's data, and the model that is sized to fit it. */
#include "job/job.h"

#include "base/text.h"
#include "model/prepare.h"

static const tree *data_entry(const job *j, const char *key) { return tree_get(tree_get(j->file, "data"), key); }

/* 0 unless the validation data is a fraction of the training data. */
static bool read_held_out(error_state *err, const tree *entry, double *fraction) {
  static const option fraction_option = {.name = "valid", .type = OPTION_REAL, .range = BELOW_ONE};
  static const char *const nothing[] = {"", "~", "null", NULL};
  *fraction = 0;
  if (!entry || entry->kind != TREE_SCALAR || find_word(nothing, entry->text) >= 0) return true;
  return option_read(err, &fraction_option, fraction, entry);
}

static bool read_needs(error_state *err, const tree *file, input_needs *needs) {
  input_layout layout;
  if (!graph_read_layout(err, tree_get(file, "model"), &layout)) return false;
  objective goal;
  const bool is_read = read_described_loss(err, file, &goal);
  if (is_read) *needs = objective_needs(&goal, layout);
  objective_clear(&goal);
  return is_read;
}

/* A resume compares descriptions as text, so `input` takes its place first, though it is filled in later. */
static tree *begin_description(error_state *err, const tree *file, const tree *resumed) {
  tree *description = tree_create(err, TREE_MAPPING, NULL, file->origin);
  tree_add_branch(err, description, "input", TREE_MAPPING);
  tree_add(err, description, "model", tree_copy(err, tree_get(file, "model")));
  describe_embeddings(err, tree_get(description, "model"), tree_get(resumed, "model"));
  tree_add(err, description, "loss", tree_copy(err, tree_get(file, "loss")));
  return description;
}

static cleat_dataset *reload(job *j, const fit_request *request, const tree *resumed, tree *description,
                             const listener *notices) {
  cleat_dataset *train = input_reload(j->ctx, request, resumed, description, notices);
  if (!train)
    error_prefix(&j->ctx->error, "a run resumes only on the data that it began with, and --init starts a new one");
  return train;
}

static bool load_training_set(job *j, fit_request request, const tree *resumed, const listener *notices) {
  error_state *err = &j->ctx->error;
  if (!read_needs(err, j->file, &request.needs)) return false;
  tree *description = begin_description(err, j->file, resumed);
  request.kept = tree_get(description, "input");
  cleat_dataset *train = NULL;
  if (!err->failed)
    train = resumed ? reload(j, &request, resumed, description, notices)
                    : input_fit(j->ctx, &request, description, notices);
  j->train.dataset = train;
  j->model = model_create(j->ctx, description, train);
  if (!j->model) return false;
  job_review_axes(j, notices);
  const objective *goal = &j->model->goal;
  if (goal->type->review_targets) goal->type->review_targets(goal, train, notices);
  return prepare_dataset(j->model, train, notices) && model_complete_loss(j->model, train) &&
         select_all(train, &j->train);
}

static bool load_validation_set(job *j, const tree *entry, bool resumes, const listener *notices) {
  const input_source source = {.entry = entry, .in_memory = j->in_memory, .with_targets = true, .resumes = resumes};
  cleat_dataset *valid = input_load(j->ctx, &j->model->input, source, notices);
  j->valid.dataset = valid;
  if (!valid) return false;
  if (valid->augmentation)
    return FAIL_AT(&j->ctx->error, tree_get(entry, "augment"), "augment is only for training data");
  return prepare_dataset(j->model, valid, notices) && select_all(valid, &j->valid);
}

bool job_load_data(job *j, const tree *resumed, const encoding *fine_tuned, const listener *notices) {
  error_state *err = &j->ctx->error;
  const tree *valid = data_entry(j, "valid");
  double held_out;
  if (!read_held_out(err, valid, &held_out)) return false;
  const fit_request request = {.entry = data_entry(j, "train"),
                               .in_memory = j->in_memory,
                               .held_out = held_out,
                               .before = fine_tuned,
                               .layers = tree_get(j->file, "model"),
                               .loss = tree_get(j->file, "loss")};
  if (!load_training_set(j, request, resumed, notices)) return false;
  if (valid && valid->kind != TREE_SCALAR) return load_validation_set(j, valid, resumed != NULL, notices);
  if (!valid || held_out == 0) return true;
  if (j->train.dataset->groups && selection_count_groups(&j->train) == 1)
    notify(notices, "there is only one page, so some of its own lines are held out for validation");
  return selection_split(&j->train, held_out, &j->valid) || FAIL_WITHIN(err, "%s", valid->origin);
}
