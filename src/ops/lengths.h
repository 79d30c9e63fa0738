/* Lengths, which say how much of each example is not padding.
 *
 * Padding is zeroed where lengths are attached. After that it may hold any finite values: ops that mix positions leave
 * it out, and its gradient is zero. */
#pragma once

#include "autograd/tape.h"

/* The rows of `x`, taking its last axis as the columns. */
static inline int count_rows(const cleat_tensor *x) { return (int)shape_product(x->shape, 0, x->shape.rank - 1); }

/* For ops that mix the last axis: checks that there is one, and that it is not the one with lengths. */
bool check_whole_rows(cleat_tape *tape, const char *op, const cleat_tensor *x);

/* Checks that `x` has no lengths, or has them along `axis`. */
bool check_length_axis(cleat_tape *tape, const char *op, const cleat_tensor *x, int axis);

/* Checks that `x` is a batch of sequences, with any lengths along their time. */
bool check_sequences(cleat_tape *tape, const char *op, const cleat_tensor *x);

/* Whether an element, counted row-major, lies beyond its example's length. `lengths` may be NULL. */
bool is_padding(shape s, const int32_t *lengths, int axis, int index);

/* The elements that are not padding. */
int count_filled(const cleat_tensor *x);

/* `x` with zeros for padding; `x` itself if it has no lengths. */
cleat_tensor *zero_padding(cleat_tape *tape, cleat_tensor *x);

/* Gives either tensor the other's lengths if it has none, and checks that they agree otherwise. */
bool unify_lengths(cleat_tape *tape, const char *op, cleat_tensor **a, cleat_tensor **b);
