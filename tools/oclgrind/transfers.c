/* Preloaded under Oclgrind 21.10, so that its check for uninitialised values can be believed.
 *
 * A write from the host replaces all that Oclgrind knows of a buffer, and a released buffer's record passes to the next
 * one; `two_writes` and `after_release` in probes.c show both. Here transfers go through a kernel, which it tracks
 * properly, and no buffer is released. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

typedef cl_int write_function(cl_command_queue, cl_mem, cl_bool, size_t, size_t, const void *, cl_uint,
                              const cl_event *, cl_event *);

enum { STAGING_SIZE = 2 << 20 };

static cl_context prepared_for;
static cl_kernel copier;
static cl_mem staging;

static void prepare(cl_command_queue queue) {
  cl_context context;
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
  if (context == prepared_for) return;
  const char *source = "kernel void transfer(global int *to, ulong at, global int *from, ulong first, ulong step) {"
                       "  to[at + get_global_id(0)] = from[first + step * get_global_id(0)];"
                       "}";
  cl_program program = clCreateProgramWithSource(prepared_for = context, 1, &source, NULL, NULL);
  clBuildProgram(program, 0, NULL, "", NULL, NULL);
  copier = clCreateKernel(program, "transfer", NULL);
  staging = clCreateBuffer(context, CL_MEM_READ_WRITE, STAGING_SIZE, NULL, NULL);
}

static cl_int transfer(cl_command_queue queue, cl_mem to, size_t offset, cl_mem from, size_t from_offset, cl_ulong step,
                       size_t size, cl_event *event) {
  clSetKernelArg(copier, 0, sizeof(cl_mem), &to);
  clSetKernelArg(copier, 1, sizeof(cl_ulong), &(cl_ulong){offset / sizeof(cl_int)});
  clSetKernelArg(copier, 2, sizeof(cl_mem), &from);
  clSetKernelArg(copier, 3, sizeof(cl_ulong), &(cl_ulong){from_offset / sizeof(cl_int)});
  clSetKernelArg(copier, 4, sizeof(cl_ulong), &step);
  const cl_int status =
      clEnqueueNDRangeKernel(queue, copier, 1, NULL, &(size_t){size / sizeof(cl_int)}, NULL, 0, NULL, event);
  return status == CL_SUCCESS ? clFinish(queue) : status;
}

static cl_int stage(cl_command_queue queue, const void *data, size_t size) {
  prepare(queue);
  write_function *write_buffer = (write_function *)dlsym(RTLD_NEXT, "clEnqueueWriteBuffer");
  return write_buffer(queue, staging, CL_TRUE, 0, size, data, 0, NULL, NULL);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem to, cl_bool blocking, size_t offset, size_t size,
                            const void *data, cl_uint waits, const cl_event *wait_list, cl_event *event) {
  (void)blocking;
  (void)waits;
  (void)wait_list;
  const cl_int status = stage(queue, data, size);
  return status == CL_SUCCESS ? transfer(queue, to, offset, staging, 0, 1, size, event) : status;
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem to, const void *word, size_t word_size, size_t offset,
                           size_t size, cl_uint waits, const cl_event *wait_list, cl_event *event) {
  (void)waits;
  (void)wait_list;
  const cl_int status = word_size == sizeof(cl_int) ? stage(queue, word, word_size) : CL_INVALID_VALUE;
  return status == CL_SUCCESS ? transfer(queue, to, offset, staging, 0, 0, size, event) : status;
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t offset,
                           size_t size, cl_uint waits, const cl_event *wait_list, cl_event *event) {
  (void)waits;
  (void)wait_list;
  prepare(queue);
  return transfer(queue, to, offset, from, from_offset, 1, size, event);
}

cl_int clReleaseMemObject(cl_mem memory) {
  (void)memory;
  return CL_SUCCESS;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
