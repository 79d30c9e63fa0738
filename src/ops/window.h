/* The geometry that convolution and pooling share. */
#pragma once

#include "autograd/tape.h"
#include "base/options.h"

#include <cleat/image.h>
#include <window.h>

extern const option_table conv2d_option_table, maxpool_option_table;

/* Keeps the arithmetic on window positions far from overflow. */
#define WINDOW_RANGE(low) BETWEEN(low, 4096)

window conv2d_window(const cleat_conv2d_options *options);
window maxpool_window(const cleat_maxpool_options *options);

/* From a window's first tap to its last. */
static inline int reach_of(window_axis axis) { return axis.dilation * (axis.taps - 1); }

/* How many windows fit along `length` positions. */
int windows_within(window_axis axis, int length);

/* Checks that `x` is a batch of images, with any lengths along their width. */
bool check_images(cleat_tape *tape, const char *op, const cleat_tensor *x);

/* Sets the window's sizes from `x`, and makes the result, with its lengths. */
cleat_tensor *slide_window(cleat_tape *tape, const char *op, const cleat_tensor *x, window *w, int channels);
