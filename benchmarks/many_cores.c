/* Estimates how far each workload's step divides among more cores than this machine has. The work is cut as for that
 * many, and each launch is timed. Run it on one core, as with POCL_MAX_PTHREAD_COUNT=1. */
#include "../tools/cleat/command.h"
#include "tune/workloads.h"

enum { CORES = 64 };

static void print_estimate(const char *name, const profile *timed) {
  double on_one = 0;
  double on_all = 0;
  const profile_row *slowest = timed->rows.items;
  for (const profile_row *row = slowest; row < timed->rows.items + timed->rows.count; row++) {
    on_one += row->seconds;
    on_all += row->busiest_core_seconds;
    if (row->busiest_core_seconds > slowest->busiest_core_seconds) slowest = row;
  }
  printf("%-18s %4.0f times; %2.0f%% of that time is in %s, which gains %.0f times\n", name, on_one / on_all,
         100 * slowest->busiest_core_seconds / on_all, slowest->name, slowest->seconds / slowest->busiest_core_seconds);
}

static void estimate(cleat_context *ctx, const char *name) {
  const workload *work = workload_find(&ctx->error, name);
  if (!work) return;
  bench b = bench_open(ctx, work, work->sizes);
  bench_time(&b, 2);
  profile_start(ctx);
  bench_time(&b, 3);
  if (profile_collect(ctx)) print_estimate(name, &ctx->profile);
  bench_close(&b);
}

int main(int argc, char **argv) {
  cleat_context *ctx = open_device(NULL);
  if (cleat_ok(ctx)) ctx->device.cores = CORES;
  for (int i = 1; i < argc && cleat_ok(ctx); i++) estimate(ctx, argv[i]);
  return conclude(ctx);
}
