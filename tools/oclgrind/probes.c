/* Minimal programs that show what Oclgrind reports: sound ones that it wrongly does without transfers.c, and faulty
 * ones that it must with it. Runs the one that is named, and fails only if a sound one gets a wrong answer. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { WORD = sizeof(cl_int), MARK = 7 };

static cl_context context;
static cl_command_queue queue;
static cl_program program;

static bool open_device(void) {
  const char *source = "kernel void copy(global int *p) { p[0] = p[1]; }"
                       "kernel void mark(global int *p) { p[1] = 7; }"
                       "kernel void diverge(global int *p) { if (get_local_id(0)) barrier(CLK_LOCAL_MEM_FENCE); }"
                       "kernel void race(global int *p) { p[0] = get_global_id(0); }";
  cl_platform_id platform;
  cl_device_id device;
  if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS)
    return false;
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  return clBuildProgram(program, 0, NULL, "", NULL, NULL) == CL_SUCCESS;
}

static cl_mem create(size_t words) { return clCreateBuffer(context, CL_MEM_READ_WRITE, words * WORD, NULL, NULL); }

static void put(cl_mem buffer, size_t index, cl_int value) {
  clEnqueueWriteBuffer(queue, buffer, CL_TRUE, index * WORD, WORD, &value, 0, NULL, NULL);
}

/* Returns the buffer's first word afterwards. */
static cl_int run(const char *name, cl_mem buffer, size_t items) {
  cl_kernel kernel = clCreateKernel(program, name, NULL);
  cl_int first = 0;
  clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, WORD, &first, 0, NULL, NULL);
  return first;
}

static bool two_writes(void) {
  cl_mem buffer = create(2);
  put(buffer, 1, MARK);
  put(buffer, 0, 0);
  return run("copy", buffer, 1) == MARK;
}

static bool after_release(void) {
  cl_mem smaller = create(1);
  put(smaller, 0, 0);
  clReleaseMemObject(smaller);
  cl_mem buffer = create(2);
  run("mark", buffer, 1);
  return run("copy", buffer, 1) == MARK;
}

static cl_mem copy_with_gap(size_t written) {
  cl_mem from = create(2);
  cl_mem to = create(2);
  put(from, written, MARK);
  clEnqueueCopyBuffer(queue, from, to, 0, 0, (size_t)2 * WORD, 0, NULL, NULL);
  return to;
}

static bool unused_gap(void) { return run("copy", copy_with_gap(1), 1) == MARK; }

static bool used_gap(void) {
  run("copy", copy_with_gap(0), 1);
  return true;
}

static bool uninitialised(void) {
  cl_mem buffer = create(2);
  put(buffer, 0, MARK);
  run("copy", buffer, 1);
  return true;
}

static bool out_of_bounds(void) {
  cl_mem buffer = create(1);
  put(buffer, 0, MARK);
  run("copy", buffer, 1);
  return true;
}

static bool race(void) {
  run("race", create(1), 2);
  return true;
}

static bool skipped_barrier(void) {
  run("diverge", create(1), 2);
  return true;
}

static bool bad_call(void) { return create(0) == NULL; }

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    bool (*run)(void);
  } probes[] = {{"two-writes", two_writes},
                {"after-release", after_release},
                {"unused-gap", unused_gap},
                {"used-gap", used_gap},
                {"uninitialised", uninitialised},
                {"out-of-bounds", out_of_bounds},
                {"race", race},
                {"skipped-barrier", skipped_barrier},
                {"bad-call", bad_call}};
  for (size_t i = 0; argc == 2 && i < sizeof probes / sizeof *probes; i++)
    if (strcmp(argv[1], probes[i].name) == 0) return open_device() && probes[i].run() ? 0 : 1;
  fputs("usage: probes NAME\n", stderr);
  return 2;
}
