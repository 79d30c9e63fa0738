/* cleat bench */
#include "command.h"
#include "workloads.h"

#include "base/clock.h"
#include "base/text.h"

#include <limits.h>

static int as_json;

enum { WARM_UP_STEPS = 3, ROUNDS = 7 };
static const double seconds_a_round = 0.08;

static double seconds_a_step(bench *b, int steps) {
  const double start = seconds_now();
  for (int i = 0; i < steps && cleat_ok(b->ctx); i++) {
    b->step(b);
    cleat_tape_reset(b->tape);
  }
  cleat_finish(b->ctx);
  return (seconds_now() - start) / steps;
}

static int by_value(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The same method as benchmarks/peer_steps.py. */
static void measure(cleat_context *ctx, const workload *work, bool first) {
  bench b = bench_open(ctx, work);
  seconds_a_step(&b, WARM_UP_STEPS);
  const uint64_t before = cleat_count(ctx, CLEAT_LAUNCHES);
  const int steps = 1 + (int)(seconds_a_round / (seconds_a_step(&b, 1) + 1e-6));
  const int launches = (int)(cleat_count(ctx, CLEAT_LAUNCHES) - before);
  double rounds[ROUNDS];
  for (int i = 0; i < ROUNDS; i++) rounds[i] = seconds_a_step(&b, steps);
  qsort(rounds, ROUNDS, sizeof *rounds, by_value);
  const double ms = 1e3 * rounds[ROUNDS / 2];
  if (cleat_ok(ctx) && as_json)
    printf("%s\"%s\": {\"ms\": %.4f, \"launches\": %d}", first ? "" : ", ", work->name, ms, launches);
  if (cleat_ok(ctx) && !as_json) printf("%-18s %9.3f ms %5d launches\n", work->name, ms, launches);
  fflush(stdout);
  bench_close(&b);
}

static int run(const char *device, const char *const *operands, int count) {
  const char *names[32] = {0};
  int known = 0;
  for (; workloads[known].name; known++) names[known] = workloads[known].name;
  error_state err = {0};
  for (int i = 0; i < count; i++)
    if (find_word(names, operands[i]) < 0 && !fail_unknown(&err, "workload", operands[i], names))
      return wrong_usage(&bench_command, "%s", err.message);

  cleat_context *ctx = open_device(device);
  if (!cleat_ok(ctx)) return conclude(ctx);
  if (as_json) putchar('{');
  for (int i = 0; i < (count ? count : known) && cleat_ok(ctx); i++)
    measure(ctx, &workloads[count ? find_word(names, operands[i]) : i], i == 0);
  if (as_json) puts("}");
  return conclude(ctx);
}

static const struct poptOption options[] = {{"json", 0, POPT_ARG_NONE, &as_json, 0, "print JSON", NULL}, POPT_TABLEEND};

const command bench_command = {
    "bench", "[NAME...] [OPTION...]", "Time the standard workloads on the device", 0, INT_MAX, options, run};
