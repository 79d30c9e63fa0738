#include "runtime/profile.h"

#include "base/numeric.h"
#include "base/text.h"
#include "runtime/context.h"

enum { MOST_PENDING = 4096 };

static void forget_pending(profile *p) {
  for (int i = 0; i < p->pending.count; i++) {
    if (p->pending.items[i].before) clReleaseEvent(p->pending.items[i].before);
    if (p->pending.items[i].event) clReleaseEvent(p->pending.items[i].event);
  }
  p->pending.count = 0;
}

void profile_close(profile *finished) {
  forget_pending(finished);
  free(finished->pending.items);
  free(finished->rows.items);
  *finished = (profile){0};
}

bool profile_start(cleat_context *ctx) {
  if (!cleat_finish(ctx)) return false;
  if (!ctx->profile.on) {
    cl_int status;
    cl_command_queue timing = clCreateCommandQueue(ctx->opencl, ctx->device.id, CL_QUEUE_PROFILING_ENABLE, &status);
    if (!check_call(ctx, status, "making a queue that times kernels")) return false;
    clReleaseCommandQueue(ctx->queue);
    ctx->queue = timing;
  }
  profile_close(&ctx->profile);
  ctx->profile = (profile){.on = true, .product = NO_PRODUCT};
  return true;
}

static double seconds_at(cl_event event, cl_profiling_info moment, cl_ulong since) {
  cl_ulong nanoseconds = since;
  clGetEventProfilingInfo(event, moment, sizeof nanoseconds, &nanoseconds, NULL);
  return nanoseconds > since ? 1e-9 * (double)(nanoseconds - since) : 0;
}

static double seconds_taken(timed_launch timed) {
  cl_ulong start = 0;
  clGetEventProfilingInfo(timed.before ? timed.before : timed.event,
                          timed.before ? CL_PROFILING_COMMAND_END : CL_PROFILING_COMMAND_START, sizeof start, &start,
                          NULL);
  if (start == 0) /* some drivers do not time markers */
    clGetEventProfilingInfo(timed.event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
  return seconds_at(timed.event, CL_PROFILING_COMMAND_END, start);
}

static int longest_first(const void *a, const void *b) {
  const profile_row *first = a;
  const profile_row *second = b;
  return (first->seconds < second->seconds) - (first->seconds > second->seconds);
}

bool profile_collect(cleat_context *ctx) {
  profile *p = &ctx->profile;
  if (!cleat_finish(ctx)) return false;
  for (const timed_launch *timed = p->pending.items; timed < p->pending.items + p->pending.count; timed++) {
    profile_row *row = &p->rows.items[timed->row];
    const double seconds = timed->event ? seconds_taken(*timed) : 0;
    row->launches++;
    row->seconds += seconds;
    row->busiest_core_seconds += seconds * divide_up(timed->groups, ctx->device.cores) / timed->groups;
  }
  forget_pending(p);
  if (p->rows.count) qsort(p->rows.items, (size_t)p->rows.count, sizeof *p->rows.items, longest_first);
  return true;
}

static timed_launch *add_pending(cleat_context *ctx, int topic, const char *file, const char *name, int groups) {
  profile *p = &ctx->profile;
  if (p->pending.count == MOST_PENDING && !profile_collect(ctx)) return NULL;
  profile_row wanted = {.topic = topic, .product = p->product};
  format_text(wanted.name, sizeof wanted.name, "%s%s%s", file ? file : "", file ? "." : "", name);
  if (p->product != NO_PRODUCT)
    append_text(wanted.name, sizeof wanted.name, ", %s", topic_names[TOPIC_PRODUCTS + p->product]);
  int row = 0;
  while (row < p->rows.count && !same_text(p->rows.items[row].name, wanted.name)) row++;
  if (row == p->rows.count && !APPEND(&ctx->error, p->rows, wanted)) return NULL;
  const timed_launch launched = {.row = row, .groups = groups};
  return APPEND(&ctx->error, p->pending, launched) ? &p->pending.items[p->pending.count - 1] : NULL;
}

cl_event *profile_kernel(cleat_context *ctx, const built_kernel *built, int groups) {
  timed_launch *timed =
      ctx->profile.on ? add_pending(ctx, (int)built->family, built->id.file, built->id.name, groups) : NULL;
  return timed ? &timed->event : NULL;
}

cl_event *profile_library_call(cleat_context *ctx, int topic) {
  timed_launch *timed = ctx->profile.on ? add_pending(ctx, topic, NULL, topic_names[topic], 1) : NULL;
  return timed && check_call(ctx, clEnqueueMarkerWithWaitList(ctx->queue, 0, NULL, &timed->before), "marking the queue")
             ? &timed->event
             : NULL;
}
