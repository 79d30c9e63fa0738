/* Copies of images in which each position's channels lie together, under the cpu preset. */
#pragma once

#include "autograd/tape.h"

#include <channels_last.h>

/* For images with the shape and lengths of `like`. The first leaves gaps that suit a cache. In the second the positions
 * of a row are contiguous, between borders of zeros, and each group is apart. */
channels_last spaced_layout(const cleat_tensor *like);
channels_last contiguous_layout(const cleat_tensor *like, int groups, int border);

int64_t copy_size(channels_last layout);
cleat_tensor *new_copy(cleat_context *ctx, channels_last layout);

/* Either writes zeros for whatever is beyond the `lengths`, which may be NULL. */
cleat_tensor *to_channels_last(const cleat_tensor *images, const cleat_tensor *lengths, channels_last layout);
void from_channels_last(const cleat_tensor *copy, const cleat_tensor *lengths, channels_last layout, sink images);
