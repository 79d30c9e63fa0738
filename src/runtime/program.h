/* Kernels, built from the embedded sources on first use. Keeping binaries on disk is left to the driver, which alone
 * knows when they are stale. */
#pragma once

#include "base/memory.h"
#include "runtime/preset.h"
#include "runtime/status.h"

#include <cleat/context.h>

/* `defines` carries structure only. Numbers are arguments, so that a new value never causes a build. */
typedef struct {
  const char *file; /* in kernels/cl, without ".cl" */
  const char *name;
  char defines[320];
} kernel_id;

#define KERNEL(file_name, kernel_name) ((kernel_id){.file = (file_name), .name = (kernel_name)})
PRINTF_LIKE(3) kernel_id kernel_variant(const char *file, const char *name, const char *defines, ...);

typedef struct {
  kernel_id id;
  kernel_family family;
  cl_program program; /* shared by the kernels of one file, defines and group size */
  cl_kernel kernel;
  int group;
  cl_uint argument_count;
} built_kernel;

typedef LIST(built_kernel) program_cache;

/* The first is NULL for a kernel that is not built yet. Either result is valid until the next build. */
const built_kernel *kernel_find(cleat_context *ctx, const kernel_id *id);
const built_kernel *kernel_build(cleat_context *ctx, const kernel_id *id);

typedef struct {
  char text[2 * sizeof((kernel_id){0}).defines];
} define_list;

/* All the defines that a kernel is built with. */
define_list options_for(const cleat_context *ctx, const kernel_id *id, int group);

/* The steps behind kernel_build. `label` names the source in errors. */
cl_program program_build(cleat_context *ctx, const char *label, const char *source, const char *extra_options);
bool kernel_create(cleat_context *ctx, built_kernel *built, size_t *largest_group);
void kernel_release(const built_kernel *built);

void programs_close(program_cache *programs);
