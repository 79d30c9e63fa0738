/* Ops along any axes, from which new layers can be made without a kernel. */
#ifndef CLEAT_AXES_H
#define CLEAT_AXES_H

#include <cleat/tape.h>

CLEAT_BEGIN_DECLARATIONS

/* Repeats `x` along its axes of size 1, and along new leading ones, up to the shape `dims`. */
CLEAT_API cleat_tensor *cleat_expand(cleat_tape *tape, cleat_tensor *x, int rank, const int *dims);

/* Element by element, by NumPy's rule: the last axes line up, and either operand is expanded to fit the other. */
CLEAT_API cleat_tensor *cleat_broadcast_add(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b);
CLEAT_API cleat_tensor *cleat_broadcast_subtract(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b);
CLEAT_API cleat_tensor *cleat_broadcast_multiply(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b);
CLEAT_API cleat_tensor *cleat_broadcast_divide(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b);

/* Axis i of the result is axis axes[i] of `x`. Lengths follow their axis, and then the batch must stay first. */
CLEAT_API cleat_tensor *cleat_permute(cleat_tape *tape, cleat_tensor *x, int rank, const int *axes);

/* cleat_matmul on the last two axes of each operand. The axes before them broadcast. Neither may have lengths. */
CLEAT_API cleat_tensor *cleat_batched_matmul(cleat_tape *tape, cleat_tensor *a, bool transpose_a, cleat_tensor *b,
                                             bool transpose_b);

/* Along `count` axes, which are dropped or, with `keep_axes`, left with a size of 1. Padding is left out, and the
 * result over no elements is 0. Equal maxima share their gradient. */
CLEAT_API cleat_tensor *cleat_sum_along(cleat_tape *tape, cleat_tensor *x, int count, const int *axes, bool keep_axes);
CLEAT_API cleat_tensor *cleat_mean_along(cleat_tape *tape, cleat_tensor *x, int count, const int *axes, bool keep_axes);
CLEAT_API cleat_tensor *cleat_max_along(cleat_tape *tape, cleat_tensor *x, int count, const int *axes, bool keep_axes);

CLEAT_END_DECLARATIONS

#endif
