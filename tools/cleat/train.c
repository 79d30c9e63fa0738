/* cleat train */
#include "train.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static char *folder, *init;
static const char **overrides;
static int overwrite, resume, replace_head, profiles;

static const char clear_line[] = "\r\033[K";

static volatile sig_atomic_t interrupted;

typedef struct {
  bool prints, shows_bar, catches_signals;
  cleat_progress last_epoch;
} display;

static void note_interruption(int signal_number) { interrupted = signal_number; }

/* Until the first report there is nothing to save, and a signal ends the process. So does a second Ctrl-C. */
static void catch_signals(void) {
  sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interruption, .sa_flags = (int)(SA_RESTART | SA_RESETHAND)},
            NULL);
  sigaction(SIGTERM, &(struct sigaction){.sa_handler = note_interruption, .sa_flags = SA_RESTART}, NULL);
}

static void draw_bar(const cleat_progress *now) {
  enum { BAR_WIDTH = 20 };
  const double done = (double)now->examples_done / now->examples;
  const double rate = now->examples_done / now->seconds;
  const long seconds_left = (long)((now->epochs - now->epoch + 1 - done) * now->examples / rate);
  char bar[BAR_WIDTH + 1] = "";
  memset(bar, '#', (size_t)(done * BAR_WIDTH));
  fprintf(stderr, "%sepoch %d/%d [%-*s] %.0f/s, %ld:%02ld left, loss %.4g", clear_line, now->epoch, now->epochs,
          BAR_WIDTH, bar, rate, seconds_left / 60, seconds_left % 60, now->loss);
}

static void print_epoch(const display *d, const cleat_progress *now) {
  fprintf(stderr, "%sepoch %d/%d  %.2f s  loss %.4f", d->shows_bar ? clear_line : "", now->epoch, now->epochs,
          now->seconds, now->loss);
  if (now->metric) fprintf(stderr, "  valid_loss %.4f  valid_%s %.4f", now->valid_loss, now->metric, now->valid_metric);
  if (now->nonfinite_steps) fprintf(stderr, "  non-finite steps %d", now->nonfinite_steps);
  fputc('\n', stderr);
}

static bool show_progress(void *user, const cleat_progress *now) {
  display *d = user;
  if (!d->catches_signals) catch_signals();
  d->catches_signals = true;
  if (now->epoch_ended) d->last_epoch = *now;
  if (d->prints && now->epoch_ended) print_epoch(d, now);
  if (d->shows_bar && !now->epoch_ended) draw_bar(now);
  return !interrupted;
}

static void print_outcome(cleat_context *ctx, const display *d, cleat_run_status status) {
  const cleat_progress *last = &d->last_epoch;
  if (d->shows_bar) fputs(clear_line, stderr);
  if (profiles) print_profile(ctx, 1);
  if (status == CLEAT_RUN_STOPPED)
    notify(&console, "interrupted; %s has a checkpoint, and --resume goes on from it", folder);
  if (status != CLEAT_RUN_FINISHED || !last->epoch_ended) return;
  print_as_plain_text(stdout, folder);
  printf("/model.safetensors: loss %.4f", last->loss);
  if (last->metric) printf(", valid_%s %.4f", last->metric, last->valid_metric);
  putchar('\n');
}

int train_with(const launcher *how, const char *device, const char *model_file) {
  if (!model_file) model_file = init;
  if (!model_file) return wrong_usage(&train_command, "an argument is missing");
  if (!folder) return wrong_usage(&train_command, "--out is missing");
  if (resume && overwrite) return wrong_usage(&train_command, "--resume and --overwrite exclude each other");
  if (replace_head && !init) return wrong_usage(&train_command, "--replace-head needs --init");
  if (!overrides_are_pairs(&train_command, overrides)) return EXIT_USAGE;
  display d = {.prints = how->leads, .shows_bar = how->leads && isatty(STDERR_FILENO)};
  const cleat_train_options options = {.size = sizeof options,
                                       .resume = resume,
                                       .overwrite = overwrite,
                                       .init = init,
                                       .overrides = overrides,
                                       .progress = show_progress,
                                       .notice = console.hear,
                                       .user = &d,
                                       .replace_head = replace_head};
  cleat_context *ctx = how->open(device);
  if (profiles) profile_start(ctx);
  const cleat_run_status status = how->train(ctx, model_file, folder, &options);
  if (how->leads) print_outcome(ctx, &d, status);
  return how->conclude(ctx) == EXIT_SUCCESS && status == CLEAT_RUN_FINISHED ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(const char *device, const char *const *operands, int count) {
  return train_with(&(launcher){true, open_device, cleat_train, conclude}, device, count ? operands[0] : NULL);
}

static const struct poptOption options[] = {
    {"out", 0, POPT_ARG_STRING, &folder, 0, "the folder for the model, metrics and curves", "DIR"},
    SET_OPTION(overrides),
    {"init", 0, POPT_ARG_STRING, &init, 0, "start from the named tensors of a safetensors file", "FILE"},
    {"replace-head", 0, POPT_ARG_NONE, &replace_head, 0, "with --init, start the last layer with weights afresh", NULL},
    {"resume", 0, POPT_ARG_NONE, &resume, 0, "go on from DIR's checkpoint, if it has one", NULL},
    {"overwrite", 0, POPT_ARG_NONE, &overwrite, 0, "replace a run that DIR already holds", NULL},
    {"profile", 0, POPT_ARG_NONE, &profiles, 0, "print the time spent in each kernel at the end", NULL},
    POPT_TABLEEND};

const command train_command = {"train",
                               "{MODEL.yaml | MODEL.safetensors} --out DIR [OPTION...]",
                               "Train the model that a file describes, or fine-tune a saved one",
                               0,
                               1,
                               options,
                               run};
