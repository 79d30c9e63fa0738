/* cleat bench */
#include "command.h"

#include "base/numeric.h"
#include "base/text.h"
#include "tune/workloads.h"

#include <inttypes.h>
#include <limits.h>

static int as_json, profiles, quick;
static char *given_sizes;

enum { WARM_UP_STEPS = 3, ROUNDS = 7 };
static const double seconds_a_round = 0.08;

/* The same method as benchmarks/peer_steps.py. */
static void measure(cleat_context *ctx, const workload *work, const int *sizes, bool first) {
  bench b = bench_open(ctx, work, sizes ? sizes : work->sizes);
  bench_time(&b, quick ? 1 : WARM_UP_STEPS);
  const uint64_t before = cleat_count(ctx, CLEAT_LAUNCHES);
  double rounds[ROUNDS] = {bench_time(&b, 1)};
  const int launches = (int)(cleat_count(ctx, CLEAT_LAUNCHES) - before);
  const int steps = quick ? 1 : 1 + (int)(seconds_a_round / (rounds[0] + 1e-6));
  for (int i = 0; i < ROUNDS && !quick; i++) rounds[i] = bench_time(&b, steps);
  const double ms = 1e3 * median(rounds, quick ? 1 : ROUNDS);
  if (cleat_ok(ctx) && as_json)
    printf("%s\"%s\": {\"ms\": %.4f, \"launches\": %d, \"bytes\": %" PRIu64 "}", first ? "" : ", ", work->name, ms,
           launches, cleat_count(ctx, CLEAT_DEVICE_BYTES));
  if (cleat_ok(ctx) && !as_json) printf("%-18s %9.3f ms %5d launches\n", work->name, ms, launches);
  fflush(stdout);
  if (profiles && profile_start(ctx)) {
    bench_time(&b, steps);
    print_profile(ctx, steps);
  }
  bench_close(&b);
}

static bool parse_sizes(error_state *err, const workload *work, int sizes[WORKLOAD_SIZES]) {
  int count = 0;
  int wanted = 0;
  while (wanted < WORKLOAD_SIZES && work->sizes[wanted]) wanted++;
  char *rest = NULL;
  bool whole = true;
  for (const char *word = strtok_r(given_sizes, ",", &rest); word && whole; word = strtok_r(NULL, ",", &rest)) {
    double value;
    whole = count < wanted && parse_number(word, &value) && value >= 1 && value <= 1 << 24 && value == (int)value;
    if (whole) sizes[count++] = (int)value;
  }
  return (whole && count == wanted) ||
         FAIL(err, "--sizes: %s takes whole numbers above 0 for %s", work->name, work->size_names);
}

static int run(const char *device, const char *const *operands, int count) {
  error_state err = {0};
  for (int i = 0; i < count; i++)
    if (!workload_find(&err, operands[i])) return wrong_usage(&bench_command, "%s", err.message);

  int sizes[WORKLOAD_SIZES] = {0};
  if (given_sizes && count != 1) return wrong_usage(&bench_command, "--sizes needs exactly one workload");
  if (given_sizes && !parse_sizes(&err, workload_find(&err, operands[0]), sizes))
    return wrong_usage(&bench_command, "%s", err.message);

  cleat_context *ctx = open_device(device);
  if (!cleat_ok(ctx)) return conclude(ctx);
  if (as_json) putchar('{');
  for (int i = 0; (count ? i < count : workloads[i].name != NULL) && cleat_ok(ctx); i++)
    measure(ctx, count ? workload_find(&err, operands[i]) : &workloads[i], given_sizes ? sizes : NULL, i == 0);
  if (as_json) puts("}");
  return conclude(ctx);
}

static const struct poptOption options[] = {
    {"json", 0, POPT_ARG_NONE, &as_json, 0, "print JSON", NULL},
    {"quick", 0, POPT_ARG_NONE, &quick, 0, "time a single step", NULL},
    {"sizes", 0, POPT_ARG_STRING, &given_sizes, 0, "run one workload at other sizes", "N,N,..."},
    {"profile", 0, POPT_ARG_NONE, &profiles, 0, "also print a step's time in each kernel", NULL},
    POPT_TABLEEND};

const command bench_command = {
    "bench", "[NAME...] [OPTION...]", "Time the standard workloads on the device", 0, INT_MAX, options, run};
