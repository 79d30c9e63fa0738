#include "tune/trial.h"

#include "base/text.h"
#include "ops/product_check.h"
#include "tune/outcome.h"
#include "tune/topics.h"

#include <unistd.h>

static const double seconds_a_round = 0.03;

/* A ReLU or a maximum that rounding tips the other way moves a large network's gradient by about 1e-3. */
static const double awkward_tolerance = 1e-3, full_size_tolerance = 1e-2;

typedef struct {
  const workload *work; /* NULL for the job */
  bool awkward;
  step_outcome expected;
  bench timed;
  int steps;
} probe;

typedef struct {
  cleat_context *ctx;
  const job *job;
  probe probes[2 * MAX_PROBES];
  int count;
  bool timed_paths[PATHS]; /* which of CLBlast's the timed probes take */
} trial;

static void add_workloads(trial *t, int topic, bool awkward) {
  for (const char *const *name = guide_to(topic)->workloads; *name; name++)
    t->probes[t->count++] = (probe){.work = workload_find(&t->ctx->error, *name), .awkward = awkward};
}

/* Those that are timed come first. */
static void list_probes(trial *t, int topic) {
  if (t->job)
    t->probes[t->count++] = (probe){0};
  else
    add_workloads(t, topic, false);
  /* Small products never take the padded path, which check_products tries at awkward sizes of its own. */
  if (topic != TOPIC_CLBLAST_PADDED) add_workloads(t, topic, true);
}

static bench open_probe(const trial *t, const probe *p) {
  return p->work ? bench_open(t->ctx, p->work, p->awkward ? p->work->awkward_sizes : p->work->sizes)
                 : bench_open_job(t->job);
}

static void switch_preset(cleat_context *ctx, const preset *settings) {
  cleat_finish(ctx);
  programs_close(&ctx->programs);
  trust_forget(&ctx->trust);
  ctx->preset = *settings;
}

static void check_probes(trial *t, const preset *reference, const preset *candidate) {
  switch_preset(t->ctx, reference);
  for (probe *p = t->probes; p < t->probes + t->count; p++) {
    bench b = open_probe(t, p);
    outcome_take(&b, &p->expected);
    bench_close(&b);
  }
  switch_preset(t->ctx, candidate);
  for (probe *p = t->probes; p < t->probes + t->count; p++) {
    p->timed = open_probe(t, p);
    step_outcome found;
    if (outcome_take(&p->timed, &found) &&
        !outcomes_agree(&found, &p->expected, p->awkward ? awkward_tolerance : full_size_tolerance))
      error_set(&t->ctx->error, "the result of %s%s is wrong", p->work ? p->work->name : "the model's step",
                p->awkward ? " at awkward sizes" : "");
    outcome_clear(&found);
    outcome_clear(&p->expected);
    if (!p->awkward) memcpy(t->timed_paths, t->ctx->clblast.checked, sizeof t->timed_paths);
  }
}

static void check_products(cleat_context *ctx, int topic) {
  const int side = ctx->clblast.padded_from;
  if (topic == TOPIC_CLBLAST_PADDED && side > 0 && !*ctx->warnings && healthy(ctx))
    clblast_is_sound_for(ctx, side, side, side);
  if (topic != FAMILY_MATMUL && (topic < TOPIC_PRODUCTS || topic >= TOPIC_CLBLAST_PADDED)) return;
  product_plan plan = ctx->preset.products[topic == FAMILY_MATMUL ? PRODUCT_LARGE : topic - TOPIC_PRODUCTS];
  if (plan.engine == ENGINE_AUTO) plan.engine = ENGINE_NATIVE;
  if (check_product(ctx, plan, 131, 259, 67)) check_product(ctx, plan, 33, 5, 4099);
}

/* A context that falls back from CLBlast gives right results. That rules out a candidate that chose CLBlast or its
 * parameters. The defaults go on with the fallback, as a user's run would, so that a sound set can replace them. */
static bool relies_on_clblast(const preset *candidate, const preset *defaults, int topic) {
  preset unchanged = *candidate;
  copy_topic(&unchanged, defaults, topic);
  return topic >= TOPIC_PRODUCTS && memcmp(&unchanged, candidate, sizeof unchanged) != 0 &&
         (topic >= TOPIC_CLBLAST_PADDED || candidate->products[topic - TOPIC_PRODUCTS].engine == ENGINE_CLBLAST);
}

/* Settings that never ran could win only by noise. The padded topic also chooses between the two paths. */
static bool reached_clblast(const trial *t, int topic) {
  const bool *used = t->timed_paths;
  return topic < TOPIC_CLBLAST_PADDED || used[PATH_DIRECT] || (topic == TOPIC_CLBLAST_PADDED && used[PATH_PADDED]);
}

static void check_candidate(trial *t, int topic, const char *settings) {
  cleat_context *ctx = t->ctx;
  preset defaults;
  if (!preset_choose(&ctx->error, &ctx->device, &defaults)) return;
  preset reference = defaults;
  preset candidate = defaults;
  preset_use_engine(&reference, ENGINE_NATIVE);
  if (!settings_parse(&ctx->error, &candidate, settings) || !settings_check(&ctx->error, &candidate, &ctx->device))
    return;
  const preset as_given = candidate;
  if (topic == FAMILY_MATMUL) preset_use_engine(&candidate, ENGINE_NATIVE);
  *ctx->warnings = '\0';
  list_probes(t, topic);
  check_probes(t, &reference, &candidate);
  check_products(ctx, topic);
  /* The native kernel is checked on all that it may later be chosen for, but a model is timed as it runs. */
  if (topic == FAMILY_MATMUL && t->job) ctx->preset = as_given;
  if (*ctx->warnings && relies_on_clblast(&candidate, &defaults, topic)) error_set(&ctx->error, "%s", ctx->warnings);
  if (!*ctx->warnings && !reached_clblast(t, topic))
    error_set(&ctx->error, "no product that is timed reaches those kernels of CLBlast's");
}

static void say(int channel, char *line) {
  line[strcspn(line, "\n")] = '\0';
  dprintf(channel, "%s\n", line);
}

static void time_on_request(trial *t, int channel) {
  for (char request; healthy(t->ctx) && read(channel, &request, 1) == 1;) {
    char line[256] = "";
    for (probe *p = t->probes; p < t->probes + t->count; p++)
      if (!p->awkward) append_text(line, sizeof line, "%.9f ", bench_time(&p->timed, p->steps));
    say(channel, healthy(t->ctx) ? line : t->ctx->error.message);
  }
}

void trial_serve(cleat_context *ctx, const job *j, int topic, const char *settings, int channel) {
  if (!ctx) return;
  trial t = {.ctx = ctx, .job = j};
  if (healthy(ctx)) check_candidate(&t, topic, settings);
  for (probe *p = t.probes; p < t.probes + t.count && healthy(ctx); p++) {
    if (p->awkward) continue;
    bench_time(&p->timed, 1);
    p->steps = 1 + (int)(seconds_a_round / (bench_time(&p->timed, 1) + 1e-6));
  }
  say(channel, healthy(ctx) ? (char[]){TRIAL_READY} : ctx->error.message);
  time_on_request(&t, channel);
  for (probe *p = t.probes; p < t.probes + t.count; p++)
    if (p->timed.ctx) bench_close(&p->timed);
}
