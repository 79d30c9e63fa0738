/* Starting and ending a run. */
#include "train/run.h"

#include "base/clock.h"
#include "base/numeric.h"
#include "base/options.h"
#include "io/description.h"
#include "io/safetensors.h"
#include "optim/optimizer.h"

#include <inttypes.h>
#include <string.h>

void cleat_train_options_init_sized(cleat_train_options *options, size_t size) {
  memset(options, 0, size);
  options->size = size;
}

static bool adopt_options(error_state *err, run *r, const cleat_train_options *given) {
  cleat_train_options *o = &r->options;
  if (given && !options_copy(err, "cleat_train", o, sizeof *o, given)) return false;
  if (o->resume && o->overwrite) return FAIL(err, "cleat_train: resume and overwrite exclude each other");
  if (o->replace_head && !o->init) return FAIL(err, "cleat_train: replace_head needs init");
  const cleat_team *team = o->team;
  if (team && (team->size < offsetof(cleat_team, user) + sizeof team->user || team->rank < 0 ||
               team->rank >= team->ranks || !team->add_floats || !team->add_doubles || !team->broadcast))
    return FAIL(err, "cleat_train: the team is incomplete");
  if (team_size(team) == 1) o->team = NULL;
  if (leads(r)) r->notices = (listener){o->notice, o->user, o->news};
  return check_named_sources(err, (source_list){o->sources, o->source_count});
}

static bool check_parts(const run *r) {
  const job *j = &r->job;
  const int ranks = team_size(r->options.team);
  return !graph_needs_two_examples(&j->model->net) || min_int(j->settings.batch_size, j->train.count) >= 2 * ranks ||
         FAIL_AT(&j->ctx->error, j->file,
                 "batchnorm needs at least 2 examples on each of the %d ranks; raise batch_size", ranks);
}

static bool prepare(run *r) {
  const job *j = &r->job;
  r->batches = batches_create(&j->train, j->settings.batch_size, j->settings.shuffle);
  r->tape = cleat_tape_create(j->ctx);
  r->tally = tally_create(j->ctx);
  r->history = (history){.metric = j->valid.count ? j->model->goal.type->metric : NULL,
                         .higher_is_better = j->model->goal.type->higher_is_better,
                         .counts_nonfinite = j->optimizer->options.nonfinite != CLEAT_PROPAGATE};
  r->saved_at = seconds_now();
  if (!r->batches || !r->tally) return false;
  r->batches->spares_memory = true;
  r->batches->augment = j->train.dataset->augmentation != NULL;
  r->batches->part = team_rank(r->options.team);
  r->batches->parts = team_size(r->options.team);
  inform(&r->notices, "training %" PRId64 " weights on %d examples%s%.0d", model_count_trained(j->model),
         j->train.count, j->valid.count ? ", validating on " : "", j->valid.count);
  return replicas_open(&r->replicas, j, r->options.team);
}

static bool check_folder(run *r, error_state *err, const char *folder) {
  return !leads(r) || run_folder_check(err, folder, &r->folder, r->options.resume, r->options.overwrite);
}

/* One of the two is NULL. */
typedef struct {
  const char *path, *text;
} path_or_text;

static tree *read_model_file(error_state *err, path_or_text given, bool is_saved, const char *const *overrides) {
  if (is_saved) return model_file_from_saved(err, given.path, overrides);
  if (given.path) return yaml_read_overridden(err, given.path, overrides);
  tree *file = yaml_parse(err, "the description", given.text);
  if (tree_override(err, file, overrides)) return file;
  tree_destroy(file);
  return NULL;
}

/* The folder is checked before the data is loaded, which can be slow, and again once it is locked. */
static bool start(cleat_context *ctx, run *r, path_or_text given, const char *folder, tree **file) {
  error_state *err = &ctx->error;
  const cleat_train_options *o = &r->options;
  ctx->replica = (uint32_t)team_rank(o->team);
  if (!run_folder_name(err, folder, &r->folder) || !check_folder(r, err, folder)) return false;

  const bool is_saved = given.path && is_safetensors_file(given.path);
  *file = read_model_file(err, given, is_saved, o->overrides);
  if (!*file) return false;
  tree *resumed = run_find_resumed(ctx, r);
  const job_start from = {
      is_saved && !o->init ? given.path : o->init, resumed, o->replace_head, {o->sources, o->source_count}};
  const bool is_open = healthy(ctx) && job_open(ctx, *file, from, &r->notices, &r->job);
  tree_destroy(resumed);
  if (!is_open || !check_parts(r) || !run_identify(r)) return false;

  if (leads(r) && !run_folder_take(err, folder, &r->folder)) return false;
  if (!check_folder(r, err, folder)) return false;

  if (!prepare(r)) return false;
  if (o->resume && !run_resume(r)) return false;
  return replicas_align(&r->replicas);
}

static cleat_run_status train(cleat_context *ctx, path_or_text given, const char *folder,
                              const cleat_train_options *options) {
  run r = {0};
  if (!healthy(ctx) || !adopt_options(&ctx->error, &r, options)) return CLEAT_RUN_FAILED;
  tree *file = NULL;
  const cleat_run_status status = start(ctx, &r, given, folder, &file) ? run_epochs(&r) : CLEAT_RUN_FAILED;
  replicas_close(&r.replicas);
  free(r.history.epochs.items);
  tensor_release(r.tally);
  cleat_tape_destroy(r.tape);
  cleat_batches_destroy(r.batches);
  job_close(&r.job);
  tree_destroy(r.identity);
  tree_destroy(file);
  run_folder_close(&r.folder);
  ctx->replica = 0;
  return status;
}

cleat_run_status cleat_train(cleat_context *ctx, const char *model_file, const char *folder,
                             const cleat_train_options *options) {
  if (healthy(ctx) && (!model_file || !folder)) error_set(&ctx->error, "cleat_train: a path is NULL");
  return train(ctx, (path_or_text){.path = model_file}, folder, options);
}

cleat_run_status cleat_train_text(cleat_context *ctx, const char *description, const char *folder,
                                  const cleat_train_options *options) {
  if (healthy(ctx) && (!description || !folder)) error_set(&ctx->error, "cleat_train_text: an argument is NULL");
  return train(ctx, (path_or_text){.text = description}, folder, options);
}
