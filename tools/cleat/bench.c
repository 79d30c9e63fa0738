/* cleat bench */
#include "command.h"

#include "base/text.h"
#include "tune/workloads.h"

#include <inttypes.h>
#include <limits.h>

static int as_json, profiles, quick;
static char *given_sizes;

static void measure(cleat_context *ctx, const workload *work, const int *sizes, bool first) {
  bench b = bench_open(ctx, work, sizes ? sizes : work->sizes);
  const bench_timing timing = bench_measure(&b, quick);
  const double ms = 1e3 * timing.seconds;
  if (cleat_ok(ctx) && as_json)
    printf("%s\"%s\": {\"ms\": %.4f, \"launches\": %d, \"bytes\": %" PRIu64 "}", first ? "" : ", ", work->name, ms,
           timing.launches, cleat_count(ctx, CLEAT_DEVICE_BYTES));
  if (cleat_ok(ctx) && !as_json) printf("%-18s %9.3f ms %5d launches\n", work->name, ms, timing.launches);
  fflush(stdout);
  if (profiles && profile_start(ctx)) {
    bench_time(&b, timing.steps_a_round);
    print_profile(ctx, timing.steps_a_round);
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
