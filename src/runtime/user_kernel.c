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
  free(kernel);
}

void user_kernels_close(cleat_context *ctx) {
  for (int i = 0; i < ctx->user_kernels.count; i++) destroy(ctx->user_kernels.items[i]);
  free(ctx->user_kernels.items);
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
  if (program) clRetainProgram(program);
  kernel->built =
      (built_kernel){.id.name = kernel->name, .program = program ? program : program_build(ctx, name, source, options)};
  size_t allowed;
  if (healthy(ctx) && kernel_create(ctx, &kernel->built, &allowed) && APPEND(err, ctx->user_kernels, kernel)) {
    kernel->built.group = (int)allowed;
    return kernel;
  }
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
  if (group_size > (size_t)sized.group)
    return FAIL(&ctx->error, "kernel %s: %s allows groups of up to %d, not %zu", kernel->name, ctx->device.name,
                sized.group, group_size);
  if (items > MAX_ELEMENTS)
    return FAIL(&ctx->error, "kernel %s: %zu work-items are more than the limit, %d", kernel->name, items,
                MAX_ELEMENTS);
  sized.group = group_size ? (int)group_size : min_int(sized.group, USUAL_GROUP);
  return items == 0 || launch_built(ctx, &sized, divide_up((int)items, sized.group), arguments, count);
}
