/* For functions that stand in front of OpenCL's own, where CLBlast's calls reach them too. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <string.h>

#define INTERPOSED __attribute__((visibility("default")))
#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* Answers a query as OpenCL does. */
static inline cl_int answer(const void *value, size_t size, size_t room, void *to, size_t *size_given) {
  if (size_given) *size_given = size;
  if (to && room < size) return CL_INVALID_VALUE;
  if (to) memcpy(to, value, size);
  return CL_SUCCESS;
}
