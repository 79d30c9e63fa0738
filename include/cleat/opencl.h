/* Sharing a queue and buffers with an OpenCL program. cleat.h does not include this. */
#ifndef CLEAT_OPENCL_H
#define CLEAT_OPENCL_H

#include <cleat/params.h>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

CLEAT_BEGIN_DECLARATIONS

/* As cleat_open, on a queue that runs in order. cleat's work is then ordered with the program's own, so neither side
 * needs to wait for the other. The queue is retained until cleat_close. */
CLEAT_API cleat_context *cleat_open_on_queue(cl_command_queue queue);

/* A tensor over a read-write buffer of the queue's OpenCL context, from `offset` elements on. Nothing is copied. The
 * buffer is retained for as long as cleat uses it. Give the tensor to cleat_tensor_destroy. */
CLEAT_API cleat_tensor *cleat_tensor_wrap(cleat_context *ctx, cl_mem memory, size_t offset, cleat_type type, int rank,
                                          const int *dims);

/* A parameter that lives in two wrapped tensors of one shape, which the caller may then destroy. A step updates
 * `values` in place. When the program has filled `gradient` itself, say so by passing it to cleat_params_add_gradients,
 * which copies nothing then. Over several micro-batches the program must add to it, since a step takes their mean.
 * Parameters wrapped one after another from the same two buffers share a step's launches. */
CLEAT_API cleat_tensor *cleat_param_wrap(cleat_params *params, const char *name, cleat_role role,
                                         const cleat_tensor *values, const cleat_tensor *gradient);

CLEAT_END_DECLARATIONS

#endif
