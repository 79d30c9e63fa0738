/* cleat train */
#include "command.h"

#include "train/train.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static char *folder, *init;
static const char **overrides;
static int overwrite, profiles;

static const char clear_line[] = "\r\033[K";

static bool draw_bar(void *user, const progress *now) {
  (void)user;
  enum { BAR_WIDTH = 20 };
  const double done = (double)now->examples_done / now->examples, rate = now->examples_done / now->seconds;
  const long seconds_left = (long)((now->epochs - now->epoch + 1 - done) * now->examples / rate);
  char bar[BAR_WIDTH + 1] = "";
  memset(bar, '#', (size_t)(done * BAR_WIDTH));
  fprintf(stderr, "%sepoch %d/%d [%-*s] %.0f/s, %ld:%02ld left, loss %.4g", clear_line, now->epoch, now->epochs,
          BAR_WIDTH, bar, rate, seconds_left / 60, seconds_left % 60, now->loss);
  return true;
}

static void print_epoch(void *user, const history *so_far) {
  const job *j = user;
  const epoch_record *last = &so_far->epochs.items[so_far->epochs.count - 1];
  fprintf(stderr, "%sepoch %d/%d  %.2f s  loss %.4f", isatty(STDERR_FILENO) ? clear_line : "", last->epoch,
          j->settings.epochs, last->seconds, last->loss);
  if (so_far->metric)
    fprintf(stderr, "  valid_loss %.4f  valid_%s %.4f", last->valid_loss, so_far->metric, last->valid_metric);
  if (last->nonfinite_steps) fprintf(stderr, "  non-finite steps %d", last->nonfinite_steps);
  fputc('\n', stderr);
  if (last->epoch < j->settings.epochs) return;
  printf("%s/model.safetensors: loss %.4f", folder, last->loss);
  if (so_far->metric) printf(", valid_%s %.4f", so_far->metric, last->valid_metric);
  putchar('\n');
}

static void run_job(cleat_context *ctx, const tree *file) {
  job j;
  if (job_open(ctx, file, init, &console, &j)) {
    fprintf(stderr, "training %" PRId64 " weights on %d examples", model_count_trained(j.model), j.train.count);
    if (j.valid.count) fprintf(stderr, ", validating on %d", j.valid.count);
    fputc('\n', stderr);
    if (profiles) profile_start(ctx);
    const bool shows_bar = isatty(STDERR_FILENO);
    if (!train(&j, folder, (train_observer){shows_bar ? draw_bar : NULL, print_epoch, &j}) && shows_bar)
      fputs(clear_line, stderr);
    if (profiles) print_profile(ctx, 1);
  }
  job_close(&j);
}

static int run(const char *device, const char *const *operands, int count) {
  (void)count;
  if (!folder) return wrong_usage(&train_command, "--out is missing");
  if (!overrides_are_pairs(&train_command, overrides)) return EXIT_USAGE;
  if (!overwrite && folder_holds_run(folder)) {
    notify(&console, "%s already holds a run; choose another folder, or replace it with --overwrite", folder);
    return EXIT_FAILURE;
  }
  cleat_context *ctx = open_device(device);
  tree *file = read_model_file(ctx, operands[0], overrides);
  if (file) run_job(ctx, file);
  tree_destroy(file);
  return conclude(ctx);
}

static const struct poptOption options[] = {
    {"out", 0, POPT_ARG_STRING, &folder, 0, "the folder for the model, metrics and curves", "DIR"},
    SET_OPTION(overrides),
    {"init", 0, POPT_ARG_STRING, &init, 0, "start from the named tensors of a safetensors file", "FILE"},
    {"overwrite", 0, POPT_ARG_NONE, &overwrite, 0, "replace a run that DIR already holds", NULL},
    {"profile", 0, POPT_ARG_NONE, &profiles, 0, "print the time spent in each kernel at the end", NULL},
    POPT_TABLEEND};

const command train_command = {
    "train", "MODEL.yaml --out DIR [OPTION...]", "Train the model that a file describes", 1, 1, options, run};
