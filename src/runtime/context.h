/* The inside of a context. */
#pragma once

#include "base/notice.h"
#include "base/random.h"
#include "runtime/clblast.h"
#include "runtime/preset.h"
#include "runtime/profile.h"
#include "runtime/program.h"
#include "runtime/transfer.h"
#include "runtime/trust.h"

#include <cleat/context.h>

/* Embedded in each object that a caller holds, so that the context can free what the caller does not. */
typedef struct owned {
  struct owned *older, *newer;
  void *object;
  void (*destroy)(void *object);
  void (*discard_work)(void *object); /* when an error is cleared; may be NULL */
} owned;

struct cleat_context {
  error_state error;
  bool lost;
  char warnings[ERROR_CAPACITY];
  const listener *warned; /* hears of each as it arises; may be NULL */
  device_info device;
  preset preset;
  cl_context opencl;
  cl_command_queue queue;

  program_cache programs;
  trust_record trust;
  LIST(struct cleat_kernel *) user_kernels;
  buffer_pool pool;
  staging_ring staging;
  cl_event launches_behind; /* see limit_queue_depth */
  clblast_state clblast;
  profile profile;
  bool builds_in_turn;

  uint64_t counters[CLEAT_DEVICE_BYTES + 1];
  uint64_t seed;
  uint32_t replica; /* the rank in a team, which has dropout of its own */
  uint32_t streams_used[PURPOSES];
  uint64_t backward_passes;
  uint64_t writes; /* over tensors that exist, which stamps each so that a tape can tell */
  owned *newest;
};

static inline bool healthy(const cleat_context *ctx) { return ctx && !ctx->error.failed; }

PRINTF_LIKE(2) void context_warn(cleat_context *ctx, const char *format, ...);

/* Turns the error into a warning that ends with what is done about it. False if the device is lost. */
bool context_fall_back(cleat_context *ctx, const char *remedy);

void context_own(cleat_context *ctx, owned *link, void *object, void (*destroy)(void *));
void context_disown(cleat_context *ctx, owned *link);

/* A random stream that has not been used since the context was seeded. */
random_stream context_random(cleat_context *ctx, purpose use);

/* Turns a failed OpenCL call into an error that says what was being done. */
bool check_call(cleat_context *ctx, cl_int status, const char *action);

/* The same for a wait, after whose failure nothing on the device can be trusted. */
bool check_wait(cleat_context *ctx, cl_int status);

/* Makes the device start on what is queued. */
bool queue_flush(cleat_context *ctx);

/* Waits for an event, if there is one, and releases it. */
bool settle_event(cleat_context *ctx, cl_event *event);
