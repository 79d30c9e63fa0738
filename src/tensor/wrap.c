/* Tensors over an application's own buffers. */
#include "tensor/tensor.h"

#include <cleat/opencl.h>

static cleat_tensor *wrap(cleat_context *ctx, cl_mem memory, size_t offset, cleat_type type, shape s) {
  storage *borrowed = storage_create(ctx);
  if (!borrowed) return NULL;
  borrowed->memory = buffer_borrow(ctx, memory);
  const size_t count = (size_t)shape_count(s);
  const size_t held = borrowed->memory ? borrowed->memory->size / ELEMENT_SIZE : 0;
  if (offset > held || count > held - offset)
    error_set(&ctx->error, "the shape %s from element %zu overruns the buffer's %zu elements", SHAPE_TEXT(s), offset,
              held);
  else if (offset + count > MAX_ELEMENTS)
    error_set(&ctx->error, "the tensor must lie within the buffer's first %d elements", MAX_ELEMENTS);
  borrowed->capacity = (int)(offset + count);
  cleat_tensor *tensor = tensor_over(ctx, borrowed, (int)offset, type, s);
  storage_release(ctx, borrowed);
  return tensor;
}

cleat_tensor *cleat_tensor_wrap(cleat_context *ctx, cl_mem memory, size_t offset, cleat_type type, int rank,
                                const int *dims) {
  if (!healthy(ctx)) return NULL;
  error_state *err = &ctx->error;
  shape s;
  cleat_tensor *tensor = check_type(err, type) && make_shape(err, rank, dims, &s) && check_size(err, s)
                             ? wrap(ctx, memory, offset, type, s)
                             : NULL;
  error_prefix(err, "cleat_tensor_wrap");
  return tensor_hand_over(tensor);
}
