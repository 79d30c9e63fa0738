#include "runtime/transfer.h"

#include "runtime/context.h"

#include <string.h>

/* Larger uploads go in pieces, which bounds the ring's memory. */
enum { LARGEST_PIECE = 2 << 20, LARGEST_PINNED_PIECE = 8 << 20, SMALLEST_PINNED = 1 << 16 };

/* A card copies from pinned memory by itself. Before a copy from any other, its driver may wait for the whole queue. */
static bool pins_memory(const cleat_context *ctx) { return ctx->device.kind == DEVICE_DISCRETE_GPU; }

static void empty_slot(cleat_context *ctx, struct staging_slot *slot) {
  if (slot->pinned && slot->memory) clEnqueueUnmapMemObject(ctx->queue, slot->pinned, slot->memory, 0, NULL, NULL);
  if (slot->pinned)
    clReleaseMemObject(slot->pinned);
  else
    free(slot->memory);
  *slot = (struct staging_slot){0};
}

void staging_close(cleat_context *ctx) {
  for (int i = 0; i < STAGING_SLOTS; i++) {
    settle_event(ctx, &ctx->staging.slots[i].upload);
    empty_slot(ctx, &ctx->staging.slots[i]);
  }
  if (ctx->queue && pins_memory(ctx)) clFinish(ctx->queue);
}

/* Mapping waits for the queue, so a slot leaves room for batches that vary in size. */
static bool pin_slot(cleat_context *ctx, struct staging_slot *slot, size_t size) {
  size_t capacity = SMALLEST_PINNED;
  while (capacity < 2 * size && capacity < LARGEST_PINNED_PIECE) capacity *= 2;
  cl_int status;
  slot->pinned = clCreateBuffer(ctx->opencl, CL_MEM_READ_ONLY | CL_MEM_ALLOC_HOST_PTR, capacity, NULL, &status);
  if (status == CL_SUCCESS)
    slot->memory =
        clEnqueueMapBuffer(ctx->queue, slot->pinned, CL_TRUE, CL_MAP_WRITE, 0, capacity, 0, NULL, NULL, &status);
  slot->capacity = capacity;
  if (status != CL_SUCCESS) empty_slot(ctx, slot);
  return status == CL_SUCCESS;
}

static struct staging_slot *next_slot(cleat_context *ctx, size_t size) {
  struct staging_slot *slot = &ctx->staging.slots[ctx->staging.next];
  ctx->staging.next = (ctx->staging.next + 1) % STAGING_SLOTS;
  if (!settle_event(ctx, &slot->upload)) return NULL;
  if (slot->capacity >= size) return slot;
  empty_slot(ctx, slot);
  /* Ordinary memory is only slower, so it stands in if the driver will pin no more. */
  if (pins_memory(ctx) && pin_slot(ctx, slot, size)) return slot;
  slot->memory = allocate(&ctx->error, size, 1);
  slot->capacity = slot->memory ? size : 0;
  return slot->memory ? slot : NULL;
}

bool buffer_write(cleat_context *ctx, const buffer *to, size_t offset, size_t size, const void *from) {
  const size_t largest = pins_memory(ctx) ? LARGEST_PINNED_PIECE : LARGEST_PIECE;
  for (size_t done = 0; healthy(ctx) && done < size; done += largest) {
    const size_t piece = size - done < largest ? size - done : largest;
    struct staging_slot *slot = next_slot(ctx, piece);
    if (!slot) return false;
    memcpy(slot->memory, (const char *)from + done, piece);
    const cl_int status = clEnqueueWriteBuffer(ctx->queue, to->memory, CL_FALSE, offset + done, piece, slot->memory, 0,
                                               NULL, &slot->upload);
    check_call(ctx, status, "writing to the device");
  }
  return healthy(ctx);
}

bool buffer_read(cleat_context *ctx, const buffer *from, size_t offset, size_t size, void *to) {
  if (!healthy(ctx) || size == 0) return healthy(ctx);
  ctx->counters[CLEAT_BLOCKING_READS]++;
  return check_wait(ctx, clEnqueueReadBuffer(ctx->queue, from->memory, CL_TRUE, offset, size, to, 0, NULL, NULL));
}

bool buffer_begin_read(cleat_context *ctx, const buffer *from, size_t offset, size_t size, void *to,
                       cl_event *arrival) {
  return healthy(ctx) &&
         check_call(ctx, clEnqueueReadBuffer(ctx->queue, from->memory, CL_FALSE, offset, size, to, 0, NULL, arrival),
                    "reading from the device");
}

bool buffer_copy(cleat_context *ctx, const buffer *to, size_t to_offset, const buffer *from, size_t from_offset,
                 size_t size) {
  if (!healthy(ctx) || size == 0) return healthy(ctx);
  const cl_int status =
      clEnqueueCopyBuffer(ctx->queue, from->memory, to->memory, from_offset, to_offset, size, 0, NULL, NULL);
  return check_call(ctx, status, "copying on the device");
}

bool buffer_fill(cleat_context *ctx, const buffer *to, size_t offset, size_t size, const void *word) {
  if (!healthy(ctx) || size == 0) return healthy(ctx);
  const cl_int status = clEnqueueFillBuffer(ctx->queue, to->memory, word, sizeof(cl_int), offset, size, 0, NULL, NULL);
  return check_call(ctx, status, "filling a buffer");
}
