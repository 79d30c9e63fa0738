/* Finding OpenCL devices and choosing one. */
#pragma once

#include "base/memory.h"
#include "runtime/status.h"

/* In rising order of preference. */
typedef enum { DEVICE_OTHER, DEVICE_CPU, DEVICE_INTEGRATED_GPU, DEVICE_DISCRETE_GPU } device_kind;

/* As CL_DEVICE_VENDOR_ID gives them. */
enum { VENDOR_AMD = 0x1002, VENDOR_NVIDIA = 0x10de, VENDOR_INTEL = 0x8086 };

typedef struct {
  cl_platform_id platform_id;
  cl_device_id id;
  char name[256], platform[256], version[256], driver[256];
  device_kind kind;
  const char *unusable; /* the reason, or NULL */
  cl_uint vendor, compute_units, vector_width;
  int cores; /* that each run a group by themselves; drivers differ in what they call a compute unit */
  cl_ulong memory, largest_buffer, local_memory;
  size_t largest_group;
  /* Oclgrind reports reads of memory that is unwritten or out of bounds, which a reused or padded buffer would hide. */
  bool checks_memory;
} device_info;

typedef LIST(device_info) device_list;

/* Fails, saying what to install, if there is no device. The caller frees `devices->items`. */
bool devices_find(error_state *err, device_list *devices);

/* The position of the best device that matches `wanted` (see cleat_open), or -1 after an error. */
int devices_choose(error_state *err, const device_list *devices, const char *wanted);

/* The position of one of the matching devices that can keep up with the `best`, going round them in order. */
int devices_take_turn(const device_list *devices, const char *wanted, int best, int turn);

device_info device_describe(cl_device_id id);
int count_cores(const device_info *device);
const char *device_kind_name(device_kind kind);

/* llvmpipe ends a work-item's loops after 65535 iterations, which the cpu preset's long work-items exceed. */
bool cuts_loops_short(const device_info *device);
