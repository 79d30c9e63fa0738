#include "runtime/user_kernel.h"

#include "base/numeric.h"
#include "base/shape.h"
#include "base/text.h"

enum { USUAL_GROUP = 64 };

static void destroy(cleat_kernel *kernel) {
  if (kernel->built.program) kernel_release(&kernel->built);
  free(kernel->source);
  free(kernel->options);
  free(kernel->name);
  free(kernel->parameters);
  free(kernel);
}

void user_kernels_close(cleat_context *ctx) {
  for (int i = 0; i < ctx->user_kernels.count; i++) destroy(ctx->user_kernels.items[i]);
  free(ctx->user_kernels.items);
}

static parameter_kind kind_of(cl_kernel kernel, cl_uint position) {
  cl_kernel_arg_address_qualifier space;
  cl_kernel_arg_type_qualifier qualifiers = 0;
  char type[16] = "";
  if (clGetKernelArgInfo(kernel, position, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL) != CL_SUCCESS)
    return PARAMETER_UNKNOWN;
  clGetKernelArgInfo(kernel, position, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers, NULL);
  clGetKernelArgInfo(kernel, position, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL);
  if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE)
    return qualifiers & CL_KERNEL_ARG_TYPE_CONST ? PARAMETER_READ : PARAMETER_WRITTEN;
  return same_text(type, "float")                            ? PARAMETER_FLOAT
         : same_text(type, "int") || same_text(type, "uint") ? PARAMETER_INT
                                                             : PARAMETER_UNKNOWN;
}

static bool inspect(cleat_kernel *kernel) {
  cleat_context *ctx = kernel->ctx;
  built_kernel *built = &kernel->built;
  size_t allowed;
  if (!kernel_create(ctx, built, &allowed)) return false;
  built->group = (int)allowed;
  clGetKernelWorkGroupInfo(built->kernel, ctx->device.id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                           sizeof kernel->required_group, kernel->required_group, NULL);
  kernel->parameters = NEW(&ctx->error, parameter_kind, built->argument_count);
  for (cl_uint i = 0; kernel->parameters && i < built->argument_count; i++)
    kernel->parameters[i] = kind_of(built->kernel, i);
  return kernel->parameters != NULL;
}

/* `program` is one already built from this source, or NULL. */
static cleat_kernel *create(cleat_context *ctx, const char *source, const char *name, const char *options,
                            cl_program program) {
  error_state *err = &ctx->error;
  cleat_kernel *kernel = NEW(err, cleat_kernel, 1);
  if (!kernel) return NULL;
  *kernel = (cleat_kernel){.ctx = ctx,
                           .source = new_text(err, "%s", source),
                           .options = new_text(err, "%s", options),
                           .name = new_text(err, "%s", name)};
  char *all_options = new_text(err, "-cl-kernel-arg-info %s", options);
  if (program)
    clRetainProgram(program);
  else if (all_options)
    program = program_build(ctx, name, source, all_options);
  free(all_options);
  kernel->built = (built_kernel){.id.name = kernel->name, .family = FAMILY_ELEMENTWISE, .program = program};
  if (healthy(ctx) && inspect(kernel) && APPEND(err, ctx->user_kernels, kernel)) return kernel;
  destroy(kernel);
  return NULL;
}

cleat_kernel *cleat_kernel_get(cleat_context *ctx, const char *source, const char *name, const char *build_options) {
  if (healthy(ctx) && (!source || !name)) error_set(&ctx->error, "cleat_kernel_get: the source or the name is NULL");
  if (!healthy(ctx) || !source || !name) return NULL;
  const char *options = build_options ? build_options : "";
  cl_program program = NULL;
  for (int i = 0; i < ctx->user_kernels.count; i++) {
    cleat_kernel *known = ctx->user_kernels.items[i];
    if (!same_text(known->source, source) || !same_text(known->options, options)) continue;
    if (same_text(known->name, name)) return known;
    program = known->built.program;
  }
  return create(ctx, source, name, options, program);
}

bool user_kernel_launch(const cleat_kernel *kernel, size_t items, size_t group_size, const argument *arguments,
                        int count) {
  cleat_context *ctx = kernel->ctx;
  built_kernel sized = kernel->built;
  if (group_size == 0) group_size = kernel->required_group[0];
  if (group_size > (size_t)sized.group)
    return FAIL(&ctx->error, "kernel %s: %s allows groups of up to %d, not %zu", kernel->name, ctx->device.name,
                sized.group, group_size);
  if (items > MAX_ELEMENTS)
    return FAIL(&ctx->error, "kernel %s: %zu work-items are more than the limit, %d", kernel->name, items,
                MAX_ELEMENTS);
  sized.group = group_size ? (int)group_size : min_int(sized.group, USUAL_GROUP);
  return items == 0 || launch_built(ctx, &sized, divide_up((int)items, sized.group), arguments, count);
}
