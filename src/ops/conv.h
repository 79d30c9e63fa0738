/* The ways to convolve. */
#pragma once

#include "base/numeric.h"
#include "ops/tiling.h"
#include "ops/window.h"

#include <conv_layout.h>

typedef struct {
  cleat_tensor *x, *weight, *bias, *y;
  window w;
  int count, channels, filters, groups;
  int depth;                 /* terms in each output's sum */
  cleat_tensor *copy;        /* of x in an algorithm's own layout, which the caller of `forward` releases */
  tiling tiles[CONV_PASSES]; /* the implicit way's; only their shapes count */
} conv_node;

/* They are written in this order, since two of them may be one tensor. */
typedef struct {
  sink bias, weight, x;
} conv_sinks;

typedef struct {
  bool (*serves)(const cleat_context *ctx, const conv_node *node);
  void (*forward)(conv_node *node);
  void (*backward)(const conv_node *node, const cleat_tensor *dy, conv_sinks d);
  void (*choose_tiles)(const cleat_context *ctx, conv_node *node); /* may be NULL */

  /* Whether "auto" should take it, where it serves. NULL for always. */
  bool (*suits)(const cleat_context *ctx, const conv_node *node);
} conv_algorithm;

/* For a CPU. */
extern const conv_algorithm conv_pointwise, conv_winograd, conv_direct, conv_phases, conv_interleaved, conv_indirect;

/* For a GPU. */
extern const conv_algorithm conv_shallow, conv_implicit;

/* It serves any case with one group, on any preset and engine. */
extern const conv_algorithm conv_unfolded;

/* For narrow groups, on any preset. */
extern const conv_algorithm conv_depthwise;

/* Two of its passes, in which the node's `x` and `y` give only shapes and lengths. A node with no weight has
 * `constant_weight` at every tap. */
void depthwise_forward(const conv_node *node, const cleat_tensor *x, double constant_weight, sink y);
void depthwise_to_input(const conv_node *node, const cleat_tensor *dy, double constant_weight, sink dx);

/* Sets the sizes of a node that has its operands. */
void conv_measure(conv_node *node);

/* One that has passed its check, for a node that is complete and has one group. NULL after an error. */
const conv_algorithm *conv_trusted_algorithm(conv_node *node, bool with_gradients);

/* Copies [outer, inner, length] as [inner, outer, length], adding any `bias` along the outer axis. */
void swap_planes(cleat_context *ctx, argument from, const cleat_tensor *bias, shape s, argument to);

/* Under the cpu preset, how many cores a pass repays, and how many of them may keep their own gradient of the weight.
 */
int conv_cores(const conv_node *node);
int conv_partial_sums(const conv_node *node);

/* How much of its vectors `count` elements fill. */
static inline double share_of_vectors(int count, int width) { return (double)count / width / divide_up(count, width); }

/* The same for a row of the result. With lengths it counts as full, so that a batch's width cannot change the
 * algorithm, and with it the last bits of an example's result. */
double conv_row_use(const conv_node *node);

/* Roughly the share of a full tile's speed that an algorithm would reach on a CPU. */
double indirect_tile_use(const conv_node *node);
double depthwise_tile_use(const conv_node *node);
double direct_tile_use(const conv_node *node, int channels_a_group);
double best_use_besides_direct(const cleat_context *ctx, const conv_node *node);

void conv_bias_gradient(const conv_node *node, const cleat_tensor *dy, sink dbias);

/* Sets the sizes, and makes the result, of a node that has its operands and window. */
bool conv_begin(cleat_tape *tape, conv_node *node);
cleat_tensor *conv_run(cleat_tape *tape, conv_node *node, conv_choice choice);

/* Tries the kernels that `node` will take, the first time, on a small case with the same window and tiles. */
bool conv_check(const conv_node *node, conv_choice choice, bool with_gradients);

/* For the algorithms that are built for one window. */
#define WINDOW_DEFINES                                                                                                 \
  "-DTAPS_DOWN=%d -DSTRIDE_DOWN=%d -DDILATION_DOWN=%d -DTAPS_ACROSS=%d -DSTRIDE_ACROSS=%d -DDILATION_ACROSS=%d"
#define WINDOW_VALUES(w)                                                                                               \
  (w).down.taps, (w).down.stride, (w).down.dilation, (w).across.taps, (w).across.stride, (w).across.dilation

/* What the two for a GPU share. */
conv_layout conv_layout_of(const conv_node *node);
bool implicit_serves(const cleat_context *ctx, const conv_node *node);
void implicit_choose_tiles(const cleat_context *ctx, conv_node *node);
void implicit_backward(const conv_node *node, const cleat_tensor *dy, conv_sinks d);
