/* What a run is a run of, as texts that a resume and the ranks of a team compare. */
#include "train/run.h"

#include "base/hash.h"
#include "base/text.h"
#include "io/description.h"
#include "runtime/settings.h"

typedef struct {
  uint32_t inputs, targets;
} checksums;

/* The validation data may be a part of the training set, which is then read only once. */
typedef struct {
  const run *run;
  const job *job;
  error_state *err;
  checksums train, valid;
} subject;

static checksums checksums_of(const selection *data) {
  const cleat_dataset *set = data->dataset;
  if (data->count == 0) return (checksums){0, 0};
  return (checksums){dataset_input_checksum(set), dataset_target_checksum(set)};
}

static char *describe_data(error_state *err, const selection *data, checksums sums) {
  if (data->count == 0) return new_text(err, "none");
  return new_text(err, "%d examples, CRC %08x and %08x%s", data->count, sums.inputs, sums.targets,
                  data->dataset->augmentation ? ", augmented" : "");
}

static char *describe_model(const subject *s) { return tree_to_json(s->err, s->job->model->description); }
static char *describe_train(const subject *s) { return describe_data(s->err, &s->job->train, s->train); }
static char *describe_valid(const subject *s) { return describe_data(s->err, &s->job->valid, s->valid); }
static char *describe_batch_size(const subject *s) { return new_text(s->err, "%d", s->job->settings.batch_size); }
static char *describe_accumulate(const subject *s) { return new_text(s->err, "%d", s->job->settings.accumulate); }
static char *describe_seed(const subject *s) { return new_text(s->err, "%d", s->job->settings.seed); }

static char *describe_shuffle(const subject *s) {
  return new_text(s->err, "%s", s->job->settings.shuffle ? "true" : "false");
}

static char *describe_monitor(const subject *s) {
  return new_text(s->err, "%s", s->job->settings.monitor == MONITOR_LOSS ? "loss" : "metric");
}

static char *describe_optimizer(const subject *s) {
  const tree *entry = tree_get(s->job->file, "optimizer");
  if (!entry) return new_text(s->err, "adam");
  return entry->text ? new_text(s->err, "%s", entry->text) : tree_to_json(s->err, entry);
}

static char *describe_reading(const subject *s) {
  return input_describe_options(s->err, tree_get(tree_get(s->job->file, "data"), "train"));
}

static char *describe_length(const subject *s) {
  const job_settings *settings = &s->job->settings;
  return new_text(s->err, "epochs %d, patience %d, reestimate %d, resume %d", settings->epochs, settings->patience,
                  settings->reestimate_batchnorm, s->run->options.resume);
}

static char *describe_device(const subject *s) {
  const cleat_context *ctx = s->job->ctx;
  char settings[SETTINGS_TEXT_CAPACITY];
  settings_describe(&ctx->preset, &(preset){0}, settings);
  return new_text(s->err, "%s (driver %s, %u units, cleat %s, settings %08x) on %d ranks", ctx->device.name,
                  ctx->device.driver, ctx->device.compute_units, cleat_version(),
                  (unsigned)hash_text(HASH_START, settings), team_size(s->run->options.team));
}

typedef struct {
  const char *key;
  char *(*describe)(const subject *s);
  enum { MUST_STAY, MAY_CHANGE, AS_IT_BEGAN, NOT_SAVED } on_resume;
  bool differs_between_ranks;
} trait;

/* The model is first. They are compared from the last, since other data can change the model, and is then the cause. */
static const trait traits[] = {
    {"model", describe_model, MUST_STAY, false},           {"training data", describe_train, MUST_STAY, false},
    {"validation data", describe_valid, MUST_STAY, false}, {"batch_size", describe_batch_size, MUST_STAY, false},
    {"accumulate", describe_accumulate, MUST_STAY, false}, {"seed", describe_seed, MUST_STAY, false},
    {"shuffle", describe_shuffle, MUST_STAY, false},       {"monitor", describe_monitor, MUST_STAY, false},
    {"optimizer", describe_optimizer, MAY_CHANGE, false},  {"way of reading", describe_reading, AS_IT_BEGAN, false},
    {"length", describe_length, NOT_SAVED, false},         {"device", describe_device, MAY_CHANGE, true},
};
enum { TRAITS = COUNT_OF(traits) };

static const char *text_of(const tree *identity, const trait *which) {
  const tree *entry = tree_get(identity, which->key);
  return entry && entry->text ? entry->text : "";
}

static bool check_team_agrees(const run *r) {
  cleat_context *ctx = r->job.ctx;
  uint64_t own[TRAITS];
  uint64_t leaders[TRAITS];
  for (int i = 0; i < TRAITS; i++) own[i] = leaders[i] = hash_text(HASH_START, text_of(r->identity, &traits[i]));
  team_broadcast(ctx, r->options.team, leaders, sizeof leaders);
  for (int i = TRAITS - 1; i >= 0; i--)
    if (own[i] != leaders[i] && !traits[i].differs_between_ranks)
      return FAIL(&ctx->error, "its %s is not the same as rank 0's; every rank needs the same files and options",
                  traits[i].key);
  return team_add_up(ctx, r->options.team, &(double){0}, 1); /* so that no rank starts before all have agreed */
}

bool run_identify(run *r) {
  const job *j = &r->job;
  subject s = {.run = r, .job = j, .err = &j->ctx->error, .train = checksums_of(&j->train)};
  s.valid = j->valid.dataset == j->train.dataset ? s.train : checksums_of(&j->valid);
  r->identity = tree_create(s.err, TREE_MAPPING, NULL, j->file->origin);
  for (int i = 0; i < TRAITS; i++) {
    char *text = traits[i].describe(&s);
    if (text) tree_add_text(s.err, r->identity, traits[i].key, text);
    free(text);
  }
  return !s.err->failed && check_team_agrees(r);
}

tree *identity_to_save(const run *r) {
  tree *saved = tree_copy(&r->job.ctx->error, r->identity);
  for (int i = 0; i < TRAITS; i++)
    if (traits[i].on_resume == NOT_SAVED) tree_remove(saved, traits[i].key);
  return saved;
}

const char *saved_description(const tree *saved) { return text_of(saved, &traits[0]); }

bool check_same_run(const run *r, const tree *saved, const tree *place) {
  error_state *err = &r->job.ctx->error;
  for (int i = TRAITS - 1; i >= 0; i--) {
    const char *before = text_of(saved, &traits[i]);
    const char *now = text_of(r->identity, &traits[i]);
    if (traits[i].on_resume != MUST_STAY || same_text(before, now)) continue;
    if (traits[i].describe == describe_model)
      return FAIL_AT(err, place,
                     "the model's layers or loss have changed; restore them, or start a new run with --init");
    return FAIL_AT(err, place, "the %s was %s, and is now %s; restore it, or start a new run with --init",
                   traits[i].key, before, now);
  }
  return true;
}

void report_changed_identity(const run *r, const tree *saved) {
  bool is_on_same_devices = true;
  for (int i = 0; i < TRAITS; i++) {
    const char *before = text_of(saved, &traits[i]);
    const char *now = text_of(r->identity, &traits[i]);
    if (traits[i].on_resume == AS_IT_BEGAN && *before && !same_text(before, now))
      notify(&r->notices, "the run goes on reading its data as it began, with %s, and not with %s", before, now);
    if (traits[i].on_resume != MAY_CHANGE || same_text(before, now)) continue;
    notify(&r->notices, "the %s was %s, and is now %s, so the run will not be bit-exact with an unbroken one",
           traits[i].key, before, now);
    if (traits[i].describe == describe_device) is_on_same_devices = false;
  }
  if (is_on_same_devices && r->options.team) notify(&r->notices, "a resume on several ranks is not bit-exact");
}
