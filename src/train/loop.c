/* The epochs of a run. */
#include "train/run.h"

#include "base/clock.h"
#include "base/numeric.h"
#include "base/text.h"
#include "model/evaluate.h"
#include "model/saved.h"
#include "train/divergence.h"

/* Each report waits for the device, so there are only a few a second. */
static const double seconds_between_reports = 0.25;

/* Replicas on unlike devices drift apart by rounding. */
enum { STEPS_BETWEEN_ALIGNMENTS = 100 };

bool read_tally(const run *r, loss_tally *tally) {
  const cleat_team *team = r->options.team;
  if (!cleat_read(r->tally, tally, ELEMENTS_IN(loss_tally)) || !team) return healthy(r->job.ctx);
  double sums[] = {tally->loss.total, tally->weight.total, tally->bad_batches};
  team_add_up(r->job.ctx, team, sums, COUNT_OF(sums));
  *tally = (loss_tally){{(float)sums[0], 0}, {(float)sums[1], 0}, (int)sums[2], tally->first_bad_batch};
  return healthy(r->job.ctx);
}

static bool read_progress(run *r, cleat_progress *now) {
  loss_tally tally;
  if (!read_tally(r, &tally)) return false;
  now->seconds = r->seconds;
  now->loss = tally.weight.total > 0 ? (double)tally.loss.total / tally.weight.total : NAN;
  if (tally.bad_batches == 0 || r->history.counts_nonfinite) return check_not_exploded(r, now);
  char cause[256];
  if (tally.first_bad_batch == 0)
    format_text(cause, sizeof cause, "another rank's loss became NaN or infinite in epoch %d", now->epoch);
  else
    format_text(cause, sizeof cause,
                "the loss became NaN or infinite in epoch %d, batch %d. Check the data, lower the learning rate, "
                "or set the optimizer's `nonfinite: skip`",
                now->epoch, tally.first_bad_batch);
  return fail_diverged(r, cause);
}

static bool checkpoint_is_due(const run *r) {
  return seconds_now() - r->saved_at >= 60 * r->job.settings.checkpoint_minutes;
}

/* Tells the caller how far the run is, and saves if it is time. Returns whether every rank may go on. */
static bool report(run *r, const cleat_progress *now) {
  const cleat_train_options *o = &r->options;
  enum { TO_STOP, TO_SAVE, VOTES };
  double votes[VOTES];
  votes[TO_STOP] = o->progress && !o->progress(o->user, now);
  votes[TO_SAVE] = checkpoint_is_due(r);
  if (!team_add_up(r->job.ctx, o->team, votes, VOTES)) return false;
  const bool stops = votes[TO_STOP] > 0;
  const bool saves = (stops || votes[TO_SAVE] > 0) && !now->epoch_ended;
  if (saves && (!keep_steady_files(r, now) || !run_save(r))) return false;
  return !stops;
}

/* `x` is NULL if this rank's part of the batch is empty. Returns whether a step was taken and a report should follow.
 */
static bool learn_from_batch(run *r, cleat_tensor *x, cleat_tensor *targets, bool wants_report) {
  const job *j = &r->job;
  const objective *goal = &j->model->goal;
  const int batch = divide_up(r->batches->position, j->settings.batch_size);
  const batch_piece piece = r->batches->piece;
  const bool ends_step =
      piece.is_last && (batch % j->settings.accumulate == 0 || r->batches->position == j->train.count);
  const batch_weight own = x ? goal->type->weigh(goal, targets) : (batch_weight){0};
  enum { FACTOR, WANTS_REPORT, SUMS };
  double of_all_ranks[SUMS] = {[FACTOR] = own.factor, [WANTS_REPORT] = wants_report};
  if (!team_add_up(j->ctx, r->options.team, of_all_ranks, SUMS)) return false;

  cleat_tensor *loss = x ? model_loss(r->tape, j->model, x, targets) : NULL;
  tally_add(r->tally, loss, own, batch);
  if (loss) r->replicas.examples += x->shape.dims[0];
  const double loss_scale = own.is_sum ? 1 : piece.fraction * own.factor / fmax(of_all_ranks[FACTOR], 1);
  micro_batches *pending = &j->model->params->pending;
  const int batches_before = pending->count;
  replicas_backward(&r->replicas, r->tape, loss, loss_scale, ends_step);
  if (!piece.is_first) pending->count = batches_before; /* the step takes the mean over whole batches */
  if (ends_step && cleat_optimizer_step(j->optimizer)) replicas_align_after(&r->replicas, STEPS_BETWEEN_ALIGNMENTS);
  cleat_tape_reset(r->tape);
  r->has_stepped_since_saving = true;
  return ends_step && of_all_ranks[WANTS_REPORT] > 0;
}

static void review_loading(run *r, const cleat_progress *now, double loading, double training) {
  static const double least_seconds_to_tell = 0.25;
  if (!r->job.train.dataset->reader.read || r->has_blamed_loading) return;
  if (loading < least_seconds_to_tell || 2 * loading < training) return;
  r->has_blamed_loading = true;
  notify(&r->notices,
         "loading is the bottleneck: reading the files took %.0f%% of epoch %d. Smaller copies of them, as JPEG, or a "
         "faster disk would help",
         100 * fmin(loading / training, 1), now->epoch);
}

/* Returns whether it reached the epoch's end. */
static bool run_batches(run *r, cleat_progress *now) {
  const bool resumes_after_last_batch = r->batches->position >= now->examples;
  if (resumes_after_last_batch && !read_progress(r, now)) return false;
  double since = seconds_now();
  double quiet_time = 0; /* the first step is reported at once */
  cleat_tensor *x;
  cleat_tensor *targets;
  while (r->batches->position < now->examples && cleat_batches_next(r->batches, &x, &targets)) {
    const bool wants_report = seconds_now() - since >= quiet_time || checkpoint_is_due(r);
    if (!learn_from_batch(r, x, targets, wants_report) && r->batches->position < now->examples) continue;
    cleat_finish(r->job.ctx);
    r->seconds += seconds_now() - since;
    now->examples_done = r->batches->position;
    if (!read_progress(r, now) || !report(r, now)) return false;
    since = seconds_now();
    quiet_time = seconds_between_reports;
  }
  if (isnan(now->loss))
    error_set(&r->job.ctx->error, "no batch of epoch %d had a finite loss on any target", now->epoch);
  return healthy(r->job.ctx);
}

/* Each rank takes a part of the data, and all get the loss and metric of the whole. */
static bool validate(const run *r, epoch_record *record) {
  const job *j = &r->job;
  if (j->valid.count == 0) return healthy(j->ctx);
  const cleat_team *team = r->options.team;
  const range own = part_of(j->valid.count, team_rank(team), team_size(team));
  const selection part = {j->valid.dataset, j->valid.examples + own.first, own.count};
  evaluation_sums sums;
  evaluate_selection(j->model, &part, &(cleat_predict_options){.batch_size = j->settings.batch_size}, &sums);
  score_clear(&sums.score);

  enum { LOSS_TOTAL, LOSS_WEIGHT, SCORE_SUM, SCORE_COUNT, TERMS };
  double terms[TERMS] = {sums.loss.total, sums.loss.weight, sums.score.sum, sums.score.count};
  team_add_up(j->ctx, team, terms, TERMS);
  const evaluation_sums whole = {.loss = {terms[LOSS_TOTAL], terms[LOSS_WEIGHT]},
                                 .score = {.sum = terms[SCORE_SUM], .count = terms[SCORE_COUNT]}};
  record->valid_loss = loss_of(&whole);
  record->valid_metric = metric_of(j->model, &whole);
  return healthy(j->ctx);
}

static int best_epoch(const run *r) { return history_best(&r->history, r->job.settings.monitor == MONITOR_METRIC); }

static bool out_of_patience(const run *r) {
  return r->job.settings.patience && r->history.epochs.count - best_epoch(r) >= r->job.settings.patience;
}

static bool write_results(const run *r) {
  error_state *err = &r->job.ctx->error;
  char *const *paths = r->folder.paths;
  const int epoch = r->history.epochs.count;
  if (!leads(r)) return true;
  if (!model_save(r->job.model, paths[MODEL_FILE])) return false;
  if (best_epoch(r) == epoch) model_save(r->job.model, paths[BEST_FILE]);
  if (best_epoch(r) == 0) remove(paths[BEST_FILE]); /* of a run that this one has overwritten */
  return !err->failed && history_write_metrics(err, &r->history, paths[METRICS_FILE]) &&
         history_write_curves(err, &r->history, paths[CURVES_FILE]);
}

static bool reestimate(run *r) {
  r->batches->position = 0;
  r->replicas.examples = part_of(r->job.settings.batch_size, r->batches->part, r->batches->parts).count;
  return reestimate_statistics(r->job.model, r->batches) && replicas_align(&r->replicas);
}

/* Validates, and adds the results to the history and to `now`. */
static bool record_epoch(run *r, cleat_progress *now) {
  epoch_record record = {now->epoch, now->seconds, now->loss,
                         .nonfinite_steps = cleat_optimizer_nonfinite_steps(r->job.optimizer)};
  for (int i = 0; i < r->history.epochs.count; i++)
    record.nonfinite_steps -= r->history.epochs.items[i].nonfinite_steps;
  if (!validate(r, &record)) return false;
  now->epoch_ended = true;
  now->nonfinite_steps = record.nonfinite_steps;
  now->metric = r->history.metric;
  now->valid_loss = record.valid_loss;
  now->valid_metric = record.valid_metric;
  return APPEND(&r->job.ctx->error, r->history.epochs, record);
}

/* The checkpoint comes last, so a run that is killed here does all of this again. */
static bool end_epoch(run *r, cleat_progress *now) {
  const bool reestimates = r->job.settings.reestimate_batchnorm;
  const bool last = now->epoch == now->epochs;
  if (!keep_steady_files(r, now) || !replicas_align_after(&r->replicas, 1)) return false;
  /* A folder with a model and no checkpoint could not be resumed. */
  if (!r->has_checkpoint && !run_save(r)) return false;
  if (reestimates && last && !reestimate(r)) return false;
  if (!record_epoch(r, now)) return false;
  /* Only validation reveals that a run stops early. */
  if (reestimates && !last && out_of_patience(r) && !reestimate(r)) return false;
  if (!write_results(r)) return false;
  r->batches->epoch = now->epoch;
  r->batches->position = 0;
  r->seconds = 0;
  return tensor_fill(r->tally, 0) && run_save(r);
}

static bool is_finished(const run *r) {
  return r->history.epochs.count >= r->job.settings.epochs || out_of_patience(r);
}

/* The ranks have seen only their own parts of the validation data, so the leader measures all of it. */
static void review_run(const run *r) {
  const job *j = &r->job;
  review_losses(r);
  if (!leads(r) || j->valid.count == 0) return;
  evaluation_sums sums;
  if (evaluate_selection(j->model, &j->valid, &(cleat_predict_options){.batch_size = j->settings.batch_size}, &sums))
    review_score(j->model, &sums.score, "the validation data", &r->notices);
  score_clear(&sums.score);
}

cleat_run_status run_epochs(run *r) {
  const job *j = &r->job;
  const int epochs_before = r->history.epochs.count;
  if (is_finished(r))
    notify(&r->notices, "the run has already ended; raise `%s` to go on", out_of_patience(r) ? "patience" : "epochs");
  if (is_finished(r) && !file_exists(r->folder.paths[MODEL_FILE])) write_results(r);
  for (bool goes_on = true; goes_on && !is_finished(r);) {
    cleat_progress now = {r->history.epochs.count + 1, j->settings.epochs, r->batches->position,
                          .examples = j->train.count};
    const double loading_before = loader_seconds(&r->batches->loader);
    const double training_before = r->seconds;
    goes_on = run_batches(r, &now);
    if (goes_on)
      review_loading(r, &now, loader_seconds(&r->batches->loader) - loading_before, r->seconds - training_before);
    goes_on = goes_on && end_epoch(r, &now) && report(r, &now);
    if (healthy(j->ctx) && out_of_patience(r))
      inform(&r->notices, "stopping early: validation has not improved since epoch %d", best_epoch(r));
  }
  if (healthy(j->ctx) && is_finished(r) && r->history.epochs.count > epochs_before) review_run(r);
  if (!healthy(j->ctx)) return CLEAT_RUN_FAILED;
  return is_finished(r) ? CLEAT_RUN_FINISHED : CLEAT_RUN_STOPPED;
}
