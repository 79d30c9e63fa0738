/* Where gradients go. The first writer overwrites and later ones add, so only an op that writes part of one zeroes it.
 */
#pragma once

#include "tensor/tensor.h"

typedef struct {
  cleat_tensor *tensor; /* NULL if no gradient is wanted */
  bool add;
} sink;

#define SINK_ARGS(s) tensor_arg((s).tensor), int_arg((s).add)

static inline sink overwriting(cleat_tensor *tensor) { return (sink){tensor, false}; }

/* Both accept NULL. */
bool wants_gradient(const cleat_tensor *x);
const cleat_tensor *gradient_of(const cleat_tensor *x);

/* The caller must then write, or add to, every element. */
sink gradient_sink(cleat_tensor *x);

/* For callers that can only add: the gradient so far, or zeros. NULL if none is wanted. */
cleat_tensor *gradient_to_add_to(cleat_tensor *x);

/* Gives `x` a gradient that already exists, without a copy where possible. */
bool pass_gradient(cleat_tensor *x, const cleat_tensor *gradient);

void forget_gradient(cleat_tensor *x);

/* to = factor * from, or += */
bool write_scaled(sink to, const cleat_tensor *from, double factor);
