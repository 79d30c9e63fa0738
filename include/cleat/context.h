/* A context is one OpenCL device and everything made on it. It belongs to one thread at a time.
 *
 * The first error sticks to the context. From then on calls do nothing and return NULL or false, and they accept the
 * NULLs that earlier calls returned, so one check a step is enough. */
#ifndef CLEAT_CONTEXT_H
#define CLEAT_CONTEXT_H

#include <cleat/export.h>

CLEAT_BEGIN_DECLARATIONS

typedef struct cleat_context cleat_context;

CLEAT_API const char *cleat_version(void);

/* `device` is an index, "cpu", "gpu" or part of a name; NULL means $CLEAT_DEVICE, or else the best device.
 * If no device opens, the context that comes back holds the reason. */
CLEAT_API cleat_context *cleat_open(const char *device);

/* For one of several processes on a host, which count `turn` from 0. They take the best kind of device that matches in
 * turn, and build their kernels one process at a time, since drivers' caches can race. */
CLEAT_API cleat_context *cleat_open_in_turn(const char *device, int turn);

/* Also destroys every object still alive on the context. */
CLEAT_API void cleat_close(cleat_context *ctx);

CLEAT_API const char *cleat_device_name(const cleat_context *ctx);

CLEAT_API bool cleat_ok(const cleat_context *ctx);

/* The first error's message, or "" if there is none. */
CLEAT_API const char *cleat_error(const cleat_context *ctx);

/* What has been worked around so far, a line each, or "": an unusable tuning file, or a kernel that gave a wrong
 * result. */
CLEAT_API const char *cleat_warnings(const cleat_context *ctx);

/* Clears the error, resets every tape and discards pending gradients. Parameters and optimizer state are kept.
 * Returns false if the device is lost, which is permanent. */
CLEAT_API bool cleat_clear_error(cleat_context *ctx);

/* Restarts the random numbers behind initialisers, dropout, gradient noise and shuffling. The seed starts as 0. */
CLEAT_API void cleat_seed(cleat_context *ctx, uint64_t seed);

/* Waits until the device has done all the work asked of it. */
CLEAT_API bool cleat_finish(cleat_context *ctx);

typedef enum {
  CLEAT_LAUNCHES,       /* kernels, and calls of CLBlast */
  CLEAT_BUILDS,         /* programs */
  CLEAT_ALLOCATIONS,    /* device buffers */
  CLEAT_BLOCKING_READS, /* transfers that wait for the device */
  CLEAT_DEVICE_BYTES    /* held now, where the others are totals since opening */
} cleat_counter;

CLEAT_API uint64_t cleat_count(const cleat_context *ctx, cleat_counter counter);

CLEAT_END_DECLARATIONS

#endif
