#include "runtime/context.h"

#include "base/text.h"
#include "runtime/tuning.h"
#include "runtime/user_kernel.h"

#include <cleat/opencl.h>

const char *cleat_version(void) { return CLEAT_VERSION; }

static bool choose_device(cleat_context *ctx, const char *wanted, int turn) {
  device_list devices;
  const int chosen = devices_find(&ctx->error, &devices) ? devices_choose(&ctx->error, &devices, wanted) : -1;
  if (chosen >= 0) ctx->device = devices.items[turn < 0 ? chosen : devices_take_turn(&devices, wanted, chosen, turn)];
  free(devices.items);
  return chosen >= 0;
}

static bool choose_preset(cleat_context *ctx) {
  if (!preset_choose(&ctx->error, &ctx->device, &ctx->preset)) return false;
  if (ctx->preset.kind == PRESET_CPU && cuts_loops_short(&ctx->device))
    context_warn(ctx, "under CLEAT_PRESET=cpu, %s gives wrong results for large tensors", ctx->device.name);
#if !CORE_ONLY
  error_state unusable = {0};
  if (!preset_is_forced() && !tuning_apply(&unusable, &ctx->device, &ctx->preset))
    context_warn(ctx, "%s. The default settings are in use; cleat tune replaces the file", unusable.message);
#endif
  const char *settings = getenv("CLEAT_SETTINGS");
  return !settings ||
         (settings_parse(&ctx->error, &ctx->preset, settings) &&
          settings_check(&ctx->error, &ctx->preset, &ctx->device)) ||
         FAIL_WITHIN(&ctx->error, "under the %s preset, CLEAT_SETTINGS", preset_names[ctx->preset.kind]);
}

static bool open_queue(cleat_context *ctx) {
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)ctx->device.platform_id, 0};
  cl_int status;
  ctx->opencl = clCreateContext(properties, 1, &ctx->device.id, NULL, NULL, &status);
  if (status == CL_SUCCESS) ctx->queue = clCreateCommandQueue(ctx->opencl, ctx->device.id, 0, &status);
  return check_call(ctx, status, "opening the device");
}

/* A turn of -1 is a process on its own. */
static cleat_context *open_context(const char *device, int turn) {
  cleat_context *ctx = calloc(1, sizeof *ctx);
  if (!ctx) return NULL;
  ctx->lost = !(choose_device(ctx, device, turn) && choose_preset(ctx) && open_queue(ctx));
  ctx->builds_in_turn = turn >= 0;
  return ctx;
}

cleat_context *cleat_open(const char *device) { return open_context(device, -1); }
cleat_context *cleat_open_in_turn(const char *device, int turn) { return open_context(device, turn > 0 ? turn : 0); }

static bool share_queue(cleat_context *ctx, cl_command_queue queue) {
  cl_command_queue_properties properties = 0;
  cl_device_id device = NULL;
  if (!queue || clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL) != CL_SUCCESS)
    return FAIL(&ctx->error, "the queue is not valid");
  if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    return FAIL(&ctx->error, "the queue runs out of order, and cleat needs one that runs in order");
  clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &ctx->opencl, NULL);
  clRetainContext(ctx->opencl);
  clRetainCommandQueue(ctx->queue = queue);
  ctx->device = device_describe(device);
  return !ctx->device.unusable || FAIL(&ctx->error, "%s cannot be used: %s", ctx->device.name, ctx->device.unusable);
}

cleat_context *cleat_open_on_queue(cl_command_queue queue) {
  cleat_context *ctx = calloc(1, sizeof *ctx);
  if (!ctx) return NULL;
  ctx->lost = !(share_queue(ctx, queue) && choose_preset(ctx));
  error_prefix(&ctx->error, "cleat_open_on_queue");
  return ctx;
}

void cleat_close(cleat_context *ctx) {
  if (!ctx) return;
  if (ctx->queue) clFinish(ctx->queue);
  while (ctx->newest) ctx->newest->destroy(ctx->newest->object);
  settle_event(ctx, &ctx->launches_behind);
  profile_close(&ctx->profile);
  staging_close(ctx);
  pool_drain(ctx);
  programs_close(&ctx->programs);
  trust_forget(&ctx->trust);
  user_kernels_close(ctx);
  clblast_close(ctx);
  if (ctx->queue) clReleaseCommandQueue(ctx->queue);
  if (ctx->opencl) clReleaseContext(ctx->opencl);
  free(ctx);
}

const char *cleat_device_name(const cleat_context *ctx) { return ctx ? ctx->device.name : ""; }

bool cleat_ok(const cleat_context *ctx) { return healthy(ctx); }

const char *cleat_error(const cleat_context *ctx) { return ctx ? ctx->error.message : "out of host memory"; }

const char *cleat_warnings(const cleat_context *ctx) { return ctx ? ctx->warnings : ""; }

void context_warn(cleat_context *ctx, const char *format, ...) {
  char message[ERROR_CAPACITY];
  va_list arguments;
  va_start(arguments, format);
  format_list(message, sizeof message, format, arguments);
  va_end(arguments);
  append_text(ctx->warnings, sizeof ctx->warnings, "%s%s", *ctx->warnings ? "\n" : "", message);
  notify(ctx->warned, "%s", message);
}

bool context_fall_back(cleat_context *ctx, const char *remedy) {
  if (ctx->lost) return false;
  context_warn(ctx, "%s, so %s", ctx->error.message, remedy);
  ctx->error = (error_state){0};
  return true;
}

bool cleat_clear_error(cleat_context *ctx) {
  if (!ctx || ctx->lost) return false;
  ctx->error = (error_state){0};
  for (const owned *link = ctx->newest; link; link = link->older)
    if (link->discard_work) link->discard_work(link->object);
  return true;
}

void cleat_seed(cleat_context *ctx, uint64_t seed) {
  if (!ctx) return;
  ctx->seed = seed;
  for (int use = 0; use < PURPOSES; use++) ctx->streams_used[use] = 0;
}

bool cleat_finish(cleat_context *ctx) { return healthy(ctx) && check_wait(ctx, clFinish(ctx->queue)); }

uint64_t cleat_count(const cleat_context *ctx, cleat_counter counter) {
  return ctx && (unsigned)counter <= CLEAT_DEVICE_BYTES ? ctx->counters[counter] : 0;
}

void context_own(cleat_context *ctx, owned *link, void *object, void (*destroy)(void *)) {
  *link = (owned){.older = ctx->newest, .object = object, .destroy = destroy};
  if (ctx->newest) ctx->newest->newer = link;
  ctx->newest = link;
}

void context_disown(cleat_context *ctx, owned *link) {
  if (link->older) link->older->newer = link->newer;
  if (link->newer) link->newer->older = link->older;
  if (ctx->newest == link) ctx->newest = link->older;
  *link = (owned){0};
}

random_stream context_random(cleat_context *ctx, purpose use) {
  return random_open(ctx->seed + (use == FOR_DROPOUT ? (uint64_t)ctx->replica << 32 : 0), use,
                     ctx->streams_used[use]++);
}

bool check_call(cleat_context *ctx, cl_int status, const char *action) {
  if (status == CL_SUCCESS) return true;
  const bool out_of_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES;
  return FAIL(&ctx->error, "%s failed on %s with %s (%d)%s", action, ctx->device.name, status_name(status), status,
              out_of_memory ? "; the device may be out of memory, so try a smaller batch or model" : "");
}

bool check_wait(cleat_context *ctx, cl_int status) {
  ctx->lost |= status != CL_SUCCESS;
  return check_call(ctx, status, "the device is lost: waiting for it");
}

bool queue_flush(cleat_context *ctx) {
  return healthy(ctx) && check_call(ctx, clFlush(ctx->queue), "flushing the queue");
}

bool settle_event(cleat_context *ctx, cl_event *event) {
  if (!*event) return true;
  const cl_int status = clWaitForEvents(1, event);
  clReleaseEvent(*event);
  *event = NULL;
  return check_wait(ctx, status);
}
