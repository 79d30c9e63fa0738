/* Ops of your own: OpenCL C kernels launched on tensors, and recorded on the tape. */
#ifndef CLEAT_EXTEND_H
#define CLEAT_EXTEND_H

#include <cleat/tape.h>

CLEAT_BEGIN_DECLARATIONS

typedef struct cleat_kernel cleat_kernel;

/* The kernel `name` in OpenCL C 1.2 `source`. `build_options` may be NULL. A context builds each source once and owns
 * its kernels, so asking again is cheap. If the build fails, the error holds the compiler's log. */
CLEAT_API cleat_kernel *cleat_kernel_get(cleat_context *ctx, const char *source, const char *name,
                                         const char *build_options);

typedef enum { CLEAT_ARG_INPUT, CLEAT_ARG_OUTPUT, CLEAT_ARG_INT, CLEAT_ARG_FLOAT } cleat_arg_kind;

/* Make these with the functions below. */
typedef struct {
  cleat_arg_kind kind;
  const cleat_tensor *tensor;
  int32_t integer;
  float real;
} cleat_arg;

/* A tensor is two of the kernel's parameters: a global pointer, and an int offset in elements that the kernel must add
 * to it. For an absent tensor pass cleat_input_arg(NULL), whose offset is -1. */
CLEAT_API cleat_arg cleat_input_arg(const cleat_tensor *tensor);
CLEAT_API cleat_arg cleat_output_arg(cleat_tensor *tensor);
CLEAT_API cleat_arg cleat_int_arg(int32_t value);
CLEAT_API cleat_arg cleat_float_arg(float value);

/* Queues `items` work-items in one dimension, rounded up to whole groups, so the kernel must check its bounds.
 * A `group_size` of 0 lets cleat choose. */
CLEAT_API bool cleat_launch(cleat_kernel *kernel, size_t items, size_t group_size, const cleat_arg *args, int count);

/* A float result with undefined contents, for a kernel to fill. The second has the shape and lengths of `x`; keep its
 * padding finite. */
CLEAT_API cleat_tensor *cleat_result(cleat_tape *tape, int rank, const int *dims);
CLEAT_API cleat_tensor *cleat_result_like(cleat_tape *tape, const cleat_tensor *x);

/* What a backward function works from. Only the library makes these, so later releases may add fields. */
typedef struct {
  cleat_context *ctx;
  cleat_tensor *const *inputs, *const *results;
  const cleat_tensor *const *result_gradients; /* NULL where none arrived */
  cleat_tensor *const *input_gradients;        /* to be added to; NULL where none is wanted */
  const void *saved;
} cleat_backward_args;

/* It may use any op, which is then not recorded. */
typedef void cleat_backward_function(const cleat_backward_args *args);

/* Records an op of up to 16 inputs and 5 results, which must come fresh from cleat_result. `saved` is copied.
 * Returns the first result. */
CLEAT_API cleat_tensor *cleat_record(cleat_tape *tape, cleat_backward_function *backward, cleat_tensor *const *inputs,
                                     int input_count, cleat_tensor *const *results, int result_count, const void *saved,
                                     size_t saved_size);

CLEAT_END_DECLARATIONS

#endif
