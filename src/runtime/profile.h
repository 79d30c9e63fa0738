/* Time on the device for each kernel, from OpenCL's events. */
#pragma once

#include "runtime/program.h"
#include "runtime/settings.h"

#include <cleat/context.h>

enum { NO_PRODUCT = -1 };

typedef struct {
  char name[64];
  int topic;   /* whose settings shape the kernel */
  int product; /* the product_class that it served, or NO_PRODUCT */
  int64_t launches;
  double seconds;
  double busiest_core_seconds; /* its share of those, if groups are equal and go to the cores in turn */
} profile_row;

/* A library call may launch several kernels, so its time runs from a marker `before` it. */
typedef struct {
  cl_event before, event;
  int row, groups;
} timed_launch;

typedef struct {
  bool on;
  int product; /* the class of the one being launched, or NO_PRODUCT */
  LIST(profile_row) rows;
  LIST(timed_launch) pending;
} profile;

/* Begins, or begins again. Not for a context on an application's queue, since it replaces the queue. */
bool profile_start(cleat_context *ctx);

/* Where a launch should put its event. NULL unless profiling. */
cl_event *profile_kernel(cleat_context *ctx, const built_kernel *built, int groups);
cl_event *profile_library_call(cleat_context *ctx, int topic);

/* Waits for the device, and brings the rows up to date, longest first. */
bool profile_collect(cleat_context *ctx);

void profile_close(profile *finished);
