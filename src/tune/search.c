#include "tune/search.h"

#include "base/clock.h"
#include "base/numeric.h"
#include "base/text.h"
#include "tune/worker.h"

enum { TRIAL_ROUNDS = 3, CONFIRMING_ROUNDS = 9 };

/* Gains, as the default's time over the candidate's. */
static const double hopeless = 0.75, worth_keeping = 1.03, tolerable_on_any_probe = 0.97;

/* The last winner may be confirmed this long after the deadline. */
static const double grace_seconds = 15;

typedef struct {
  const search_plan *plan;
  tuning_record *record;
  int topic;
  preset base; /* the tuning so far, with this topic at its defaults */
  worker standard;
  topic_result *result;
  double round_seconds; /* the shortest seen, for both sides */
} topic_search;

typedef struct {
  double default_seconds, seconds, gain;
  double least_gain; /* on any one probe */
} comparison;

/* No request may take longer than the plan's patience. */
static double limit_within(const topic_search *s, double deadline) {
  return fmin(seconds_now() + s->plan->patience, deadline);
}

/* Each gain is the median over the rounds, in which the two sides take turns, so that a drifting clock favours neither.
 */
static bool compare(topic_search *s, worker *candidate, bool confirming, double deadline, comparison *found) {
  const int rounds = confirming ? CONFIRMING_ROUNDS : TRIAL_ROUNDS;
  double gains[MAX_PROBES][CONFIRMING_ROUNDS];
  double standard[MAX_PROBES][CONFIRMING_ROUNDS];
  int probes = 0;
  int done = 0;
  for (double overall = 1; done < rounds && (confirming || overall > hopeless); done++) {
    const double start = seconds_now();
    double theirs[MAX_PROBES];
    double ours[MAX_PROBES];
    probes = worker_time(&s->standard, limit_within(s, deadline), theirs);
    if (probes == 0) worker_stop(&s->standard);
    if (probes == 0 || worker_time(candidate, limit_within(s, deadline), ours) != probes) return false;
    overall = 1;
    for (int i = 0; i < probes; i++) {
      standard[i][done] = theirs[i];
      gains[i][done] = theirs[i] / ours[i];
      overall *= pow(gains[i][done], 1.0 / probes);
    }
    s->round_seconds = fmin(seconds_now() - start, s->round_seconds > 0 ? s->round_seconds : INFINITY);
  }
  *found = (comparison){.default_seconds = 1, .gain = 1, .least_gain = INFINITY};
  for (int i = 0; i < probes; i++) {
    const double gain = median(gains[i], done);
    found->default_seconds *= pow(median(standard[i], done), 1.0 / probes);
    found->gain *= pow(gain, 1.0 / probes);
    found->least_gain = fmin(found->least_gain, gain);
  }
  found->seconds = found->default_seconds / found->gain;
  return true;
}

static bool start(const topic_search *s, worker *w, const preset *settings, double deadline) {
  char text[SETTINGS_TEXT_CAPACITY];
  settings_describe(settings, &s->record->defaults, text);
  return worker_start(w, s->plan->command, s->topic, text, limit_within(s, deadline));
}

static bool standard_lives(const topic_search *s) { return s->standard.process > 0; }

/* Records how a candidate fared, unless the budget or the default cut it short. Returns whether it was timed. */
static bool try_candidate(topic_search *s, const preset *candidate, bool confirming, double deadline,
                          comparison *found) {
  char settings[SETTINGS_TEXT_CAPACITY];
  settings_describe(candidate, &s->base, settings);

  worker w;
  const bool timed = start(s, &w, candidate, deadline) && compare(s, &w, confirming, deadline, found);
  worker_stop(&w);
  if (!timed && (!standard_lives(s) || (w.timed_out && seconds_now() >= deadline))) return false;
  if (timed)
    notify(s->plan->progress, "  %.2f times the default's speed%s: %s", found->gain, confirming ? ", timed again" : "",
           settings);
  else
    notify(s->plan->progress, "  rejected, since %s: %s", w.verdict, settings);
  /* A candidate that slows any probe ranks by that one. */
  const double rank = !timed ? 0 : found->least_gain < tolerable_on_any_probe ? found->least_gain : found->gain;
  return record_trial(s->record, s->topic, settings, rank, timed ? NULL : w.verdict) && timed;
}

static preset best_so_far(const topic_search *s, double least_gain) {
  preset parsed = s->base;
  preset best = s->base;
  error_state edited = {0};
  if (settings_parse(&edited, &parsed, record_best_trial(s->record, s->topic, least_gain)))
    copy_topic(&best, &parsed, s->topic);
  return best;
}

static bool is_base(const topic_search *s, const preset *settings) {
  return memcmp(settings, &s->base, sizeof *settings) == 0;
}

/* What is in use comes first, since another model's search may have found it. */
static bool next_candidate(const topic_search *s, preset *next) {
  const preset best = best_so_far(s, 1);
  candidate_list all = {0};
  bool found = false;
  if (APPEND(s->record->err, all, s->record->tuned))
    list_candidates(s->record->err, s->topic, s->plan->device, &s->base, &best, &all);
  for (int i = 0; i < all.count && !found; i++) {
    char settings[SETTINGS_TEXT_CAPACITY];
    *next = all.items[i];
    settings_describe(next, &s->base, settings);
    found = *settings && !record_has_trial(s->record, s->topic, settings);
  }
  free(all.items);
  return found && !s->record->err->failed;
}

/* The best of many noisy trials is partly luck, so it is timed afresh, and for longer, before it is kept. One that
 * fails loses its rank, and the next has its turn. Settings in use stay until they have been timed and have lost. */
static void confirm(topic_search *s) {
  const double deadline = s->plan->deadline + grace_seconds;
  for (preset best; best = best_so_far(s, worth_keeping), !is_base(s, &best);) {
    comparison found;
    const bool timed = try_candidate(s, &best, true, deadline, &found);
    if (timed) s->result->default_seconds = s->result->tuned_seconds = found.default_seconds;
    if (timed && found.gain >= worth_keeping && found.least_gain >= tolerable_on_any_probe) {
      s->result->tuned_seconds = found.seconds;
      record_choice(s->record, s->topic, &best);
      return;
    }
    if (!standard_lives(s) || seconds_now() >= deadline || s->record->err->failed) return;
  }
  char in_use[SETTINGS_TEXT_CAPACITY];
  settings_describe(&s->record->tuned, &s->base, in_use);
  const double needed = s->plan->times_a_model ? tolerable_on_any_probe : worth_keeping;
  if (record_has_trial(s->record, s->topic, in_use) && record_gain(s->record, s->topic, in_use) <= needed)
    record_choice(s->record, s->topic, &s->base);
}

static void search_topic(topic_search *s, double end) {
  copy_topic(&s->base, &s->record->defaults, s->topic);
  notify(s->plan->progress, "%s, with %.0f s left", topic_names[s->topic], s->plan->deadline - seconds_now());
  if (!start(s, &s->standard, &s->base, s->plan->deadline)) {
    if (seconds_now() >= s->plan->deadline) return;
    notify(s->plan->progress, "  left alone, since with the defaults %s", s->standard.verdict);
    s->result->reached = record_trial(s->record, s->topic, "", 0, s->standard.verdict);
    return;
  }
  s->result->reached = true;
  double usual = 0; /* seconds a trial */
  for (preset candidate; standard_lives(s) && next_candidate(s, &candidate); s->result->trials++) {
    const double began = seconds_now();
    const double confirming = usual / 2 + CONFIRMING_ROUNDS * s->round_seconds;
    if (began + usual + confirming > (s->result->trials ? end : s->plan->deadline)) break;
    comparison found;
    if (try_candidate(s, &candidate, false, s->plan->deadline, &found)) {
      s->result->default_seconds = s->result->tuned_seconds = found.default_seconds;
      usual = seconds_now() - began;
    }
  }
  if (standard_lives(s) && !s->record->err->failed) confirm(s);
}

/* The heaviest first, but those that earlier runs have searched yield to those that they did not reach. */
static int next_topic(const search_plan *plan, const tuning_record *record, const bool done[TOPICS], double *fraction) {
  int best = -1;
  double total = 0;
  double best_claim = 0;
  for (int topic = 0; topic < TOPICS; topic++) {
    if (done[topic] || !topic_applies(topic, &record->tuned)) continue;
    const double claim = plan->weights[topic] / (1 + record_count_trials(record, topic));
    total += plan->weights[topic];
    if (claim > best_claim) {
      best = topic;
      best_claim = claim;
    }
  }
  if (best >= 0) *fraction = plan->weights[best] / total;
  return best;
}

bool search(const search_plan *plan, tuning_record *record, topic_result results[TOPICS]) {
  bool done[TOPICS] = {0};
  double fraction = 0;
  memset(results, 0, TOPICS * sizeof *results);
  for (int topic; !record->err->failed && seconds_now() < plan->deadline &&
                  (topic = next_topic(plan, record, done, &fraction)) >= 0;
       done[topic] = true) {
    topic_search s = {.plan = plan, .record = record, .topic = topic, .base = record->tuned, .result = &results[topic]};
    search_topic(&s, seconds_now() + fraction * (plan->deadline - seconds_now()));
    worker_stop(&s.standard);
  }
  return !record->err->failed;
}
