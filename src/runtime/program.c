#include "runtime/program.h"

#include "base/embedded.h"
#include "base/text.h"
#include "runtime/context.h"

extern const embedded_file kernel_sources[];

kernel_id kernel_variant(const char *file, const char *name, const char *defines, ...) {
  kernel_id id = KERNEL(file, name);
  va_list arguments;
  va_start(arguments, defines);
  format_list(id.defines, sizeof id.defines, defines, arguments);
  va_end(arguments);
  return id;
}

static bool same_program(const kernel_id *a, const kernel_id *b) {
  return same_text(a->file, b->file) && same_text(a->defines, b->defines);
}

static void report_build_failure(cleat_context *ctx, cl_program program, const char *label, cl_int status) {
  size_t size = 0;
  clGetProgramBuildInfo(program, ctx->device.id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = NEW(&ctx->error, char, size + 1);
  if (!log) return;
  clGetProgramBuildInfo(program, ctx->device.id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  const bool unexplained = status == CL_BUILD_PROGRAM_FAILURE && !strstr(log, "error");
  error_set(&ctx->error, "building %s failed on %s with %s (%d)%s\n%s", label, ctx->device.name, status_name(status),
            status, unexplained ? "; check that the driver's cache folder is writable" : "", log);
  free(log);
}

cl_program program_build(cleat_context *ctx, const char *label, const char *source, const char *extra_options) {
  /* No fast-math option belongs here: kernels rely on NaN and infinity. -w keeps drivers off the caller's stderr. */
  char *options =
      new_text(&ctx->error, "-cl-std=CL1.2 -cl-single-precision-constant -cl-denorms-are-zero -w %s", extra_options);
  if (!options) return NULL;
  cl_int status;
  cl_program program = clCreateProgramWithSource(ctx->opencl, 1, &source, NULL, &status);
  if (check_call(ctx, status, label)) status = clBuildProgram(program, 1, &ctx->device.id, options, NULL, NULL);
  free(options);
  ctx->counters[CLEAT_BUILDS]++;
  if (!program || status == CL_SUCCESS) return program;
  report_build_failure(ctx, program, label, status);
  clReleaseProgram(program);
  return NULL;
}

define_list options_for(const cleat_context *ctx, const kernel_id *id, int group) {
  const kernel_geometry *geometry = &ctx->preset.geometries[family_of(id->file)];
  define_list options;
  format_text(options.text, sizeof options.text,
              "-DWIDTH=%d -DGROUP=%d -DCOLUMNS=%d -DTILE_ROWS=%d -DTILE_VECTORS=%d %s", geometry->width, group,
              columns_of(geometry), geometry->tile_rows, geometry->tile_vectors, id->defines);
  return options;
}

static cl_program build_embedded(cleat_context *ctx, const kernel_id *id, int group) {
  const embedded_file *file = kernel_sources;
  while (file->name && !same_text(file->name, id->file)) file++;
  char label[2 * sizeof id->defines];
  format_text(label, sizeof label, "%s.cl %s", id->file, id->defines);
  return program_build(ctx, label, (const char *)file->data, options_for(ctx, id, group).text);
}

static cl_program obtain_program(cleat_context *ctx, const kernel_id *id, int group) {
  for (int i = 0; i < ctx->programs.count; i++) {
    const built_kernel *sibling = &ctx->programs.items[i];
    if (sibling->group == group && same_program(&sibling->id, id)) {
      clRetainProgram(sibling->program);
      return sibling->program;
    }
  }
  return build_embedded(ctx, id, group);
}

bool kernel_create(cleat_context *ctx, built_kernel *built, size_t *largest_group) {
  cl_int status;
  built->kernel = clCreateKernel(built->program, built->id.name, &status);
  if (status == CL_INVALID_KERNEL_NAME) return FAIL(&ctx->error, "the source has no kernel called %s", built->id.name);
  if (status == CL_SUCCESS)
    status = clGetKernelInfo(built->kernel, CL_KERNEL_NUM_ARGS, sizeof(cl_uint), &built->argument_count, NULL);
  if (status == CL_SUCCESS)
    status = clGetKernelWorkGroupInfo(built->kernel, ctx->device.id, CL_KERNEL_WORK_GROUP_SIZE, sizeof *largest_group,
                                      largest_group, NULL);
  return check_call(ctx, status, built->id.name);
}

void kernel_release(const built_kernel *built) {
  if (built->kernel) clReleaseKernel(built->kernel);
  clReleaseProgram(built->program);
}

/* A kernel's limit on its group is known only after the build, so one that allows less is built again. */
static const built_kernel *build_kernel(cleat_context *ctx, const kernel_id *id, int group) {
  built_kernel built = {
      .id = *id, .family = family_of(id->file), .program = obtain_program(ctx, id, group), .group = group};
  if (!built.program) return NULL;
  size_t allowed = 0;
  const kernel_geometry *geometry = &ctx->preset.geometries[built.family];
  const bool smallest = group * geometry->width <= columns_of(geometry);
  if (kernel_create(ctx, &built, &allowed) && ((size_t)group <= allowed || smallest) &&
      APPEND(&ctx->error, ctx->programs, built))
    return &ctx->programs.items[ctx->programs.count - 1];
  kernel_release(&built);
  return healthy(ctx) ? build_kernel(ctx, id, group / 2) : NULL;
}

const built_kernel *kernel_find(cleat_context *ctx, const kernel_id *id) {
  for (int i = 0; i < ctx->programs.count; i++) {
    const built_kernel *built = &ctx->programs.items[i];
    if (same_text(built->id.name, id->name) && same_program(&built->id, id)) return built;
  }
  return NULL;
}

const built_kernel *kernel_build(cleat_context *ctx, const kernel_id *id) {
  return build_kernel(ctx, id, ctx->preset.geometries[family_of(id->file)].group);
}

void programs_close(program_cache *programs) {
  for (int i = 0; i < programs->count; i++) kernel_release(&programs->items[i]);
  free(programs->items);
  *programs = (program_cache){0};
}
