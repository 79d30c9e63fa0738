/* Device memory. Working buffers are recycled through a pool, so that a warm step allocates nothing. */
#pragma once

#include "base/memory.h"
#include "runtime/status.h"

#include <cleat/context.h>

typedef enum {
  BUFFER_POOLED,   /* a step's working memory, rounded up to a size class */
  BUFFER_EXACT,    /* long-lived, and returned to the driver when released */
  BUFFER_BORROWED, /* an application's own */
} buffer_life;

typedef struct {
  cl_mem memory;
  size_t size;
  buffer_life life;
} buffer;

typedef struct {
  LIST(buffer *) idle; /* least recently used first */
  size_t idle_size, busy_size, peak_busy_size;
  bool poisons; /* for checks: hands out every buffer full of NaN */
} buffer_pool;

/* The contents are undefined. The queue is in order, so a buffer may be released while commands still use it. */
buffer *buffer_acquire(cleat_context *ctx, size_t size, buffer_life life);

/* Working memory that the caller can do without. Finding no room for it is no error. */
buffer *buffer_acquire_if_room(cleat_context *ctx, size_t size);

buffer *buffer_borrow(cleat_context *ctx, cl_mem memory);
void buffer_release(cleat_context *ctx, buffer *released);

/* Returns every idle buffer to the driver. */
void pool_drain(cleat_context *ctx);
