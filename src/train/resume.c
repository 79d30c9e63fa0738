/* Saving a run, and going on from there. It adds its identity and its history to a checkpoint. */
#include "train/run.h"

#include "base/clock.h"
#include "base/text.h"
#include "io/description.h"
#include "store/checkpoint.h"

#include <math.h>

/* The lists of numbers in a checkpoint. */
enum { SECONDS, LOSS, VALID_LOSS, VALID_METRIC, NONFINITE_STEPS, RECORD_FIELDS };
enum { LOSS_TOTAL, LOSS_DIGITS, WEIGHT_TOTAL, WEIGHT_DIGITS, EPOCH_SECONDS, TALLY_FIELDS };

static void write_record(error_state *err, tree *epochs, const epoch_record *record) {
  const double fields[RECORD_FIELDS] = {[SECONDS] = record->seconds,
                                        [LOSS] = record->loss,
                                        [VALID_LOSS] = record->valid_loss,
                                        [VALID_METRIC] = record->valid_metric,
                                        [NONFINITE_STEPS] = record->nonfinite_steps};
  tree_add_reals(err, tree_add_branch(err, epochs, NULL, TREE_MAPPING), "results", fields, RECORD_FIELDS);
}

static tree *describe_run(const run *r, const loss_tally *tally) {
  error_state *err = &r->job.ctx->error;
  tree *own = tree_create(err, TREE_MAPPING, NULL, r->folder.paths[CHECKPOINT_FILE]);
  tree_add(err, own, "identity", identity_to_save(r));
  const double fields[TALLY_FIELDS] = {[LOSS_TOTAL] = tally->loss.total,
                                       [LOSS_DIGITS] = tally->loss.lost_digits,
                                       [WEIGHT_TOTAL] = tally->weight.total,
                                       [WEIGHT_DIGITS] = tally->weight.lost_digits,
                                       [EPOCH_SECONDS] = r->seconds};
  tree_add_reals(err, own, "tally", fields, TALLY_FIELDS);
  tree *epochs = tree_add_branch(err, own, "history", TREE_LIST);
  for (int i = 0; i < r->history.epochs.count; i++) write_record(err, epochs, &r->history.epochs.items[i]);
  return own;
}

bool run_save(run *r) {
  loss_tally tally;
  if (!replicas_align_after(&r->replicas, 1) || !read_tally(r, &tally)) return false;
  if (leads(r))
    checkpoint_save(r->job.optimizer, r->batches, describe_run(r, &tally), r->folder.paths[CHECKPOINT_FILE]);
  r->has_checkpoint = true;
  r->has_saved = true;
  r->has_stepped_since_saving = false;
  r->saved_at = seconds_now();
  return healthy(r->job.ctx);
}

static bool restore_history(run *r, const tree *own) {
  error_state *err = &r->job.ctx->error;
  const tree *epochs = tree_require(err, own, "history", TREE_LIST);
  for (int i = 0; epochs && i < epochs->children.count; i++) {
    double fields[RECORD_FIELDS];
    if (!tree_read_reals(err, epochs->children.items[i], "results", fields, RECORD_FIELDS)) return false;
    const epoch_record record = {.epoch = i + 1,
                                 .seconds = fields[SECONDS],
                                 .loss = fields[LOSS],
                                 .valid_loss = fields[VALID_LOSS],
                                 .valid_metric = fields[VALID_METRIC],
                                 .nonfinite_steps = (int)fmin(fmax(fields[NONFINITE_STEPS], 0), INT32_MAX)};
    if (!APPEND(err, r->history.epochs, record)) return false;
  }
  return epochs != NULL;
}

/* The saved tally is of all the ranks, so only one takes it. */
static bool restore_tally(run *r, const tree *own) {
  double fields[TALLY_FIELDS];
  if (!tree_read_reals(&r->job.ctx->error, own, "tally", fields, TALLY_FIELDS)) return false;
  r->seconds = fields[EPOCH_SECONDS];
  const loss_tally tally = {.loss = {(float)fields[LOSS_TOTAL], (float)fields[LOSS_DIGITS]},
                            .weight = {(float)fields[WEIGHT_TOTAL], (float)fields[WEIGHT_DIGITS]}};
  return !leads(r) || cleat_write(r->tally, &tally, ELEMENTS_IN(loss_tally));
}

static void restore_state(run *r, const safetensors *file, const tree *state) {
  error_state *err = &r->job.ctx->error;
  const tree *own = tree_require(err, state, "own", TREE_MAPPING);
  const tree *identity = own ? tree_require(err, own, "identity", TREE_MAPPING) : NULL;
  if (!identity || !check_same_run(r, identity, own)) return;
  const double lr = r->job.optimizer->options.lr; /* the model file's, which the user may have changed */
  if (!checkpoint_restore(r->job.optimizer, r->batches, file, state)) return;
  r->job.optimizer->options.lr = lr;
  if (!restore_history(r, own) || !restore_tally(r, own)) return;
  r->has_checkpoint = true;
  inform(&r->notices, "resuming after %d epochs and %d examples", r->history.epochs.count, r->batches->position);
  report_changed_identity(r, identity);
}

static void restore(run *r, bytes contents) {
  error_state *err = &r->job.ctx->error;
  safetensors file;
  tree *state = NULL;
  if (safetensors_parse(err, r->folder.paths[CHECKPOINT_FILE], contents.data, contents.size, &file))
    state = checkpoint_state(err, &file);
  if (state) restore_state(r, &file, state);
  tree_destroy(state);
  safetensors_close(&file);
}

/* The caller frees the text, which is NULL if there is no checkpoint. */
static char *read_saved_description(error_state *err, const char *path) {
  bytes contents = {0};
  if (!file_exists(path) || !file_map(err, path, &contents)) return NULL;
  if (contents.size == 0) {
    bytes_release(&contents); /* run_resume reports it */
    return NULL;
  }
  safetensors file;
  tree *state = safetensors_parse(err, path, contents.data, contents.size, &file) ? checkpoint_state(err, &file) : NULL;
  const tree *identity = tree_get(tree_get(state, "own"), "identity");
  char *json = identity ? new_text(err, "%s", saved_description(identity)) : NULL;
  tree_destroy(state);
  safetensors_close(&file);
  bytes_release(&contents);
  return json;
}

/* Every rank takes part, even one that was not told to resume, so that the later check of their options is reached. */
tree *run_find_resumed(cleat_context *ctx, const run *r) {
  const char *path = r->folder.paths[CHECKPOINT_FILE];
  char *json = leads(r) && r->options.resume ? read_saved_description(&ctx->error, path) : NULL;
  uint64_t size = json ? strlen(json) : 0;
  if (team_broadcast(ctx, r->options.team, &size, sizeof size) && !leads(r)) json = allocate(&ctx->error, size + 1, 1);
  tree *description = NULL;
  if (size > 0 && team_broadcast(ctx, r->options.team, json, size))
    description = tree_from_json(&ctx->error, json, path);
  free(json);
  return description;
}

/* Only rank 0 needs to see the folder. */
bool run_resume(run *r) {
  cleat_context *ctx = r->job.ctx;
  const char *path = r->folder.paths[CHECKPOINT_FILE];
  bytes contents = {0};
  if (leads(r) && file_exists(path) && file_map(&ctx->error, path, &contents) && contents.size == 0)
    error_set(&ctx->error, "%s: it is damaged: it is empty", path);
  uint64_t size = contents.size;
  if (team_broadcast(ctx, r->options.team, &size, sizeof size) && !leads(r))
    contents = (bytes){.data = allocate(&ctx->error, size, 1), .size = size};
  if (size == 0 && healthy(ctx))
    inform(&r->notices, "there is no checkpoint yet, so the run starts from the beginning");
  if (size > 0 && team_broadcast(ctx, r->options.team, contents.data, size)) restore(r, contents);
  bytes_release(&contents);
  return healthy(ctx);
}
