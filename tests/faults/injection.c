#include "faults/injection.h"

#include "base/hash.h"
#include "runtime/status.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl37-c,cert-dcl51-cpp) */
enum { MOST_BLOCKS = 1 << 14, MOST_PROGRAMS = 64 };

static bool active;
static long countdown, objects;
static const char *failed_call;
static void *blocks[MOST_BLOCKS];
static int block_count;

static bool fails(const char *name) {
  if (!active || --countdown != 0) return false;
  failed_call = name;
  errno = ENOMEM;
  return true;
}

static void *track(void *block) {
  if (active && block && block_count < MOST_BLOCKS) blocks[block_count++] = block;
  return block;
}

static void untrack(const void *block) {
  for (int i = block_count - 1; active && i >= 0; i--) {
    if (blocks[i] != block) continue;
    blocks[i] = blocks[--block_count];
    return;
  }
}

#define WRAP(type, name, ...)                                                                                          \
  type __real_##name(__VA_ARGS__);                                                                                     \
  type __wrap_##name(__VA_ARGS__)

WRAP(void *, calloc, size_t count, size_t size) { return fails("calloc") ? NULL : track(__real_calloc(count, size)); }
WRAP(void *, malloc, size_t size) { return fails("malloc") ? NULL : track(__real_malloc(size)); }
WRAP(void, free, void *block) { untrack(block), __real_free(block); }
WRAP(void *, realloc, void *block, size_t size) {
  if (fails("realloc")) return NULL;
  untrack(block);
  return track(__real_realloc(block, size));
}

/* jansson's reader does not check its own allocations, so it fails as a whole. */
WRAP(json_t *, json_loadb, const char *text, size_t size, size_t flags, json_error_t *problem) {
  *problem = (json_error_t){.text = "out of memory"};
  if (fails("json_loadb")) return NULL;
  const long left = countdown;
  countdown = -1;
  json_t *value = __real_json_loadb(text, size, flags, problem);
  countdown = left;
  return value;
}

#define UNWRAP(...) __VA_ARGS__
#define CALL(name, parameters, arguments, made)                                                                        \
  WRAP(cl_int, name, UNWRAP parameters) {                                                                              \
    if (fails(#name)) return CL_OUT_OF_HOST_MEMORY;                                                                    \
    objects += (made);                                                                                                 \
    return __real_##name arguments;                                                                                    \
  }
#define ENQUEUE(name, parameters, arguments)                                                                           \
  CALL(name, (cl_command_queue q, UNWRAP parameters, cl_uint n, const cl_event *waits, cl_event *event),               \
       (q, UNWRAP arguments, n, waits, event), event != NULL)
#define CREATE(type, name, parameters, result)                                                                         \
  WRAP(type, name, UNWRAP parameters, cl_int *status) {                                                                \
    const bool fail = fails(#name);                                                                                    \
    if (status) *status = fail ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;                                                   \
    type made = fail ? NULL : result;                                                                                  \
    objects += made != NULL;                                                                                           \
    return made;                                                                                                       \
  }
#define COUNT(name, type, change)                                                                                      \
  WRAP(cl_int, name, type object) { return objects += (change), __real_##name(object); }

/* Thousands of runs can be afforded only if they share one OpenCL context, and each program's one build. */
static cl_context shared_context;
static struct {
  uint64_t key;
  cl_program built, stands_for;
} programs[MOST_PROGRAMS];
static uint64_t source_key;

cl_int __real_clRetainContext(cl_context object);
static cl_context kept(cl_context context) { return __real_clRetainContext(shared_context = context), context; }

static cl_program built_for(cl_program program) {
  for (int i = 0; active && i < MOST_PROGRAMS; i++)
    if (programs[i].stands_for == program) return programs[i].built;
  return program;
}

typedef void CL_CALLBACK context_listener(const char *, const void *, size_t, void *);

/* clang-format off */
COUNT(clRetainContext, cl_context, 1) COUNT(clReleaseContext, cl_context, -1)
COUNT(clRetainProgram, cl_program, 1) COUNT(clReleaseProgram, cl_program, -1)
COUNT(clReleaseCommandQueue, cl_command_queue, -1) COUNT(clReleaseKernel, cl_kernel, -1)
COUNT(clReleaseMemObject, cl_mem, -1) COUNT(clReleaseEvent, cl_event, -1)

CREATE(cl_context, clCreateContext,
       (const cl_context_properties *p, cl_uint n, const cl_device_id *d, context_listener *l, void *user),
       (!active ? __real_clCreateContext(p, n, d, l, user, status)
                : kept(shared_context ? shared_context : __real_clCreateContext(p, n, d, l, user, status))))
CREATE(cl_command_queue, clCreateCommandQueue, (cl_context c, cl_device_id d, cl_command_queue_properties p),
       __real_clCreateCommandQueue(c, d, p, status))
CREATE(cl_mem, clCreateBuffer, (cl_context c, cl_mem_flags f, size_t s, void *h),
       __real_clCreateBuffer(c, f, s, h, status))
CREATE(cl_program, clCreateProgramWithSource, (cl_context c, cl_uint n, const char **text, const size_t *sizes),
       (source_key = (uintptr_t)*text, __real_clCreateProgramWithSource(c, n, text, sizes, status)))
CREATE(cl_kernel, clCreateKernel, (cl_program p, const char *name), __real_clCreateKernel(built_for(p), name, status))

CALL(clGetPlatformIDs, (cl_uint n, cl_platform_id *ids, cl_uint *found), (n, ids, found), 0)
CALL(clGetDeviceIDs, (cl_platform_id p, cl_device_type t, cl_uint n, cl_device_id *ids, cl_uint *found),
     (p, t, n, ids, found), 0)
CALL(clGetPlatformInfo, (cl_platform_id p, cl_uint what, size_t s, void *v, size_t *r), (p, what, s, v, r), 0)
CALL(clGetDeviceInfo, (cl_device_id d, cl_uint what, size_t s, void *v, size_t *r), (d, what, s, v, r), 0)
CALL(clGetKernelInfo, (cl_kernel k, cl_uint what, size_t s, void *v, size_t *r), (k, what, s, v, r), 0)
CALL(clGetKernelWorkGroupInfo, (cl_kernel k, cl_device_id d, cl_uint what, size_t s, void *v, size_t *r),
     (k, d, what, s, v, r), 0)
CALL(clSetKernelArg, (cl_kernel k, cl_uint i, size_t s, const void *v), (k, i, s, v), 0)
ENQUEUE(clEnqueueNDRangeKernel, (cl_kernel k, cl_uint d, const size_t *o, const size_t *g, const size_t *l),
        (k, d, o, g, l))
ENQUEUE(clEnqueueReadBuffer, (cl_mem m, cl_bool b, size_t o, size_t s, void *p), (m, b, o, s, p))
ENQUEUE(clEnqueueWriteBuffer, (cl_mem m, cl_bool b, size_t o, size_t s, const void *p), (m, b, o, s, p))
ENQUEUE(clEnqueueCopyBuffer, (cl_mem f, cl_mem t, size_t fo, size_t to, size_t s), (f, t, fo, to, s))
ENQUEUE(clEnqueueFillBuffer, (cl_mem m, const void *p, size_t ps, size_t o, size_t s), (m, p, ps, o, s))
CALL(clEnqueueMarkerWithWaitList, (cl_command_queue q, cl_uint n, const cl_event *w, cl_event *e), (q, n, w, e), 1)
CALL(clFlush, (cl_command_queue q), (q), 0)
    /* clang-format on */

    /* A wait that fails has still waited: a lost device reads no more of the host's memory. */
    WRAP(cl_int, clFinish, cl_command_queue queue) {
  const cl_int status = __real_clFinish(queue);
  return fails("clFinish") ? CL_OUT_OF_RESOURCES : status;
}

WRAP(cl_int, clWaitForEvents, cl_uint count, const cl_event *events) {
  const cl_int status = __real_clWaitForEvents(count, events);
  return fails("clWaitForEvents") ? CL_OUT_OF_RESOURCES : status;
}

WRAP(cl_int, clBuildProgram, cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
     void(CL_CALLBACK *listener)(cl_program, void *), void *user) {
  if (fails("clBuildProgram")) return CL_OUT_OF_HOST_MEMORY;
  if (!active) return __real_clBuildProgram(program, count, devices, options, listener, user);
  const uint64_t key = hash_text(source_key, options);
  int slot = 0;
  while (slot < MOST_PROGRAMS - 1 && programs[slot].built && programs[slot].key != key) slot++;
  for (int i = 0; i < MOST_PROGRAMS; i++)
    if (programs[i].stands_for == program) programs[i].stands_for = NULL;
  programs[slot].key = key, programs[slot].stands_for = program;
  if (programs[slot].built) return CL_SUCCESS;
  __real_clRetainProgram(programs[slot].built = program);
  return __real_clBuildProgram(program, count, devices, options, listener, user);
}

void inject_fault(long which) {
  json_set_alloc_funcs(__wrap_malloc, __wrap_free);
  active = true, countdown = which, failed_call = NULL, block_count = 0, objects = 0;
}

const char *end_injection(long *leaked_blocks, long *leaked_objects) {
  active = false;
  *leaked_blocks = block_count, *leaked_objects = objects;
  return failed_call;
}
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl37-c,cert-dcl51-cpp) */
