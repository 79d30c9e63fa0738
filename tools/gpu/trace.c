#include "trace.h"

#include "base/hash.h"
#include "interpose.h"

#include <recurrence.h>
#include <stdio.h>
#include <time.h>

bool trace_runs_kernels, trace_shares_programs, trace_sleeps;

enum { NAME_CAPACITY = 64, MOST_EVENTS_A_STEP = 64, MOST_SOURCES = 256 };

/* Arguments are set just before their launch. Every product's first three are its sizes. */
static int sizes[3];
static recurrence_layout recurrence;

static struct {
  cl_event items[MOST_EVENTS_A_STEP];
  int count;
} step_events;

static void note_event(const cl_event *event) {
  if (event && step_events.count < MOST_EVENTS_A_STEP) step_events.items[step_events.count++] = *event;
}

static void end_step(void) {
  step_events.count = 0;
  if (trace_sleeps) nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
}

static double multiply_adds_of(const char *kernel) {
  if (strcmp(kernel, "tiled_step") == 0) return 4.0 * recurrence.batch * recurrence.units * recurrence.units;
  const bool is_product = strcmp(kernel, "matmul") == 0 || strcmp(kernel, "convolve") == 0 || strstr(kernel, "Xgemm");
  return is_product ? (double)sizes[0] * sizes[1] * sizes[2] : 0;
}

static double thread_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

INTERPOSED cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value) {
  if (arg_value && arg_index < 3 && arg_size == sizeof(int)) memcpy(&sizes[arg_index], arg_value, arg_size);
  if (arg_value && arg_index == 0 && arg_size == sizeof recurrence) memcpy(&recurrence, arg_value, arg_size);
  return trace_runs_kernels ? REAL(clSetKernelArg)(kernel, arg_index, arg_size, arg_value) : CL_SUCCESS;
}

INTERPOSED cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                                         const size_t *global_work_offset, const size_t *global_work_size,
                                         const size_t *local_work_size, cl_uint num_events_in_wait_list,
                                         const cl_event *event_wait_list, cl_event *event) {
  static cl_kernel last_kernel;
  char name[NAME_CAPACITY] = "";
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
  size_t work_items = 1;
  for (cl_uint axis = 0; axis < work_dim; axis++) work_items *= global_work_size[axis];
  printf("launch %s %zu %.0f %.6f\n", name, work_items, multiply_adds_of(name), thread_seconds());
  if (strcmp(name, "update") == 0) end_step();

  const bool repeats = kernel == last_kernel && strcmp(name, "tiled_step") == 0;
  last_kernel = kernel;
  if (trace_runs_kernels && !repeats)
    return REAL(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset, global_work_size,
                                        local_work_size, num_events_in_wait_list, event_wait_list, event);
  return event ? clEnqueueMarkerWithWaitList(command_queue, 0, NULL, event) : CL_SUCCESS;
}

INTERPOSED cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                                const size_t *lengths, cl_int *errcode_ret) {
  static struct {
    uint64_t hash;
    cl_program program;
  } sources[MOST_SOURCES];
  const uint64_t hash = hash_text(HASH_START, strings[0]);
  int slot = 0;
  while (slot < MOST_SOURCES && sources[slot].program && sources[slot].hash != hash) slot++;
  if (!trace_shares_programs || slot == MOST_SOURCES)
    return REAL(clCreateProgramWithSource)(context, count, strings, lengths, errcode_ret);
  if (!sources[slot].program)
    sources[slot].program = REAL(clCreateProgramWithSource)(context, count, strings, lengths, NULL);
  sources[slot].hash = hash;
  *errcode_ret = clRetainProgram(sources[slot].program);
  return sources[slot].program;
}

INTERPOSED cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                                 const char *options, void(CL_CALLBACK *pfn_notify)(cl_program, void *),
                                 void *user_data) {
  cl_build_status status = CL_BUILD_NONE;
  clGetProgramBuildInfo(program, device_list[0], CL_PROGRAM_BUILD_STATUS, sizeof status, &status, NULL);
  if (status == CL_BUILD_SUCCESS) return CL_SUCCESS;
  return REAL(clBuildProgram)(program, num_devices, device_list, options, pfn_notify, user_data);
}

/* CLBlast asks for each program's binary, which makes PoCL compile every kernel in it to machine code. */
INTERPOSED cl_int clGetProgramInfo(cl_program program, cl_program_info param_name, size_t param_value_size,
                                   void *param_value, size_t *param_value_size_ret) {
  if (param_name == CL_PROGRAM_BINARIES) return CL_SUCCESS;
  if (param_name == CL_PROGRAM_BINARY_SIZES)
    return answer(&(size_t){1}, sizeof(size_t), param_value_size, param_value, param_value_size_ret);
  return REAL(clGetProgramInfo)(program, param_name, param_value_size, param_value, param_value_size_ret);
}

INTERPOSED cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                                       size_t offset, size_t size, const void *ptr, cl_uint num_events_in_wait_list,
                                       const cl_event *event_wait_list, cl_event *event) {
  if (blocking_write)
    puts("block write");
  else
    printf("upload %zu\n", size);
  const cl_int status = REAL(clEnqueueWriteBuffer)(command_queue, buffer, blocking_write, offset, size, ptr,
                                                   num_events_in_wait_list, event_wait_list, event);
  note_event(event);
  return status;
}

INTERPOSED cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                                      size_t offset, size_t size, void *ptr, cl_uint num_events_in_wait_list,
                                      const cl_event *event_wait_list, cl_event *event) {
  if (blocking_read) puts("block read");
  const cl_int status = REAL(clEnqueueReadBuffer)(command_queue, buffer, blocking_read, offset, size, ptr,
                                                  num_events_in_wait_list, event_wait_list, event);
  note_event(event);
  return status;
}

INTERPOSED void *clEnqueueMapBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_map,
                                    cl_map_flags map_flags, size_t offset, size_t size, cl_uint num_events_in_wait_list,
                                    const cl_event *event_wait_list, cl_event *event, cl_int *errcode_ret) {
  if (blocking_map) puts("block map");
  return REAL(clEnqueueMapBuffer)(command_queue, buffer, blocking_map, map_flags, offset, size, num_events_in_wait_list,
                                  event_wait_list, event, errcode_ret);
}

INTERPOSED cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list) {
  for (int i = 0; i < step_events.count; i++)
    if (step_events.items[i] == event_list[0]) puts("block wait");
  return REAL(clWaitForEvents)(num_events, event_list);
}

INTERPOSED cl_int clFinish(cl_command_queue command_queue) {
  puts("block finish");
  return REAL(clFinish)(command_queue);
}
