/* Moving bytes to, from and within the device. Offsets and sizes are in bytes. Reads wait, and so does an upload while
 * every staging slot is in use. */
#pragma once

#include "runtime/buffer.h"

enum { STAGING_SLOTS = 16 };

/* A driver may read an upload's host memory at any time until its event completes. */
typedef struct {
  struct staging_slot {
    void *memory;
    cl_mem pinned; /* the buffer that `memory` is a mapping of, or NULL */
    size_t capacity;
    cl_event upload;
  } slots[STAGING_SLOTS];
  int next;
} staging_ring;

void staging_close(cleat_context *ctx);

bool buffer_write(cleat_context *ctx, const buffer *to, size_t offset, size_t size, const void *from);
bool buffer_read(cleat_context *ctx, const buffer *from, size_t offset, size_t size, void *to);

/* `to` is filled once settle_event has waited for `arrival`. */
bool buffer_begin_read(cleat_context *ctx, const buffer *from, size_t offset, size_t size, void *to, cl_event *arrival);

bool buffer_copy(cleat_context *ctx, const buffer *to, size_t to_offset, const buffer *from, size_t from_offset,
                 size_t size);

/* Repeats the 4 bytes at `word`. */
bool buffer_fill(cleat_context *ctx, const buffer *to, size_t offset, size_t size, const void *word);
