#include "runtime/launch.h"

#include "base/numeric.h"

enum { LAUNCHES_BETWEEN_MARKERS = 256 };

int over_elements(const cleat_context *ctx, int count) { return divide_up(count, ctx->preset.share); }

int over_rows(const cleat_context *ctx, int rows, int length) {
  /* However short a row is, it occupies a whole group for one pass. */
  const int cost = max_int(length, ctx->preset.group * ctx->preset.width);
  return divide_up(rows, max_int(ctx->preset.share / cost, 1));
}

int over_columns(const cleat_context *ctx, int columns) { return divide_up(columns, ctx->preset.columns); }

bool keep_pace(cleat_context *ctx) {
  if (++ctx->counters[CLEAT_LAUNCHES] % LAUNCHES_BETWEEN_MARKERS != 0) return true;
  return settle_event(ctx, &ctx->launches_behind) &&
         check_call(ctx, clEnqueueMarkerWithWaitList(ctx->queue, 0, NULL, &ctx->launches_behind),
                    "marking the queue") &&
         check_call(ctx, clFlush(ctx->queue), "flushing the queue");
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

bool launch(cleat_context *ctx, kernel_id id, int groups, const argument *arguments, int count) {
  if (!healthy(ctx) || groups == 0) return healthy(ctx);
  const built_kernel *built = kernel_find(ctx, &id);
  return built && launch_built(ctx, built, groups, arguments, count);
}

bool launch_built(cleat_context *ctx, const built_kernel *built, int groups, const argument *arguments, int count) {
  if (!set_arguments(ctx, built, arguments, count)) return false;
  const size_t local = (size_t)built->group, global = local * (size_t)groups;
  const cl_int status = clEnqueueNDRangeKernel(ctx->queue, built->kernel, 1, NULL, &global, &local, 0, NULL, NULL);
  return check_call(ctx, status, built->id.name) && keep_pace(ctx);
}
