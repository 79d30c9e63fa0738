/* OpenCL's headers, and names for its status codes. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

const char *status_name(cl_int status);
