/* cleat tune */
#include "command.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "io/description.h"
#include "tune/search.h"
#include "tune/topics.h"
#include "tune/trial.h"
#include "tune/workloads.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

static double budget = 300;
static const char **overrides;
static char *trial_topic;

static const double seconds_a_candidate = 60, least_fraction = 0.01;

static tree *open_job(cleat_context *ctx, const char *path, const listener *notices, job *j) {
  tree *file = cleat_ok(ctx) ? yaml_read_overridden(&ctx->error, path, overrides) : NULL;
  if (file) job_open(ctx, file, (job_start){0}, notices, j);
  return file;
}

/* The command runs itself for each candidate, with --trial TOPIC and the settings as its last argument. */
static int serve_trial(const char *device, const char *model_path, const char *settings) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const int topic = find_word(topic_names, trial_topic);
  if (topic < 0) return wrong_usage(&tune_command, "unknown topic %s", trial_topic);
  cleat_context *ctx = open_device_to_tune(device);
  job j = {0};
  tree_destroy(model_path ? open_job(ctx, model_path, NULL, &j) : NULL);
  trial_serve(ctx, model_path ? &j : NULL, topic, settings, STDIN_FILENO);
  job_close(&j);
  return conclude(ctx);
}

/* Each topic's fraction of the step, as it runs now. */
static void weigh_topics(const job *j, double weights[TOPICS]) {
  enum { STEPS = 2 };
  bench b = bench_open_job(j);
  bench_time(&b, 1);
  profile_start(j->ctx);
  bench_time(&b, STEPS);
  profile_collect(j->ctx);
  const profile *timed = &j->ctx->profile;
  double total = 0;
  for (const profile_row *row = timed->rows.items; row < timed->rows.items + timed->rows.count; row++) {
    total += row->seconds;
    weights[row->topic] += row->seconds;
    if (row->product != NO_PRODUCT) weights[TOPIC_PRODUCTS + row->product] += row->seconds;
  }
  for (int topic = 0; topic < TOPICS; topic++)
    if (weights[topic] < least_fraction * total) weights[topic] = 0;
  bench_close(&b);
}

/* Trials are comparable only on the same model, and with the same engine forced. */
static void plan_for(cleat_context *ctx, const char *model_path, search_plan *plan, char *subject, size_t capacity) {
  format_text(subject, capacity, "standard workloads");
  plan->times_a_model = model_path != NULL;
  for (int topic = 0; topic < TOPICS && !model_path; topic++) plan->weights[topic] = guide_to(topic)->weight;
  if (model_path) {
    job j = {0};
    tree *file = open_job(ctx, model_path, &console, &j);
    char *json = cleat_ok(ctx) && j.model ? tree_to_json(&ctx->error, j.model->description) : NULL;
    if (json) {
      format_text(subject, capacity, "model %016" PRIx64 " in batches of %d", hash_text(HASH_START, json),
                  j.settings.batch_size);
      weigh_topics(&j, plan->weights);
    }
    free(json);
    tree_destroy(file);
    job_close(&j);
    pool_drain(ctx);
  }
  if (engine_is_forced()) append_text(subject, capacity, ", on %s", engine_names[ctx->preset.engine]);
}

static void print_results(const search_plan *plan, const tuning_record *record, const topic_result results[TOPICS]) {
  printf("%-16s %6s %12s %12s %6s  %s\n", "topic", "trials", "default, ms", "tuned, ms", "gain", "settings");
  bool unfinished = false;
  for (int topic = 0; topic < TOPICS; topic++) {
    const topic_result *r = &results[topic];
    unfinished |= !r->reached && plan->weights[topic] > 0 && topic_applies(topic, &record->tuned);
    if (r->default_seconds == 0) continue;
    preset alone = record->defaults;
    char settings[SETTINGS_TEXT_CAPACITY];
    copy_topic(&alone, &record->tuned, topic);
    settings_describe(&alone, &record->defaults, settings);
    printf("%-16s %6d %12.3f %12.3f %6.2f  %s\n", topic_names[topic], r->trials, 1e3 * r->default_seconds,
           1e3 * r->tuned_seconds, r->default_seconds / r->tuned_seconds, *settings ? settings : "default");
  }
  notify(&console, "the results are in %s%s", record->path,
         unfinished ? ". Some topics were not searched; run cleat tune again to go on" : "");
}

typedef LIST(const char *) word_list;

static bool add_words(error_state *err, word_list *words, const char *first, const char *second) {
  return APPEND(err, *words, first) && APPEND(err, *words, second);
}

static bool build_trial_command(error_state *err, const char *device, const char *model_path, word_list *words) {
  add_words(err, words, "/proc/self/exe", "tune");
  if (device) add_words(err, words, "--device", device);
  for (const char **override = overrides; override && *override; override++) add_words(err, words, "--set", *override);
  return (!model_path || APPEND(err, *words, model_path)) && add_words(err, words, "--trial", NULL) && !err->failed;
}

static int run(const char *device, const char *const *operands, int count) {
  if (trial_topic && count > 0) return serve_trial(device, count > 1 ? operands[0] : NULL, operands[count - 1]);
  if (count > 1) return wrong_usage(&tune_command, "unexpected argument %s", operands[1]);
  if (!(budget > 0)) return wrong_usage(&tune_command, "--budget must be more than 0 seconds");
  if (overrides && count == 0) return wrong_usage(&tune_command, "--set needs a model file");
  if (!overrides_are_pairs(&tune_command, overrides)) return EXIT_USAGE;
  if (preset_is_forced()) return wrong_usage(&tune_command, "CLEAT_PRESET is set, and under it tuning is ignored");

  const char *model_path = count ? operands[0] : NULL;
  search_plan plan = {.deadline = seconds_now() + budget, .patience = seconds_a_candidate, .progress = &console};
  cleat_context *ctx = open_device_to_tune(device);
  word_list words = {0};
  char subject[96];
  tuning_record record = {0};
  topic_result results[TOPICS];
  if (cleat_ok(ctx)) plan_for(ctx, model_path, &plan, subject, sizeof subject);
  if (cleat_ok(ctx) && build_trial_command(&ctx->error, device, model_path, &words) &&
      record_open(&ctx->error, &ctx->device, subject, &console, &record)) {
    plan.device = &ctx->device;
    plan.command = words.items;
    if (search(&plan, &record, results)) print_results(&plan, &record, results);
  }
  record_close(&record);
  free(words.items);
  return conclude(ctx);
}

static const struct poptOption options[] = {
    {"budget", 0, POPT_ARG_DOUBLE, &budget, 0, "how long to search; 300 by default", "SECONDS"},
    SET_OPTION(overrides),
    {"trial", 0, POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, &trial_topic, 0, NULL, NULL},
    POPT_TABLEEND};

const command tune_command = {"tune",
                              "[MODEL.yaml] [OPTION...]",
                              "Fit the kernels to the device, at a model's shapes if one is given",
                              0,
                              2,
                              options,
                              run};
