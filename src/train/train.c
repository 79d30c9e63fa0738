#include "train/train.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "optim/optimizer.h"
#include "train/evaluate.h"
#include "train/saved_model.h"

#include <math.h>

static const char model_name[] = "model.safetensors", metrics_name[] = "metrics.jsonl", curves_name[] = "curves.svg";

/* Each report waits for the device, so there are only a few a second. */
static const double seconds_between_reports = 0.25;

/* As in train.cl. */
typedef struct {
  struct {
    cl_float total, lost_digits;
  } loss, weight;
  cl_int bad_batches, first_bad_batch;
} loss_tally;

typedef struct {
  job *job;
  train_observer observer;
  cleat_batches *batches;
  cleat_tape *tape;
  cleat_tensor *tally;
  history history;
  int nonfinite_steps;
} trainer;

static bool read_loss(const trainer *t, progress *now) {
  error_state *err = &t->job->ctx->error;
  loss_tally tally;
  if (!cleat_read(t->tally, &tally, ELEMENTS_IN(loss_tally))) return false;
  now->loss = tally.weight.total > 0 ? (double)tally.loss.total / tally.weight.total : NAN;
  if (tally.bad_batches > 0 && !t->history.counts_nonfinite)
    return FAIL(err,
                "the loss became NaN or infinite in epoch %d, batch %d. Check the data, lower the learning rate, "
                "or set the optimizer's `nonfinite: skip`",
                now->epoch, tally.first_bad_batch);
  return true;
}

static bool report(const trainer *t, progress *now, double start) {
  if (!read_loss(t, now)) return false;
  now->seconds = seconds_now() - start;
  return !t->observer.progress || t->observer.progress(t->observer.user, now) ||
         FAIL(&t->job->ctx->error, "training was cancelled in epoch %d", now->epoch);
}

static void learn_from_batch(const trainer *t, cleat_tensor *x, cleat_tensor *targets, int batch) {
  const model *m = t->job->model;
  cleat_tensor *loss = objective_loss(t->tape, &m->goal, model_apply(t->tape, m, x), targets);
  const batch_share share = objective_share(&m->goal, targets);
  launch(
      m->ctx, KERNEL("train", "tally_loss"), in_groups(1),
      ARGS(tensor_arg(loss), float_arg(share.factor), float_arg(share.weight), int_arg(batch), tensor_arg(t->tally)));
  cleat_backward(t->tape, loss);
  if (batch % t->job->settings.accumulate == 0 || t->batches->position == t->job->train.count)
    cleat_optimizer_step(t->job->optimizer);
  cleat_tape_reset(t->tape);
}

static bool run_epoch(trainer *t, epoch_record *record) {
  const job *j = t->job;
  progress now = {.epoch = record->epoch, .epochs = j->settings.epochs, .examples = j->train.count};
  const double start = seconds_now();
  tensor_fill(t->tally, 0);
  cleat_tensor *x, *targets;
  for (int batch = 1; cleat_batches_next(t->batches, &x, &targets); batch++) {
    learn_from_batch(t, x, targets, batch);
    now.examples_done = t->batches->position;
    if (seconds_now() - start > now.seconds + seconds_between_reports) report(t, &now, start);
  }
  if (!report(t, &now, start)) return false;
  if (isnan(now.loss)) return FAIL(&j->ctx->error, "no batch of epoch %d had a finite loss on any target", now.epoch);
  record->seconds = now.seconds;
  record->loss = now.loss;
  record->nonfinite_steps = cleat_optimizer_nonfinite_steps(j->optimizer) - t->nonfinite_steps;
  t->nonfinite_steps += record->nonfinite_steps;
  return healthy(j->ctx);
}

static bool validate(const job *j, epoch_record *record) {
  evaluation result = {0};
  if (j->valid.count > 0) evaluate(j->model, &j->valid, j->settings.batch_size, &result);
  free(result.confusions.items);
  record->valid_loss = result.loss;
  record->valid_metric = result.metric;
  return healthy(j->ctx);
}

static bool write_files(const trainer *t, const char *folder) {
  error_state *err = &t->job->ctx->error;
  char *model_path = new_text(err, "%s/%s", folder, model_name),
       *metrics = new_text(err, "%s/%s", folder, metrics_name);
  char *curves = new_text(err, "%s/%s", folder, curves_name);
  const bool written = !err->failed && model_save(t->job->model, model_path) &&
                       history_write_metrics(err, &t->history, metrics) &&
                       history_write_curves(err, &t->history, curves);
  free(model_path);
  free(metrics);
  free(curves);
  return written;
}

bool folder_holds_run(const char *folder) {
  const char *const names[] = {model_name, metrics_name, curves_name};
  char path[PATH_MAX];
  for (int i = 0; i < COUNT_OF(names); i++)
    if (format_text(path, sizeof path, "%s/%s", folder, names[i]) < sizeof path && file_exists(path)) return true;
  return false;
}

bool train(job *j, const char *folder, train_observer observer) {
  cleat_context *ctx = j->ctx;
  const job_settings *settings = &j->settings;
  trainer t = {.job = j,
               .observer = observer,
               .batches = batches_create(&j->train, settings->batch_size, settings->shuffle),
               .tape = cleat_tape_create(ctx),
               .tally = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(ELEMENTS_IN(loss_tally))),
               .history = {.metric = j->valid.count ? objective_metric(&j->model->goal) : NULL,
                           .counts_nonfinite = j->optimizer->options.nonfinite != CLEAT_PROPAGATE}};
  bool ok = healthy(ctx) && make_folders(&ctx->error, folder);
  if (ok) t.batches->augment = j->train.dataset->augment;
  for (int epoch = 1; ok && epoch <= settings->epochs; epoch++) {
    epoch_record record = {.epoch = epoch};
    const bool reestimates = settings->reestimate_batchnorm && epoch == settings->epochs;
    ok = run_epoch(&t, &record) && (!reestimates || reestimate_statistics(j->model, t.batches)) &&
         validate(j, &record) && APPEND(&ctx->error, t.history.epochs, record) && write_files(&t, folder);
    if (ok && observer.epoch_done) observer.epoch_done(observer.user, &t.history);
  }
  free(t.history.epochs.items);
  tensor_release(t.tally);
  cleat_tape_destroy(t.tape);
  cleat_batches_destroy(t.batches);
  return ok;
}
