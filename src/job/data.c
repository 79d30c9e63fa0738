/* A model file's data, and the model that is sized to fit it. */
#include "job/job.h"

#include "base/text.h"
#include "inputs/arrays/arrays.h"
#include "inputs/lines/alphabet.h"
#include "inputs/lines/lines.h"
#include "inputs/table/table.h"
#include "model/prepare.h"

enum { FEW_CLASSES = 100 };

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

/* Checks the source's keys too. The caller frees the path. */
static char *table_path(error_state *err, const tree *source) {
  static const char *const keys[] = {"table", "target", "ignore", "categorical", "missing", "header", NULL};
  return check_keys(err, source, keys) ? tree_path(err, tree_require(err, source, "table", TREE_SCALAR)) : NULL;
}

/* 0 unless the validation data is a fraction of the training data. */
static double held_out_fraction(error_state *err, const tree *source) {
  static const option fraction_option = {.name = "valid", .type = OPTION_REAL, .range = BELOW_ONE};
  double fraction = 0;
  if (source && source->kind == TREE_SCALAR && find_word((const char *[]){"", "~", "null", NULL}, source->text) < 0)
    option_read(err, &fraction_option, &fraction, source);
  return fraction;
}

/* The caller owns `*learnt`, the schema. */
static cleat_dataset *load_training_table(cleat_context *ctx, const tree *data, loss_kind loss, const listener *notices,
                                          tree **learnt) {
  error_state *err = &ctx->error;
  const tree *source = tree_get(data, "train");
  const double fraction = held_out_fraction(err, tree_get(data, "valid"));
  char *path = table_path(err, source);
  table t = {0};
  table_schema schema = {0};
  *learnt = path && !err->failed && table_open(&t, err, path, NULL, notices)
                ? table_fit(&t, source, loss, ctx->seed, fraction)
                : NULL;
  cleat_dataset *dataset = *learnt && schema_read(err, *learnt, &schema) ? table_encode(ctx, &t, &schema, true) : NULL;
  free(schema.inputs.items);
  table_close(&t);
  free(path);
  return dataset;
}

static cleat_dataset *load_validation_table(const model *m, const tree *source, const listener *notices) {
  error_state *err = &m->ctx->error;
  const tree *stored = tree_get(m->description, "table"), *target = tree_get(source, "target");
  if (!stored || !tree_get(source, "table")) {
    FAIL_AT(err, source, "the training and validation data must both be tables, or neither");
    return NULL;
  }
  char *path = table_path(err, source);
  table_schema schema;
  if (schema_read(err, stored, &schema) && target && tree_expect(err, target, TREE_SCALAR))
    schema.target.name = target->text;
  if (tree_get(source, "missing") && check_word_list(err, tree_get(source, "missing")))
    schema.missing = tree_get(source, "missing");
  cleat_dataset *dataset = err->failed ? NULL : dataset_from_table(m->ctx, path, NULL, &schema, true, notices);
  free(schema.inputs.items);
  free(path);
  return dataset;
}

static bool load_training_set(job *j, const listener *notices) {
  error_state *err = &j->ctx->error;
  const tree *file = j->file;
  input_kind takes;
  objective goal;
  if (!layers_take(err, tree_get(file, "model"), &takes) || !objective_read(err, tree_get(file, "loss"), &goal))
    return false;
  const tree *source = tree_get(tree_get(file, "data"), "train");
  if (tree_get(source, "lines") && takes != TAKES_IMAGES)
    return FAIL_AT(err, tree_get(file, "model"),
                   "text lines are images, so the model must begin with conv2d, maxpool or columns");
  tree *schema = NULL;
  cleat_dataset *train = j->train.dataset =
      tree_get(source, "table") ? load_training_table(j->ctx, tree_get(file, "data"), goal.kind, notices, &schema)
                                : dataset_from_description(j->ctx, source, takes, DEFAULT_LINE_HEIGHT, notices);
  tree *description = train ? describe_model(err, file, train) : NULL;
  if (schema) tree_add(err, description, "table", schema);
  if (!train) return false;
  target_summary targets = {0};
  if (field_is_present(&train->targets))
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

static bool load_validation_set(job *j, const listener *notices) {
  error_state *err = &j->ctx->error;
  const tree *source = tree_get(tree_get(j->file, "data"), "valid");
  if (!source) return true;
  if (source->kind == TREE_SCALAR) {
    const double fraction = held_out_fraction(err, source);
    return fraction == 0 ? !err->failed
                         : selection_split(&j->train, fraction, &j->valid) || FAIL_WITHIN(err, "%s", source->origin);
  }
  const model *m = j->model;
  cleat_dataset *valid = j->valid.dataset =
      tree_get(source, "table") || tree_get(m->description, "table")
          ? load_validation_table(m, source, notices)
          : dataset_from_description(j->ctx, source, m->takes, m->line_height ? m->line_height : DEFAULT_LINE_HEIGHT,
                                     notices);
  if (valid && valid->augment) return FAIL_AT(err, tree_get(source, "augment"), "augment is only for training data");
  return valid && conform_dataset(j->model, valid, notices) && select_all(valid, &j->valid);
}

bool job_load_data(job *j, const listener *notices) {
  return load_training_set(j, notices) && load_validation_set(j, notices);
}
