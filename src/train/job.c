#include "train/job.h"

#include "base/text.h"
#include "data/alphabet.h"
#include "data/lines.h"
#include "data/source.h"
#include "train/conform.h"
#include "train/saved_model.h"
#include "train/transcripts.h"

static const option job_options[] = {
    INT_OPTION(job_settings, epochs, 10, AT_LEAST(1)), INT_OPTION(job_settings, batch_size, 32, AT_LEAST(1)),
    INT_OPTION(job_settings, seed, 0, AT_LEAST(0)),    INT_OPTION(job_settings, accumulate, 1, AT_LEAST(1)),
    FLAG_OPTION(job_settings, shuffle, true),          FLAG_OPTION(job_settings, reestimate_batchnorm, false),
};
static const option_table job_option_table = OPTION_TABLE("the model file", job_settings, job_options);

enum { FEW_CLASSES = 100 };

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
  tree *input = tree_add_branch(err, description, "input", TREE_MAPPING),
       *sizes = tree_add_branch(err, input, "shape", TREE_LIST);
  tree_add_text(err, input, "bytes", train->inputs.contents == HOLDS_PIXELS ? "true" : "false");
  for (int axis = 0; axis < train->inputs.example.rank; axis++)
    tree_add_int(err, sizes, NULL, train->inputs.example.dims[axis]);
  tree_add(err, description, "model", tree_copy(err, tree_get(file, "model")));
  tree_add(err, description, "loss", tree_copy(err, tree_get(file, "loss")));
  return description;
}

/* The alphabet goes into the description, and gives the last layer its size. */
static bool describe_alphabet(error_state *err, tree *description, const cleat_dataset *lines, const objective *goal,
                              target_summary *targets) {
  if (goal->kind != CTC) return FAIL_AT(err, tree_get(description, "loss"), "text lines need the loss ctc");
  char *characters = alphabet_collect(err, &lines->texts, lines->count);
  alphabet known = {0};
  if (characters && tree_add_text(err, description, "alphabet", characters) && alphabet_of(err, description, &known))
    *targets = (target_summary){.largest = known.first_class + known.characters.count - 1};
  free(known.characters.items);
  free(characters);
  return !err->failed;
}

static bool load_training_set(job *j, const tree *file, const listener *notices) {
  error_state *err = &j->ctx->error;
  input_kind takes;
  objective goal;
  if (!layers_take(err, tree_get(file, "model"), &takes) || !objective_read(err, tree_get(file, "loss"), &goal))
    return false;
  const tree *source = tree_get(tree_get(file, "data"), "train");
  if (tree_get(source, "lines") && takes != TAKES_IMAGES)
    return FAIL_AT(err, tree_get(file, "model"),
                   "text lines are images, so the model must begin with conv2d, maxpool or columns");
  cleat_dataset *train = j->train.dataset =
      dataset_from_description(j->ctx, source, takes, DEFAULT_LINE_HEIGHT, notices);
  if (!train) return false;
  tree *description = describe_model(err, file, train);
  target_summary targets = {0};
  if (train->targets.values)
    targets = summarize_targets(&goal, train);
  else if (!err->failed)
    describe_alphabet(err, description, train, &goal, &targets);
  j->model = model_create(j->ctx, description, &targets);
  if (j->model && goal.kind == CROSS_ENTROPY &&
      targets.largest >= train->count * shape_count(targets.example) + FEW_CLASSES)
    notify(notices, "%s: its largest label, %d, makes more classes than it has labels", train->targets.source,
           targets.largest);
  return j->model && conform_dataset(j->model, train, notices) && select_all(train, &j->train);
}

static bool load_validation_set(job *j, const tree *source, const listener *notices) {
  static const option fraction_option = {.name = "valid", .type = OPTION_REAL, .range = BELOW_ONE};
  error_state *err = &j->ctx->error;
  if (!source || (source->text && find_word((const char *[]){"", "~", "null", NULL}, source->text) >= 0)) return true;
  if (source->kind == TREE_SCALAR) {
    double fraction;
    return option_read(err, &fraction_option, &fraction, source) &&
           (fraction == 0 || selection_split(&j->train, fraction, &j->valid) || FAIL_WITHIN(err, "%s", source->origin));
  }
  cleat_dataset *valid = j->valid.dataset = dataset_from_description(
      j->ctx, source, j->model->takes, j->model->line_height ? j->model->line_height : DEFAULT_LINE_HEIGHT, notices);
  if (valid && valid->augment) return FAIL_AT(err, tree_get(source, "augment"), "augment is only for training data");
  return valid && conform_dataset(j->model, valid, notices) && select_all(valid, &j->valid);
}

/* Probabilities in place of logits would train badly and predict wrongly. */
static bool check_ends_in_logits(const model *m) {
  const tree *last = model_entry(m, m->layers.count - 1);
  const tree *ending = tree_get(last, tree_get(last, "activation") ? "activation" : "type");
  if (m->goal.kind == SQUARED_ERROR || find_word((const char *[]){"softmax", "sigmoid", NULL}, ending->text) < 0)
    return true;
  return FAIL_AT(&m->ctx->error, ending, "%s takes logits and applies its own %s, so remove this last one",
                 objective_name(&m->goal), ending->text);
}

static bool check_trainable(const job *j, const tree *file) {
  error_state *err = &j->ctx->error;
  const model *m = j->model;
  if (!check_ends_in_logits(m)) return false;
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
         load_validation_set(j, tree_get(tree_get(file, "data"), "valid"), notices) && check_trainable(j, file) &&
         report_untrained_characters(j->model, &j->train, notices) &&
         (!init || model_start_from(j->model, init, notices)) && job_create_optimizer(j, tree_get(file, "optimizer"));
}

void job_close(job *j) {
  cleat_optimizer_destroy(j->optimizer);
  model_destroy(j->model);
  if (j->valid.dataset != j->train.dataset) cleat_dataset_destroy(j->valid.dataset);
  cleat_dataset_destroy(j->train.dataset);
  free(j->train.examples);
  free(j->valid.examples);
}
