/* The two ways to convolve. */
#pragma once

#include "ops/window.h"

typedef struct {
  cleat_tensor *x, *weight, *bias, *y;
  window w;
  int count, channels, filters;
  int depth;              /* terms in each output's sum */
  cleat_tensor *bordered; /* the direct way's copy of x */
} conv_node;

/* Unfolds patches into a matrix and multiplies. It serves any window, preset and engine. */
void conv_unfolded_forward(cleat_tape *tape, conv_node *node);
void conv_unfolded_backward(cleat_context *ctx, const void *saved);

/* Faster on a CPU, for the usual windows. */
bool conv_direct_serves(const cleat_context *ctx, const conv_node *node);
void conv_direct_forward(cleat_tape *tape, conv_node *node);
void conv_direct_backward(cleat_context *ctx, const void *saved);
