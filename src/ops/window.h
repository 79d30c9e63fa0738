/* The geometry that convolution and pooling share. */
#pragma once

#include "autograd/tape.h"
#include "base/options.h"

#include <cleat/image.h>
#include <window.h>

extern const option_table conv2d_option_table, conv_transpose2d_option_table, maxpool_option_table;

enum { WIDTH_AXIS = 3 };

/* Keeps the arithmetic on window positions far from overflow. */
enum { LONGEST_WINDOW = 4096 };
#define WINDOW_RANGE(low) BETWEEN(low, LONGEST_WINDOW)

window conv2d_window(const cleat_conv2d_options *options);
window maxpool_window(const cleat_maxpool_options *options);

/* From a window's first tap to its last. */
static inline int reach_of(window_axis axis) { return axis.dilation * (axis.taps - 1); }

/* How many windows fit along `length` positions. */
int windows_within(window_axis axis, int length);

/* The positions that a row of windows covers, less the padding. */
int64_t covered_by(window_axis axis, int windows);

bool check_groups(error_state *err, const char *op, int channels, int filters, int groups);

/* Checks that `x` is a batch of images, with any lengths along their width. */
bool check_images(cleat_tape *tape, const char *op, const cleat_tensor *x);

/* Sets the window's sizes from `x`, and makes the result, with its lengths. */
cleat_tensor *slide_window(cleat_tape *tape, const char *op, const cleat_tensor *x, window *w, int channels);

/* The reverse: each element of `x` is a window, and the result is the image that they cover. */
cleat_tensor *spread_window(cleat_tape *tape, const char *op, const cleat_tensor *x, window *w, int channels);

/* Checks a pooling op's operand and options, and gives its window. */
bool check_pooling(cleat_tape *tape, const char *op, const cleat_tensor *x, const cleat_maxpool_options *options,
                   window *w);
