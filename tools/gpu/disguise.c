/* Makes the OpenCL device answer as a vendor's GPU, so that cleat and CLBlast make that GPU's default choices. Kernels
 * still run on the real device. Preload it, or link it in:
 *
 *   DISGUISE=nvidia|amd|intel [DISGUISE_UNITS=N] LD_PRELOAD=build/libdisguise.so cleat selftest */
#include "interpose.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *key, *vendor, *name;
  cl_uint vendor_id, compute_units;
  cl_ulong local_memory;
  size_t largest_group;
} gpu;

/* Mid-range cards, of 40, 40 and 32 cores. */
static const gpu gpus[] = {
    {"nvidia", "NVIDIA Corporation", "NVIDIA GeForce RTX 2070 SUPER", 0x10de, 40, 49152, 1024},
    {"amd", "Advanced Micro Devices, Inc.", "gfx1031", 0x1002, 20, 65536, 256},
    {"intel", "Intel(R) Corporation", "Intel(R) Arc(TM) A770 Graphics", 0x8086, 512, 65536, 1024},
};

static gpu chosen;

__attribute__((constructor)) static void choose(void) {
  const char *key = getenv("DISGUISE");
  const char *units = getenv("DISGUISE_UNITS");
  for (size_t i = 0; key && i < sizeof gpus / sizeof *gpus; i++)
    if (strcmp(gpus[i].key, key) == 0) chosen = gpus[i];
  if (units) chosen.compute_units = (cl_uint)strtoul(units, NULL, 10);
  if (chosen.key) return;
  fputs("DISGUISE must be nvidia, amd or intel\n", stderr);
  exit(EXIT_FAILURE);
}

#define VALUE(type, value) answer(&(type){value}, sizeof(type), param_value_size, param_value, param_value_size_ret)
#define TEXT(text) answer(text, strlen(text) + 1, param_value_size, param_value, param_value_size_ret)

INTERPOSED cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                                  void *param_value, size_t *param_value_size_ret) {
  switch (param_name) {
  case CL_DEVICE_TYPE: return VALUE(cl_device_type, CL_DEVICE_TYPE_GPU);
  case CL_DEVICE_NAME: return TEXT(chosen.name);
  case CL_DEVICE_VENDOR: return TEXT(chosen.vendor);
  case CL_DEVICE_VENDOR_ID: return VALUE(cl_uint, chosen.vendor_id);
  case CL_DEVICE_MAX_COMPUTE_UNITS: return VALUE(cl_uint, chosen.compute_units);
  case CL_DEVICE_HOST_UNIFIED_MEMORY: return VALUE(cl_bool, CL_FALSE);
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: return VALUE(cl_uint, 1);
  case CL_DEVICE_LOCAL_MEM_SIZE: return VALUE(cl_ulong, chosen.local_memory);
  case CL_DEVICE_MAX_WORK_GROUP_SIZE: return VALUE(size_t, chosen.largest_group);
  default: return REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value, param_value_size_ret);
  }
}
