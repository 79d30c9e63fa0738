/* The basic differentiable ops. Results belong to the tape. */
#ifndef CLEAT_OPS_H
#define CLEAT_OPS_H

#include <cleat/tape.h>

CLEAT_BEGIN_DECLARATIONS

typedef enum { CLEAT_IDENTITY, CLEAT_RELU, CLEAT_SIGMOID, CLEAT_TANH } cleat_activation;

/* The product of two matrices, either of which may be transposed first. */
CLEAT_API cleat_tensor *cleat_matmul(cleat_tape *tape, cleat_tensor *a, bool transpose_a, cleat_tensor *b,
                                     bool transpose_b);

/* activation(x weight^T + bias) for x [..., in], weight [out, in] and bias [out] or NULL. */
CLEAT_API cleat_tensor *cleat_dense(cleat_tape *tape, cleat_tensor *x, cleat_tensor *weight, cleat_tensor *bias,
                                    cleat_activation activation);

/* The rows of `table` [rows, units] that int32 `indices` [...] name, as [..., units]. */
CLEAT_API cleat_tensor *cleat_embedding(cleat_tape *tape, cleat_tensor *indices, cleat_tensor *table);

CLEAT_API cleat_tensor *cleat_relu(cleat_tape *tape, cleat_tensor *x);
CLEAT_API cleat_tensor *cleat_sigmoid(cleat_tape *tape, cleat_tensor *x);
CLEAT_API cleat_tensor *cleat_tanh(cleat_tape *tape, cleat_tensor *x);
CLEAT_API cleat_tensor *cleat_gelu(cleat_tape *tape, cleat_tensor *x); /* by erf, not by tanh */
CLEAT_API cleat_tensor *cleat_silu(cleat_tape *tape, cleat_tensor *x);
CLEAT_API cleat_tensor *cleat_leaky_relu(cleat_tape *tape, cleat_tensor *x, double slope);
CLEAT_API cleat_tensor *cleat_relu6(cleat_tape *tape, cleat_tensor *x);
CLEAT_API cleat_tensor *cleat_hardswish(cleat_tape *tape, cleat_tensor *x);
CLEAT_API cleat_tensor *cleat_hardsigmoid(cleat_tape *tape, cleat_tensor *x);
CLEAT_API cleat_tensor *cleat_softplus(cleat_tape *tape, cleat_tensor *x);
CLEAT_API cleat_tensor *cleat_exp(cleat_tape *tape, cleat_tensor *x);
CLEAT_API cleat_tensor *cleat_log(cleat_tape *tape, cleat_tensor *x);
CLEAT_API cleat_tensor *cleat_sqrt(cleat_tape *tape, cleat_tensor *x);

/* Over the last axis. */
CLEAT_API cleat_tensor *cleat_softmax(cleat_tape *tape, cleat_tensor *x);

/* Zeroes each element with probability `rate`, in [0, 1), and divides the rest by 1 - rate. */
CLEAT_API cleat_tensor *cleat_dropout(cleat_tape *tape, cleat_tensor *x, double rate);

/* The same, with one draw for each example's channel: a plane of images [B, C, H, W], or else a place on the last
 * axis. */
CLEAT_API cleat_tensor *cleat_channel_dropout(cleat_tape *tape, cleat_tensor *x, double rate);

/* Element by element. One operand may be only the other's trailing axes, such as a row [N] or [1, N] beside [B, N],
 * and is then repeated. */
CLEAT_API cleat_tensor *cleat_add(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b);
CLEAT_API cleat_tensor *cleat_subtract(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b);
CLEAT_API cleat_tensor *cleat_multiply(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b);
CLEAT_API cleat_tensor *cleat_divide(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b);
CLEAT_API cleat_tensor *cleat_scale(cleat_tape *tape, cleat_tensor *x, double factor);

/* One size may be -1, to be worked out. Lengths are dropped, and the padding becomes zeros. */
CLEAT_API cleat_tensor *cleat_reshape(cleat_tape *tape, cleat_tensor *x, int rank, const int *dims);
CLEAT_API cleat_tensor *cleat_concatenate(cleat_tape *tape, cleat_tensor *const *parts, int count, int axis);
CLEAT_API cleat_tensor *cleat_slice(cleat_tape *tape, cleat_tensor *x, int axis, int start, int length);

/* Over every element that is not padding. The mean of none is 0. */
CLEAT_API cleat_tensor *cleat_sum(cleat_tape *tape, cleat_tensor *x);
CLEAT_API cleat_tensor *cleat_mean(cleat_tape *tape, cleat_tensor *x);

/* Says that example b of `x` fills only the first lengths[b] positions along `axis`: 1 for sequences [B, T, ...], and
 * 3 for images [B, C, H, W]. The lengths travel through every op, and the padding, whatever it holds, affects nothing.
 */
CLEAT_API cleat_tensor *cleat_with_lengths(cleat_tape *tape, cleat_tensor *x, const cleat_tensor *lengths, int axis);

/* NULL if `x` has none. They belong to `x`. */
CLEAT_API const cleat_tensor *cleat_lengths(const cleat_tensor *x);

CLEAT_END_DECLARATIONS

#endif
