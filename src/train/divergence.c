#include "train/divergence.h"

#include "base/text.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

/* Times the lowest epoch's loss, and times the first one's. */
static const double rise = 2, explosion = 1000;

static const run_file steady_pairs[][2] = {{MODEL_FILE, STEADY_MODEL_FILE}, {CHECKPOINT_FILE, STEADY_CHECKPOINT_FILE}};

/* A loss that is coming down again, below where it began, is steady too. */
static bool is_steady(const history *h, double loss) {
  if (h->epochs.count == 0) return true;
  double lowest = INFINITY;
  for (int i = 0; i < h->epochs.count; i++) lowest = fmin(lowest, h->epochs.items[i].loss);
  return loss <= rise * lowest || loss <= fmin(h->epochs.items[0].loss, h->epochs.items[h->epochs.count - 1].loss);
}

static bool copy_file(error_state *err, const char *from, const char *to) {
  bytes contents = {0};
  file_writer writer;
  if (file_map(err, from, &contents) && file_begin(err, &writer, to)) {
    fwrite(contents.data, 1, contents.size, writer.stream);
    file_commit(err, &writer);
  }
  bytes_release(&contents);
  return !err->failed;
}

static void remove_steady_files(const run *r) {
  for (int i = 0; i < COUNT_OF(steady_pairs); i++) remove(r->folder.paths[steady_pairs[i][1]]);
}

/* A saved file is replaced and never changed, so a second name is as good as a copy. */
static bool keep_as(error_state *err, const char *current, const char *steady) {
  remove(steady);
  return link(current, steady) == 0 || copy_file(err, current, steady);
}

/* A loss is measured before its step, so a saved state is known to be good only once later steps have been steady. */
bool keep_steady_files(const run *r, const cleat_progress *now) {
  if (!leads(r)) return true;
  if (r->history.epochs.count == 0) {
    remove_steady_files(r); /* of a run that this one overwrites */
    return true;
  }
  const bool saved_state_is_good = r->has_stepped_since_saving && is_steady(&r->history, now->loss);
  for (int i = 0; i < COUNT_OF(steady_pairs); i++) {
    const char *current = r->folder.paths[steady_pairs[i][0]];
    const char *steady = r->folder.paths[steady_pairs[i][1]];
    const bool keeps = file_exists(current) && (saved_state_is_good || !file_exists(steady));
    if (keeps && !keep_as(&r->job.ctx->error, current, steady)) return false;
  }
  return true;
}

bool fail_diverged(const run *r, const char *cause) {
  error_state *err = &r->job.ctx->error;
  if (!leads(r) || r->history.epochs.count == 0) return FAIL(err, "%s", cause);
  if (r->has_saved && !file_exists(r->folder.paths[STEADY_CHECKPOINT_FILE]))
    return FAIL(err, "%s. Start again with --overwrite and a lower optimizer.lr", cause);
  for (int i = 0; i < COUNT_OF(steady_pairs); i++) {
    const char *steady = r->folder.paths[steady_pairs[i][1]];
    if (file_exists(steady) && rename(steady, r->folder.paths[steady_pairs[i][0]]) != 0)
      return FAIL(err, "%s. %s is from before that, but cannot be put back: %s", cause, steady, strerror(errno));
  }
  remove_steady_files(r); /* renaming does nothing to two names of one file */
  return FAIL(err, "%s. %s and the model are from before that; go on from them with --resume and a lower optimizer.lr",
              cause, r->folder.paths[CHECKPOINT_FILE]);
}

/* A part of an epoch counts in proportion, so that one outlier early in it stops nothing. Small losses jump about, so
 * they are measured against 1. */
bool check_not_exploded(run *r, const cleat_progress *now) {
  if (r->history.epochs.count == 0) {
    if (r->first_loss == 0) r->first_loss = now->loss;
    return true;
  }
  const double first = r->history.epochs.items[0].loss;
  if (!(now->loss * now->examples_done / now->examples > explosion * fmax(first, 1))) return true;
  char cause[128];
  format_text(cause, sizeof cause, "the loss exploded in epoch %d, to %.3g from the first epoch's %.3g", now->epoch,
              now->loss, first);
  return fail_diverged(r, cause);
}

void review_losses(const run *r) {
  enum { FEWEST_EPOCHS_TO_TELL = 3 };
  const history *h = &r->history;
  if (!leads(r) || h->epochs.count == 0) return;
  const double first = h->epochs.items[0].loss;
  const double last = h->epochs.items[h->epochs.count - 1].loss;
  const char *steady = r->folder.paths[STEADY_CHECKPOINT_FILE];
  if (last > rise * first && file_exists(steady)) {
    notify(
        &r->notices,
        "the loss has risen to %.3g from the first epoch's %.3g; to go back, rename %s to checkpoint.safetensors, and "
        "use --resume with a lower optimizer.lr",
        last, first, steady);
    return;
  }
  remove_steady_files(r);
  if (r->first_loss > 0 && last > explosion * fmax(r->first_loss, 1))
    notify(&r->notices, "the loss has risen to %.3g from the first step's %.3g; lower optimizer.lr", last,
           r->first_loss);
  else if (h->epochs.count >= FEWEST_EPOCHS_TO_TELL && last >= first && !r->options.init)
    notify(&r->notices, "the loss has not fallen in %d epochs; check the data, and try another optimizer.lr",
           h->epochs.count);
}
