/* What a run adds to a checkpoint: its history, and what it was a run of. */
#include "train/run.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "io/description.h"
#include "runtime/settings.h"
#include "store/checkpoint.h"

#include <math.h>

/* The keys of a run's identity. A resume needs the first ones unchanged, and a team all but the last. */
static const char *const identity_keys[] = {"model",      "training data", "validation data", "batch_size",
                                            "accumulate", "seed",          "shuffle",         "monitor",
                                            "optimizer",  "length",        "device"};
enum { OPTIMIZER_KEY = 8, LENGTH_KEY, DEVICE_KEY };
enum { SECONDS, LOSS, VALID_LOSS, VALID_METRIC, NONFINITE_STEPS, RECORD_FIELDS };
enum { LOSS_TOTAL, LOSS_DIGITS, WEIGHT_TOTAL, WEIGHT_DIGITS, EPOCH_SECONDS, TALLY_FIELDS };

typedef struct {
  uint32_t inputs, targets;
} checksums;

static checksums checksums_of(const selection *data) {
  const cleat_dataset *set = data->dataset;
  if (data->count == 0) return (checksums){0, 0};
  const field *targets = field_is_present(&set->texts) ? &set->texts : &set->targets;
  return (checksums){field_checksum(&set->inputs, set->count), field_checksum(targets, set->count)};
}

static char *describe_data(error_state *err, const selection *data, checksums sums) {
  if (data->count == 0) return new_text(err, "none");
  return new_text(err, "%d examples, CRC %08x and %08x%s", data->count, sums.inputs, sums.targets,
                  data->dataset->augment ? ", augmented" : "");
}

static char *describe_device(const run *r) {
  cleat_context *ctx = r->job.ctx;
  char settings[SETTINGS_TEXT_CAPACITY];
  settings_describe(&ctx->preset, &(preset){0}, settings);
  return new_text(&ctx->error, "%s (driver %s, %u units, cleat %s, settings %08x) on %d ranks", ctx->device.name,
                  ctx->device.driver, ctx->device.compute_units, cleat_version(),
                  (unsigned)hash_text(HASH_START, settings), team_size(r->options.team));
}

static const char *identity_of(const tree *identity, int key) {
  const tree *entry = tree_get(identity, identity_keys[key]);
  return entry && entry->text ? entry->text : "";
}

static bool check_team_agrees(const run *r) {
  uint64_t own[DEVICE_KEY], leaders[DEVICE_KEY];
  for (int i = 0; i < DEVICE_KEY; i++) own[i] = leaders[i] = hash_text(HASH_START, identity_of(r->identity, i));
  team_broadcast(r->job.ctx, r->options.team, leaders, sizeof leaders);
  /* Backwards, since a table's statistics are part of the model, and the data is then the cause. */
  for (int i = DEVICE_KEY - 1; i >= 0; i--)
    if (own[i] != leaders[i])
      error_set(&r->job.ctx->error, "its %s is not the same as rank 0's; every rank needs the same files and options",
                identity_keys[i]);
  return team_add_up(r->job.ctx, r->options.team, &(double){0}, 1); /* so that no rank starts before all have agreed */
}

bool run_identify(run *r) {
  const job *j = &r->job;
  const job_settings *s = &j->settings;
  error_state *err = &j->ctx->error;
  const tree *optimizer = tree_get(j->file, "optimizer");
  const checksums train = checksums_of(&j->train);
  const checksums valid = j->valid.dataset == j->train.dataset ? train : checksums_of(&j->valid);
  char *values[COUNT_OF(identity_keys)] = {tree_to_json(err, j->model->description),
                                           describe_data(err, &j->train, train),
                                           describe_data(err, &j->valid, valid),
                                           new_text(err, "%d", s->batch_size),
                                           new_text(err, "%d", s->accumulate),
                                           new_text(err, "%d", s->seed),
                                           new_text(err, "%s", s->shuffle ? "true" : "false"),
                                           new_text(err, "%s", s->monitor == MONITOR_LOSS ? "loss" : "metric"),
                                           optimizer && !optimizer->text
                                               ? tree_to_json(err, optimizer)
                                               : new_text(err, "%s", optimizer ? optimizer->text : "adam"),
                                           new_text(err, "epochs %d, patience %d, reestimate %d, resume %d", s->epochs,
                                                    s->patience, s->reestimate_batchnorm, r->options.resume),
                                           describe_device(r)};
  r->identity = tree_create(err, TREE_MAPPING, NULL, j->file->origin);
  for (int i = 0; i < COUNT_OF(values); i++) {
    if (values[i]) tree_add_text(err, r->identity, identity_keys[i], values[i]);
    free(values[i]);
  }
  return !err->failed && check_team_agrees(r);
}

static tree *describe_run(const run *r, const loss_tally *t) {
  error_state *err = &r->job.ctx->error;
  tree *own = tree_create(err, TREE_MAPPING, NULL, r->folder.paths[CHECKPOINT_FILE]),
       *identity = tree_copy(err, r->identity);
  tree_remove(identity, identity_keys[LENGTH_KEY]);
  tree_add(err, own, "identity", identity);
  tree_add_reals(err, own, "tally",
                 (double[]){t->loss.total, t->loss.lost_digits, t->weight.total, t->weight.lost_digits, r->seconds},
                 TALLY_FIELDS);
  tree *epochs = tree_add_branch(err, own, "history", TREE_LIST);
  for (const epoch_record *e = r->history.epochs.items; e < r->history.epochs.items + r->history.epochs.count; e++)
    tree_add_reals(err, tree_add_branch(err, epochs, NULL, TREE_MAPPING), "results",
                   (double[]){e->seconds, e->loss, e->valid_loss, e->valid_metric, e->nonfinite_steps}, RECORD_FIELDS);
  return own;
}

bool run_save(run *r) {
  loss_tally tally;
  if (!replicas_align_after(&r->replicas, 1) || !read_tally(r, &tally)) return false;
  if (leads(r))
    checkpoint_save(r->job.optimizer, r->batches, describe_run(r, &tally), r->folder.paths[CHECKPOINT_FILE]);
  r->has_checkpoint = true;
  r->saved_at = seconds_now();
  return healthy(r->job.ctx);
}

static bool check_same_run(const run *r, const tree *own) {
  error_state *err = &r->job.ctx->error;
  const tree *saved = tree_require(err, own, "identity", TREE_MAPPING);
  for (int i = OPTIMIZER_KEY - 1; saved && i >= 0; i--) {
    const char *before = identity_of(saved, i), *now = identity_of(r->identity, i);
    if (same_text(before, now)) continue;
    if (i == 0)
      return FAIL_AT(err, own, "the model's layers or loss have changed; restore them, or start a new run with --init");
    return FAIL_AT(err, own, "the %s was %s, and is now %s; restore it, or start a new run with --init",
                   identity_keys[i], before, now);
  }
  return saved != NULL;
}

static bool has_changed(const run *r, const tree *own, int key) {
  const char *before = identity_of(tree_get(own, "identity"), key), *now = identity_of(r->identity, key);
  if (same_text(before, now)) return false;
  notify(&r->notices, "the %s was %s, and is now %s, so the run will not be bit-exact with an unbroken one",
         identity_keys[key], before, now);
  return true;
}

static bool restore_progress(run *r, const tree *own) {
  error_state *err = &r->job.ctx->error;
  const tree *epochs = tree_require(err, own, "history", TREE_LIST);
  double t[TALLY_FIELDS], e[RECORD_FIELDS];
  if (!epochs || !tree_read_reals(err, own, "tally", t, TALLY_FIELDS)) return false;
  for (int i = 0;
       i < epochs->children.count && tree_read_reals(err, epochs->children.items[i], "results", e, RECORD_FIELDS); i++)
    (void)APPEND(err, r->history.epochs,
                 (epoch_record){i + 1, e[SECONDS], e[LOSS], e[VALID_LOSS], e[VALID_METRIC],
                                (int)fmin(fmax(e[NONFINITE_STEPS], 0), INT32_MAX)});
  r->seconds = t[EPOCH_SECONDS];
  const loss_tally tally = {
      {(float)t[LOSS_TOTAL], (float)t[LOSS_DIGITS]}, {(float)t[WEIGHT_TOTAL], (float)t[WEIGHT_DIGITS]}, 0, 0};
  return leads(r) ? cleat_write(r->tally, &tally, ELEMENTS_IN(loss_tally)) : !err->failed;
}

static void restore(run *r, bytes contents) {
  error_state *err = &r->job.ctx->error;
  safetensors file;
  tree *state = safetensors_parse(err, r->folder.paths[CHECKPOINT_FILE], contents.data, contents.size, &file)
                    ? checkpoint_state(err, &file)
                    : NULL;
  const tree *own = state ? tree_require(err, state, "own", TREE_MAPPING) : NULL;
  const double lr = r->job.optimizer->options.lr; /* the model file's, which the user may have changed */
  if (own && check_same_run(r, own) && checkpoint_restore(r->job.optimizer, r->batches, &file, state) &&
      restore_progress(r, own)) {
    r->job.optimizer->options.lr = lr;
    r->has_checkpoint = true;
    notify(&r->notices, "resuming after %d epochs and %d examples", r->history.epochs.count, r->batches->position);
    has_changed(r, own, OPTIMIZER_KEY);
    if (!has_changed(r, own, DEVICE_KEY) && r->options.team)
      notify(&r->notices, "a resume on several ranks is not bit-exact");
  }
  tree_destroy(state);
  safetensors_close(&file);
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
    notify(&r->notices, "there is no checkpoint yet, so the run starts from the beginning");
  if (size > 0 && team_broadcast(ctx, r->options.team, contents.data, size)) restore(r, contents);
  bytes_release(&contents);
  return healthy(ctx);
}
