#include "runtime/launch.h"

#include "base/numeric.h"
#include "base/text.h"
#include "runtime/build_turn.h"

enum {
  LAUNCHES_BETWEEN_MARKERS = 256,
  SAFE_ROUNDS = 12000,         /* llvmpipe allows 65535 in all, and a kernel has up to five for each of these */
  MOST_GROUPS_A_ROW = 1 << 12, /* so that the stride along a row cannot take an index past INT_MAX */
};

int count_groups(const kernel_geometry *geometry, grid work) {
  if (work.kind == GRID_GROUPS) return work.count;
  if (work.kind == GRID_SPLIT_ROWS && geometry->group > 1 && work.length > geometry->share)
    return work.count * min_int(divide_up(work.length, geometry->share), MOST_GROUPS_A_ROW);
  /* However short a row is, it occupies whatever takes it for one pass. */
  const int least = work.kind == GRID_ELEMENTS ? 1 : geometry->width * (work.kind == GRID_ROWS ? geometry->group : 1);
  return divide_up(work.count, max_int(geometry->share / max_int(work.length, least), 1));
}

int cores_worth_waking(const cleat_context *ctx, double multiply_adds) {
  enum { WORTH_A_CORE = 1 << 17 };
  return (int)fmin(ctx->device.cores, 1 + multiply_adds / WORTH_A_CORE);
}

int parts_for_cores(int tasks, int cores) {
  enum { ENOUGH_A_CORE = 6 };
  int parts = 1;
  while (parts * tasks % cores != 0 && parts * tasks < ENOUGH_A_CORE * cores) parts++;
  return parts;
}

bool check_loop(cleat_context *ctx, const char *kernel, int64_t rounds) {
  return rounds <= SAFE_ROUNDS || !cuts_loops_short(&ctx->device) ||
         FAIL(&ctx->error, "%s: a row or sequence is too long for %s, which cuts long loops short; use PoCL on a CPU",
              kernel, ctx->device.name);
}

bool limit_queue_depth(cleat_context *ctx) {
  if (++ctx->counters[CLEAT_LAUNCHES] % LAUNCHES_BETWEEN_MARKERS != 0) return true;
  return settle_event(ctx, &ctx->launches_behind) &&
         check_call(ctx, clEnqueueMarkerWithWaitList(ctx->queue, 0, NULL, &ctx->launches_behind),
                    "marking the queue") &&
         queue_flush(ctx);
}

static bool set_arguments(cleat_context *ctx, const built_kernel *built, const argument *arguments, int count) {
  cl_uint position = 0;
  cl_int status = CL_SUCCESS;
  for (const argument *given = arguments; status == CL_SUCCESS && given < arguments + count; given++) {
    if (given->kind == ARGUMENT_VIEW)
      status = clSetKernelArg(built->kernel, position++, sizeof(cl_mem), given->memory ? &given->memory->memory : NULL);
    if (status != CL_SUCCESS) break;
    status = given->kind == ARGUMENT_BYTES
                 ? clSetKernelArg(built->kernel, position++, given->size, given->data)
                 : clSetKernelArg(built->kernel, position++, sizeof given->word, &given->word);
  }
  if (status != CL_SUCCESS)
    return FAIL(&ctx->error, "kernel %s refuses argument %u with %s (%d)", built->id.name, position,
                status_name(status), status);
  return position == built->argument_count ||
         FAIL(&ctx->error, "kernel %s takes %u arguments, not %u", built->id.name, built->argument_count, position);
}

static void launch_over(cleat_context *ctx, const built_kernel *built, grid work, const argument *arguments,
                        int count) {
  const kernel_geometry *geometry = geometry_for(ctx, built->family);
  if (work.kind != GRID_ROWS || check_loop(ctx, built->id.name, work.length / (built->group * geometry->width)))
    launch_built(ctx, built, count_groups(geometry, work), arguments, count);
}

bool launch(cleat_context *ctx, kernel_id id, grid work, const argument *arguments, int count) {
  if (!healthy(ctx) || work.count == 0) return healthy(ctx);
  const built_kernel *built = kernel_find(ctx, &id);
  const int turn = built ? -1 : build_turn_begin(ctx);
  if (!built) built = kernel_build(ctx, &id);
  if (built) launch_over(ctx, built, work, arguments, count);
  build_turn_end(ctx, turn);
  return healthy(ctx);
}

static bool enqueue(cleat_context *ctx, const built_kernel *built, int groups) {
  const size_t local = (size_t)built->group;
  const size_t global = local * (size_t)groups;
  const cl_int status = clEnqueueNDRangeKernel(ctx->queue, built->kernel, 1, NULL, &global, &local, 0, NULL,
                                               profile_kernel(ctx, built, groups));
  return check_call(ctx, status, built->id.name) && limit_queue_depth(ctx);
}

bool launch_built(cleat_context *ctx, const built_kernel *built, int groups, const argument *arguments, int count) {
  return set_arguments(ctx, built, arguments, count) && enqueue(ctx, built, groups);
}

bool launch_series(cleat_context *ctx, kernel_id id, int groups, int steps, int stride, const argument *arguments,
                   int count) {
  if (steps == 0 || groups == 0 || !launch(ctx, id, in_groups(groups), arguments, count)) return healthy(ctx);
  const built_kernel *built = kernel_find(ctx, &id);
  for (int step = 1; step < steps && healthy(ctx); step++) {
    const cl_int value = arguments[count - 1].word.integer + step * stride;
    if (check_call(ctx, clSetKernelArg(built->kernel, built->argument_count - 1, sizeof value, &value), id.name))
      enqueue(ctx, built, groups);
  }
  return healthy(ctx);
}

int group_size_of(cleat_context *ctx, kernel_id id) {
  const built_kernel *built = kernel_find(ctx, &id);
  if (!built && healthy(ctx)) {
    const int turn = build_turn_begin(ctx);
    built = kernel_build(ctx, &id);
    build_turn_end(ctx, turn);
  }
  return built ? built->group : 0;
}

bool launch_on_rows(cleat_context *ctx, kernel_id id, int rows, int length, const argument *arguments, int count) {
  enum { CREW_SIZE = 32, LONGEST_FOR_A_CREW = 4 * CREW_SIZE };
  const int group = geometry_for(ctx, family_of(id.file))->group;
  if (group <= CREW_SIZE || length > LONGEST_FOR_A_CREW)
    return launch(ctx, id, over_rows(rows, length), arguments, count);
  append_text(id.defines, sizeof id.defines, " -DCREW_SIZE=%d", CREW_SIZE);
  return launch(ctx, id, in_groups(divide_up(rows, group / CREW_SIZE)), arguments, count);
}
