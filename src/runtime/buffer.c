#include "runtime/buffer.h"

#include "runtime/context.h"

#include <string.h>
#include <sys/mman.h>

enum {
  MEBIBYTE = 1 << 20,
  SMALLEST_CLASS = 256,
  HUGE_PAGE = 2 * MEBIBYTE,
  LOOSEST_FIT = 16,            /* while memory is plentiful, a buffer serves requests this much smaller */
  IDLE_SLACK = 32 * MEBIBYTE,  /* idle memory allowed beyond the busiest moment's total */
  QUIET_NAN_BITS = 0x7fc00000, /* also an absurd index when read as an integer */
};

static double mebibytes(size_t size) { return (double)size / MEBIBYTE; }

/* Four classes to each doubling, so that batches of varying shape share buffers. */
static size_t size_class(size_t size) {
  size_t step = SMALLEST_CLASS;
  while (8 * step < size) step *= 2;
  return (size + step - 1) / step * step;
}

static void destroy(cleat_context *ctx, buffer *unwanted) {
  if (unwanted->life != BUFFER_BORROWED) ctx->counters[CLEAT_DEVICE_BYTES] -= unwanted->size;
  clReleaseMemObject(unwanted->memory);
  free(unwanted);
}

static buffer *take_idle(buffer_pool *pool, int index) {
  buffer **items = pool->idle.items;
  buffer *taken = items[index];
  memmove(items + index, items + index + 1, (size_t)(--pool->idle.count - index) * sizeof(buffer *));
  pool->idle_size -= taken->size;
  return taken;
}

static void trim_idle(cleat_context *ctx, size_t allowed) {
  while (ctx->pool.idle_size > allowed) destroy(ctx, take_idle(&ctx->pool, 0));
}

void pool_drain(cleat_context *ctx) {
  trim_idle(ctx, 0);
  free(ctx->pool.idle.items);
  ctx->pool.idle.items = NULL;
  ctx->pool.idle.capacity = 0;
}

/* The tightest fit, and of those the most recently used, which is the likeliest to be in a cache. */
static buffer *reuse(cleat_context *ctx, size_t size) {
  buffer_pool *pool = &ctx->pool;
  const bool plentiful = ctx->counters[CLEAT_DEVICE_BYTES] < ctx->device.memory / 2;
  const size_t largest = size * (plentiful ? LOOSEST_FIT : 2);
  int best = -1;
  for (int i = 0; i < pool->idle.count; i++) {
    const size_t held = pool->idle.items[i]->size;
    if (held >= size && held <= largest && (best < 0 || held <= pool->idle.items[best]->size)) best = i;
  }
  return best < 0 ? NULL : take_idle(pool, best);
}

/* A new buffer replaces the largest idle one that it can stand in for. As shapes vary, the pool then settles on one
 * buffer of the greatest size for each use, and not one of every size. */
static void retire_outgrown(cleat_context *ctx, size_t size) {
  const buffer_pool *pool = &ctx->pool;
  int best = -1;
  for (int i = 0; i < pool->idle.count; i++) {
    const size_t held = pool->idle.items[i]->size;
    if (held >= HUGE_PAGE && held < size && size <= LOOSEST_FIT * held &&
        (best < 0 || held > pool->idle.items[best]->size))
      best = i;
  }
  if (best >= 0) destroy(ctx, take_idle(&ctx->pool, best));
}

static void CL_CALLBACK free_pages(cl_mem memory, void *pages) {
  (void)memory;
  free(pages);
}

/* A CPU device works in host memory, where huge pages spare strided kernels most of their TLB misses. */
static bool wants_huge_pages(const cleat_context *ctx, size_t size) {
  return ctx->device.kind == DEVICE_CPU && size >= HUGE_PAGE;
}

static void *huge_pages(size_t size) {
  void *pages = NULL;
  if (posix_memalign(&pages, HUGE_PAGE, size) != 0) return NULL;
#ifdef MADV_HUGEPAGE
  madvise(pages, size, MADV_HUGEPAGE);
#endif
  return pages;
}

/* Drivers allocate at first use. A write makes them do it now, when a failure can still name its cause. */
static cl_int touch(cleat_context *ctx, cl_mem memory) {
  const cl_int status =
      clEnqueueWriteBuffer(ctx->queue, memory, CL_TRUE, 0, sizeof(cl_int), &(cl_int){0}, 0, NULL, NULL);
  /* The write also waits for all before it, so any other failure is theirs. */
  if (status != CL_MEM_OBJECT_ALLOCATION_FAILURE && status != CL_OUT_OF_HOST_MEMORY) check_wait(ctx, status);
  return status;
}

static cl_int create_memory(cleat_context *ctx, size_t size, cl_mem *memory) {
  void *pages = wants_huge_pages(ctx, size) ? huge_pages(size) : NULL;
  /* The driver would fail to allocate it too, and PoCL then aborts. */
  if (!pages && wants_huge_pages(ctx, size)) return CL_OUT_OF_HOST_MEMORY;
  cl_int status;
  *memory = clCreateBuffer(ctx->opencl, CL_MEM_READ_WRITE | (pages ? CL_MEM_USE_HOST_PTR : 0), size, pages, &status);
  if (status != CL_SUCCESS) {
    free(pages);
    return status;
  }
  if (pages) status = clSetMemObjectDestructorCallback(*memory, free_pages, pages);
  if (status == CL_SUCCESS && !ctx->device.checks_memory) status = touch(ctx, *memory);
  if (status != CL_SUCCESS) clReleaseMemObject(*memory);
  return status;
}

static buffer *create(cleat_context *ctx, size_t size, buffer_life life) {
  const uint64_t *held = &ctx->counters[CLEAT_DEVICE_BYTES];
  buffer *created = NEW(&ctx->error, buffer, 1);
  if (!created) return NULL;
  *created = (buffer){.size = size, .life = life};
  cl_int status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  for (int attempt = 0; attempt < 2 && status != CL_SUCCESS && healthy(ctx); attempt++) {
    trim_idle(ctx, attempt == 0 ? ctx->pool.peak_busy_size + IDLE_SLACK : 0);
    if (*held + size <= ctx->device.memory) status = create_memory(ctx, size, &created->memory);
  }
  if (status == CL_OUT_OF_HOST_MEMORY)
    error_set(&ctx->error, "out of host memory: %.1f MiB more is needed; try a smaller batch or model",
              mebibytes(size));
  if (status != CL_SUCCESS) {
    error_set(&ctx->error,
              "out of device memory: %.1f MiB more is needed, and %.1f of the %.0f MiB on %s are in use; "
              "try a smaller batch or model",
              mebibytes(size), mebibytes(*held), mebibytes(ctx->device.memory), ctx->device.name);
    free(created);
    return NULL;
  }
  ctx->counters[CLEAT_ALLOCATIONS]++;
  ctx->counters[CLEAT_DEVICE_BYTES] += size;
  return created;
}

buffer *buffer_acquire(cleat_context *ctx, size_t size, buffer_life life) {
  if (!healthy(ctx)) return NULL;
  if (size > ctx->device.largest_buffer) {
    error_set(&ctx->error,
              "too little device memory: a buffer of %.1f MiB is needed, and %s allows %.0f MiB in one; "
              "try a smaller batch or model",
              mebibytes(size), ctx->device.name, mebibytes(ctx->device.largest_buffer));
    return NULL;
  }
  if (size == 0) size = sizeof(cl_int); /* OpenCL has no empty buffers */
  if (ctx->device.checks_memory) life = BUFFER_EXACT;
  if (life == BUFFER_POOLED && size_class(size) <= ctx->device.largest_buffer) size = size_class(size);

  buffer_pool *pool = &ctx->pool;
  buffer *acquired = life == BUFFER_POOLED ? reuse(ctx, size) : NULL;
  if (!acquired && life == BUFFER_POOLED) retire_outgrown(ctx, size);
  if (!acquired) acquired = create(ctx, size, life);
  if (!acquired) return NULL;
  if (life == BUFFER_POOLED) pool->busy_size += acquired->size;
  if (pool->busy_size > pool->peak_busy_size) pool->peak_busy_size = pool->busy_size;
  if (pool->poisons) buffer_fill(ctx, acquired, 0, acquired->size, &(cl_int){QUIET_NAN_BITS});
  return acquired;
}

buffer *buffer_acquire_if_room(cleat_context *ctx, size_t size) {
  if (!healthy(ctx)) return NULL;
  buffer *acquired = buffer_acquire(ctx, size, BUFFER_POOLED);
  if (!acquired && !ctx->lost) ctx->error = (error_state){0};
  return acquired;
}

buffer *buffer_borrow(cleat_context *ctx, cl_mem memory) {
  cl_context owner = NULL;
  cl_mem_flags flags = 0;
  size_t size = 0;
  if (memory) {
    clGetMemObjectInfo(memory, CL_MEM_CONTEXT, sizeof(cl_context), &owner, NULL);
    clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof size, &size, NULL);
  }
  if (!memory) error_set(&ctx->error, "the buffer is NULL");
  if (owner != ctx->opencl)
    error_set(&ctx->error, "the buffer is not of this OpenCL context; open cleat with cleat_open_on_queue");
  if (flags &
      (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY))
    error_set(&ctx->error, "the buffer must allow both kernels and the host to read and write it");
  buffer *borrowed = healthy(ctx) ? NEW(&ctx->error, buffer, 1) : NULL;
  if (!borrowed) return NULL;
  clRetainMemObject(memory);
  *borrowed = (buffer){memory, size, BUFFER_BORROWED};
  return borrowed;
}

void buffer_release(cleat_context *ctx, buffer *released) {
  if (!released) return;
  if (released->life == BUFFER_POOLED) ctx->pool.busy_size -= released->size;
  error_state ignored; /* without room in the list, the buffer is simply not kept */
  ignored.failed = false;
  if (released->life == BUFFER_POOLED && APPEND(&ignored, ctx->pool.idle, released))
    ctx->pool.idle_size += released->size;
  else
    destroy(ctx, released);
}
