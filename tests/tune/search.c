/* The search, against trials that a script plays. */
#include "tune/search.h"

#include "base/clock.h"
#include "support/files.h"
#include "tune/outcome.h"
#include "tune/worker.h"

SUITE_WITH_FILES(search);

static const device_info made_up = {
    .name = "made up", .kind = DEVICE_DISCRETE_GPU, .largest_group = 256, .local_memory = 32768};

/* `cases` sets $time for the settings that it matches, or misbehaves. The default takes 1 s on each of two probes. */
static void write_trials(const char *cases) {
  write_text("trial.sh",
             "echo \"$2\" >>started\ntime='1 1'\ncase $2 in\n%s\nesac\n"
             "echo ready >&0\nwhile read -r _; do echo $time >&0; done\n",
             cases);
}

static bool times_a_model;

static preset search_pooling(double budget, topic_result *result) {
  error_state err = {0};
  const search_plan plan = {.device = &made_up,
                            .command = (const char *[]){"sh", "trial.sh", NULL},
                            .weights[FAMILY_POOL] = 1,
                            .deadline = seconds_now() + budget,
                            .patience = 2,
                            .times_a_model = times_a_model};
  tuning_record record;
  topic_result results[TOPICS];
  cr_assert(record_open(&err, &made_up, "test", NULL, &record) && search(&plan, &record, results), "%s", err.message);
  *result = results[FAMILY_POOL];
  preset loaded = record.defaults;
  record_close(&record);
  cr_assert(tuning_apply(&err, &made_up, &loaded), "%s", err.message);
  return loaded;
}

Test(search, outlives_candidates_that_crash_hang_or_are_wrong_and_keeps_the_best_of_the_rest) {
  write_trials("pool.group=128) kill -SEGV $$ ;;\n"
               "pool.share=1024) sleep 1000 ;;\n"
               "pool.share=4096) echo 'the result is wrong' >&0; time='0.1 0.1' ;;\n"
               "*pool.share=512) echo ready >&0; read -r _; exit ;;\n"

               "pool.group=64) time='0.8 0.8' ;;\n"
               "'pool.group=64 pool.share=8192') time='0.5 0.5' ;;");
  topic_result result;
  const kernel_geometry chosen = search_pooling(100, &result).geometries[FAMILY_POOL];
  cr_assert(chosen.group == 64 && chosen.share == 8192);
  cr_assert(result.default_seconds == 1 && fabs(result.tuned_seconds - 0.5) < 1e-9);
  const char *file = succeeds("cat tuning-*.json")->out;
  cr_assert(strstr(file, "\"pool.group=128\": \"it crashed: Segmentation fault\"") &&
                strstr(file, "\"pool.share=1024\": \"it ran out of time\"") &&
                strstr(file, "\"pool.share=4096\": \"the result is wrong\"") &&
                strstr(file, "pool.share=512\": \"it crashed\""),
            "%s", file);
}

Test(search, a_gain_at_one_probes_cost_is_not_kept) {
  write_trials("pool.share=256) time='0.1 1.2' ;;");
  topic_result result;
  cr_assert_eq(search_pooling(100, &result).geometries[FAMILY_POOL].share, 2048);
}

Test(search, a_winner_that_does_not_win_again_is_not_kept) {
  write_trials("pool.group=64) [ -e lucky ] || time='0.5 0.5'; touch lucky ;;");
  topic_result result;
  cr_assert_eq(search_pooling(100, &result).geometries[FAMILY_POOL].group, 256);
  cr_assert_eq(result.tuned_seconds, result.default_seconds);
}

Test(search, goes_on_where_the_budget_stopped_it) {
  write_trials("pool.group=64) [ -e resumed ] || sleep 1000; time='0.5 0.5' ;;");
  topic_result result;
  cr_assert_eq(search_pooling(1.5, &result).geometries[FAMILY_POOL].group, 256);
  succeeds("touch resumed");
  cr_assert_eq(search_pooling(100, &result).geometries[FAMILY_POOL].group, 64);
  cr_assert_str_eq(succeeds("grep -cx pool.group=128 started")->out, "1\n");
}

static worker start_real_trial(int topic, const char *settings) {
  worker w;
  worker_start(&w, (const char *[]){BUILD_FOLDER "/cleat", "tune", "--trial", NULL}, topic, settings,
               seconds_now() + 300);
  worker_stop(&w);
  return w;
}

Test(search, a_real_trial_rejects_a_wrong_clblast) {
  if (!clblast_has_its_oblong_fault()) cr_skip_test("this CLBlast has been mended");
  setenv("CLEAT_MATMUL", "clblast", true);
  const worker w = start_real_trial(TOPIC_CLBLAST_PADDED, OBLONG_FAULT " clblast_padded.from=512");
  cr_assert(strstr(w.verdict, "is wrong"), "%s", w.verdict);
}

Test(search, clblast_is_not_tuned_on_products_that_never_reach_it) {
  const worker w = start_real_trial(TOPIC_CLBLAST_PADDED, "small_products.engine=clblast clblast_padded.from=512");
  cr_assert(strstr(w.verdict, "no product that is timed"), "%s", w.verdict);
}

Test(search, a_models_trial_of_clblast_counts_only_its_own_products_and_checks_both_paths) {
  write_blobs();
  const char *trial = "cleat tune blobs.yaml --trial %s '%s' 0>verdict; cat verdict";
  const char *productless = "clblast_direct --set 'model=[batchnorm]'";
  cr_assert(strstr(succeeds(trial, productless, "small_products.engine=clblast")->out, "no product that is timed"));
  if (!clblast_has_its_oblong_fault()) return;
  const char *wrong = "small_products.engine=clblast clblast_padded.from=128 " OBLONG_FAULT;
  cr_assert(strstr(succeeds(trial, "clblast_padded", wrong)->out, "is wrong"));
}

Test(search, outcomes_differ_by_one_part) {
  float loss = 2;
  float weights[] = {3, 4};
  float wrong_weights[] = {3, 4.1F};
  float noise = 1e-7F;
  float other_noise = -1e-7F;
  float nan = NAN;
  const step_outcome expected = {(outcome_part[]){{&loss, 1}, {weights, 2}, {&noise, 1}}, 3, 3};
  cr_assert(outcomes_agree(&(step_outcome){(outcome_part[]){{&loss, 1}, {weights, 2}, {&other_noise, 1}}, 3, 3},
                           &expected, 1e-3));
  cr_assert_not(outcomes_agree(&(step_outcome){(outcome_part[]){{&loss, 1}, {wrong_weights, 2}, {&noise, 1}}, 3, 3},
                               &expected, 1e-3));
  cr_assert_not(
      outcomes_agree(&(step_outcome){(outcome_part[]){{&loss, 1}, {weights, 2}, {&nan, 1}}, 3, 3}, &expected, 1e-3));
}

Test(search, a_lucky_trial_does_not_cost_the_real_winner) {
  write_trials("pool.group=64) time='0.5 0.5' ;;\n"
               "'pool.group=64 pool.share=1024') [ -e lucky ] || time='0.4 0.4'; touch lucky ;;");
  topic_result result;
  const kernel_geometry chosen = search_pooling(100, &result).geometries[FAMILY_POOL];
  cr_assert(chosen.group == 64 && chosen.share == 2048);
}

Test(search, settings_in_use_stay_until_they_have_lost) {
  write_trials("pool.group=64) [ -e slow ] && sleep 1000; [ -e worse ] || time='0.5 0.5' ;;");
  topic_result result;
  cr_assert_eq(search_pooling(100, &result).geometries[FAMILY_POOL].group, 64);
  succeeds("sed -i 's/\"test\"/\"another model\"/' tuning-*.json && touch slow");
  cr_assert_eq(search_pooling(1, &result).geometries[FAMILY_POOL].group, 64);
  succeeds("mv slow worse");
  cr_assert_eq(search_pooling(100, &result).geometries[FAMILY_POOL].group, 256);
}

Test(search, a_model_drops_settings_in_use_only_if_they_slow_it) {
  write_trials("pool.group=64) time=$(cat time) ;;");
  topic_result result;
  succeeds("echo 0.5 0.5 >time");
  cr_assert_eq(search_pooling(100, &result).geometries[FAMILY_POOL].group, 64);
  times_a_model = true;
  succeeds("sed -i 's/\"test\"/\"first\"/' tuning-*.json && echo 0.99 0.99 >time");
  cr_assert_eq(search_pooling(100, &result).geometries[FAMILY_POOL].group, 64);
  succeeds("sed -i 's/\"test\"/\"second\"/' tuning-*.json && echo 1.1 1.1 >time");
  cr_assert_eq(search_pooling(100, &result).geometries[FAMILY_POOL].group, 256);
}

Test(search, defaults_that_hang_cost_one_wait) {
  write_trials("'') sleep 1000 ;;");
  topic_result result;
  search_pooling(1000, &result);
  succeeds("grep -q '\"\": \"it ran out of time\"' tuning-*.json");
}
