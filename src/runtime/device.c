#include "runtime/device.h"

#include "base/numeric.h"
#include "base/text.h"

#include <pthread.h>
#include <strings.h>

enum { MAX_PLATFORMS = 32, MAX_DEVICES = 64 };

/* A driver may refuse a deprecated query, or a name longer than its field. Any other failure makes the device unusable.
 */
static void note_answer(device_info *device, cl_int status) {
  if (status != CL_SUCCESS && status != CL_INVALID_VALUE) device->unusable = "its driver does not answer";
}

#define QUERY(device, name, field)                                                                                     \
  note_answer(device, clGetDeviceInfo((device)->id, name, sizeof(field), &(field), NULL))

const char *device_kind_name(device_kind kind) {
  return (const char *[]){"accelerator", "CPU", "integrated GPU", "discrete GPU"}[kind];
}

bool cuts_loops_short(const device_info *device) { return strstr(device->name, "llvmpipe") != NULL; }

static device_kind kind_of(device_info *device) {
  cl_device_type type = 0;
  cl_bool shares_memory = CL_FALSE;
  QUERY(device, CL_DEVICE_TYPE, type);
  QUERY(device, CL_DEVICE_HOST_UNIFIED_MEMORY, shares_memory);
  if (type & CL_DEVICE_TYPE_CPU) return DEVICE_CPU;
  if (type & CL_DEVICE_TYPE_GPU) return shares_memory ? DEVICE_INTEGRATED_GPU : DEVICE_DISCRETE_GPU;
  return DEVICE_OTHER;
}

static const char *why_unusable(device_info *device) {
  cl_bool available = CL_FALSE;
  cl_bool has_compiler = CL_FALSE;
  QUERY(device, CL_DEVICE_AVAILABLE, available);
  QUERY(device, CL_DEVICE_COMPILER_AVAILABLE, has_compiler);
  if (device->unusable) return device->unusable;
  if (starts_with(device->version, "OpenCL 1.0") || starts_with(device->version, "OpenCL 1.1"))
    return "it is older than OpenCL 1.2";
  if (!available) return "its driver reports it unavailable";
  return has_compiler ? NULL : "it has no kernel compiler";
}

int count_cores(const device_info *device) {
  enum { EXECUTION_UNITS_A_CORE = 16 };
  const int units = (int)device->compute_units;
  if (device->kind == DEVICE_CPU || strstr(device->platform, "rusticl")) return units;
  if (device->vendor == VENDOR_INTEL) return divide_up(units, EXECUTION_UNITS_A_CORE);
  /* ROCm counts RDNA's units, from gfx1010 on, in pairs. */
  if (device->vendor == VENDOR_AMD && starts_with(device->name, "gfx1")) return 2 * units;
  return units;
}

device_info device_describe(cl_device_id id) {
  device_info device = {.id = id, .compute_units = 1, .largest_group = 1};
  note_answer(&device, clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &device.platform_id, NULL));
  if (device.platform_id)
    note_answer(&device,
                clGetPlatformInfo(device.platform_id, CL_PLATFORM_NAME, sizeof device.platform, device.platform, NULL));
  device.checks_memory = strstr(device.platform, "Oclgrind") != NULL;
  device.kind = kind_of(&device);
  QUERY(&device, CL_DEVICE_NAME, device.name);
  QUERY(&device, CL_DEVICE_VERSION, device.version);
  QUERY(&device, CL_DRIVER_VERSION, device.driver);
  QUERY(&device, CL_DEVICE_VENDOR_ID, device.vendor);
  QUERY(&device, CL_DEVICE_MAX_COMPUTE_UNITS, device.compute_units);
  QUERY(&device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, device.vector_width);
  QUERY(&device, CL_DEVICE_GLOBAL_MEM_SIZE, device.memory);
  QUERY(&device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, device.largest_buffer);
  QUERY(&device, CL_DEVICE_LOCAL_MEM_SIZE, device.local_memory);
  QUERY(&device, CL_DEVICE_MAX_WORK_GROUP_SIZE, device.largest_group);
  device.cores = count_cores(&device);
  device.unusable = why_unusable(&device);
  return device;
}

static bool list_devices(error_state *err, device_list *devices) {
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint platform_count = 0;
  if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS) return true;
  for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
    cl_device_id ids[MAX_DEVICES];
    cl_uint count = 0;
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) != CL_SUCCESS) continue;
    for (cl_uint d = 0; d < count && d < MAX_DEVICES; d++)
      if (!APPEND(err, *devices, device_describe(ids[d]))) return false;
  }
  return true;
}

bool devices_find(error_state *err, device_list *devices) {
  /* Drivers start up on the first query, and some report no device to a second thread that asks meanwhile. */
  static pthread_mutex_t starting_up = PTHREAD_MUTEX_INITIALIZER;
  *devices = (device_list){0};
  pthread_mutex_lock(&starting_up);
  const bool listed = list_devices(err, devices);
  pthread_mutex_unlock(&starting_up);
  if (!listed || devices->count > 0) return listed;
  return FAIL(err, "no OpenCL device was found. Install a driver; on Debian or Ubuntu:\n"
                   "  any CPU     pocl-opencl-icd\n"
                   "  Intel GPU   intel-opencl-icd where there is one (Debian 13 has none), or mesa-opencl-icd with "
                   "RUSTICL_ENABLE=iris\n"
                   "  AMD GPU     ROCm, or mesa-opencl-icd with RUSTICL_ENABLE=radeonsi\n"
                   "  NVIDIA GPU  NVIDIA's driver. A container may also need the file /etc/OpenCL/vendors/nvidia.icd, "
                   "holding the line libnvidia-opencl.so.1");
}

static bool contains_ignoring_case(const char *text, const char *part) {
  for (; *text; text++)
    if (strncasecmp(text, part, strlen(part)) == 0) return true;
  return false;
}

static const char *wanted_or_default(const char *wanted) { return wanted ? wanted : getenv("CLEAT_DEVICE"); }

static bool matches(const device_list *devices, int index, const char *wanted) {
  const device_info *device = &devices->items[index];
  if (!wanted || !*wanted) return true;
  if (strcasecmp(wanted, "cpu") == 0) return device->kind == DEVICE_CPU;
  if (strcasecmp(wanted, "gpu") == 0) return device->kind >= DEVICE_INTEGRATED_GPU;
  /* A longer number, such as 4090, is part of a name. */
  if (strlen(wanted) <= 2 && wanted[strspn(wanted, "0123456789")] == '\0') return strtol(wanted, NULL, 10) == index;
  return contains_ignoring_case(device->name, wanted) || contains_ignoring_case(device->platform, wanted);
}

/* Rusticl calls AMD's integrated GPUs discrete, and they may claim more memory than a real card. */
static bool is_far_weaker(const device_info *a, const device_info *b) { return 2 * a->cores < b->cores; }

static bool is_better(const device_info *a, const device_info *b) {
  if (a->kind != b->kind) return a->kind > b->kind;
  if (a->kind == DEVICE_CPU || is_far_weaker(a, b)) return false;
  return is_far_weaker(b, a) || a->memory > b->memory;
}

int devices_choose(error_state *err, const device_list *devices, const char *wanted) {
  wanted = wanted_or_default(wanted);
  int best = -1;
  char all[ERROR_CAPACITY] = "";
  for (int i = 0; i < devices->count; i++) {
    const device_info *device = &devices->items[i];
    append_text(all, sizeof all, "\n  %d: %s (%s)", i, device->name,
                device->unusable ? device->unusable : device_kind_name(device->kind));
    if (!device->unusable && matches(devices, i, wanted) && (best < 0 || is_better(device, &devices->items[best])))
      best = i;
  }
  if (best < 0 && wanted && *wanted)
    error_set(err, "no usable OpenCL device matches \"%s\". There are:%s", wanted, all);
  if (best < 0) error_set(err, "no OpenCL device is usable. There are:%s", all);
  return best;
}

int devices_take_turn(const device_list *devices, const char *wanted, int best, int turn) {
  wanted = wanted_or_default(wanted);
  const device_info *leader = &devices->items[best];
  /* Two CPU drivers are the same cores. */
  if (leader->kind == DEVICE_CPU) return best;
  for (int i = 0;; i = (i + 1) % devices->count) {
    const device_info *device = &devices->items[i];
    const bool keeps_up = device->kind == leader->kind && !is_far_weaker(device, leader);
    if (!device->unusable && keeps_up && matches(devices, i, wanted) && turn-- == 0) return i;
  }
}
