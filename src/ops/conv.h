/* The ways to convolve. */
#pragma once

#include "ops/window.h"

typedef struct {
  cleat_tensor *x, *weight, *bias, *y;
  window w;
  int count, channels, filters;
  int depth;              /* terms in each output's sum */
  cleat_tensor *bordered; /* the direct way's copy of x */
} conv_node;

typedef struct {
  bool (*serves)(const cleat_context *ctx, const conv_node *node);
  void (*forward)(cleat_tape *tape, conv_node *node);
  backward_function *backward;
} conv_algorithm;

/* The first is for a CPU's usual windows, and the next two for a GPU. The last serves any case, preset and engine. */
extern const conv_algorithm conv_direct, conv_shallow, conv_implicit, conv_unfolded;

/* Tries the algorithm that `node` will take on a small case with the same window, the first time. */
bool conv_check(const conv_node *node, conv_choice choice, bool with_gradients);
