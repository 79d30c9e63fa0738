/* The tape records ops for the backward pass, and owns their results until it is reset. */
#ifndef CLEAT_TAPE_H
#define CLEAT_TAPE_H

#include <cleat/tensor.h>

CLEAT_BEGIN_DECLARATIONS

typedef struct cleat_tape cleat_tape;

typedef enum {
  CLEAT_TRAINING,
  CLEAT_INFERENCE /* records nothing, turns dropout off, and gives batch-norm layers their running statistics */
} cleat_mode;

/* Starts in training mode. */
CLEAT_API cleat_tape *cleat_tape_create(cleat_context *ctx);
CLEAT_API void cleat_tape_destroy(cleat_tape *tape);
CLEAT_API void cleat_tape_set_mode(cleat_tape *tape, cleat_mode mode);

/* Frees every result. Parameters keep their gradients until a step consumes them. */
CLEAT_API void cleat_tape_reset(cleat_tape *tape);

/* Adds the gradient of a scalar to every parameter behind it, as one micro-batch.
 * It is an error if an op's input or result has been overwritten since the forward pass, by a write, a load, a kernel
 * or a step. An application's writes to its own wrapped buffers cannot be seen. */
CLEAT_API bool cleat_backward(cleat_tape *tape, cleat_tensor *loss);

/* The same from any results, given the gradient that arrives at each. Those are shared, not copied, so leave them
 * unchanged until the tape is reset. */
CLEAT_API bool cleat_backward_from(cleat_tape *tape, cleat_tensor *const *results, cleat_tensor *const *gradients,
                                   int count);

/* The same values, as a result whose gradient is kept for cleat_gradient. Use it in place of `x`. */
CLEAT_API cleat_tensor *cleat_watch(cleat_tape *tape, cleat_tensor *x);

/* What a parameter has summed since the last step, or what the last backward pass brought to a watched result.
 * NULL if there is nothing. It belongs to `tensor`. */
CLEAT_API const cleat_tensor *cleat_gradient(const cleat_tensor *tensor);

CLEAT_END_DECLARATIONS

#endif
