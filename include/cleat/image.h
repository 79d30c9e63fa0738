/* Ops on images [B, C, H, W], whose lengths run along the width. Pairs are (height, width). */
#ifndef CLEAT_IMAGE_H
#define CLEAT_IMAGE_H

#include <cleat/tape.h>

CLEAT_BEGIN_DECLARATIONS

typedef struct {
  size_t size;
  int stride[2], padding[2], dilation[2]; /* 1, 0 and 1 */
  int kernel[2];                          /* for a layer: 3. The op goes by its weight */
  bool bias;                              /* for a layer: true */
  int reserved;                           /* the padding of release 0.1, which is never read */
  int groups;                             /* of channels, each with its own filters: 1 */
} cleat_conv2d_options;

CLEAT_API void cleat_conv2d_options_init_sized(cleat_conv2d_options *options, size_t size);
#define cleat_conv2d_options_init(options) cleat_conv2d_options_init_sized(options, sizeof *(options))

/* Cross-correlation with `weight` [filters, C / groups, kh, kw]. `bias` is [filters], or NULL. */
CLEAT_API cleat_tensor *cleat_conv2d(cleat_tape *tape, cleat_tensor *x, cleat_tensor *weight, cleat_tensor *bias,
                                     const cleat_conv2d_options *options);

/* Each input adds `weight` [C, filters, kh, kw] to a window of the result. There is one group. */
CLEAT_API cleat_tensor *cleat_conv_transpose2d(cleat_tape *tape, cleat_tensor *x, cleat_tensor *weight,
                                               cleat_tensor *bias, const cleat_conv2d_options *options);

typedef struct {
  size_t size;
  int kernel[2];  /* 2 */
  int stride[2];  /* 0, which means the kernel's size */
  int padding[2]; /* 0; at most half the kernel */
} cleat_maxpool_options;

CLEAT_API void cleat_maxpool_options_init_sized(cleat_maxpool_options *options, size_t size);
#define cleat_maxpool_options_init(options) cleat_maxpool_options_init_sized(options, sizeof *(options))

CLEAT_API cleat_tensor *cleat_maxpool(cleat_tape *tape, cleat_tensor *x, const cleat_maxpool_options *options);

/* The option `padding` adds zeros, which count towards the mean. */
CLEAT_API cleat_tensor *cleat_avgpool(cleat_tape *tape, cleat_tensor *x, const cleat_maxpool_options *options);

/* Repeats each element `down` by `across` times. */
CLEAT_API cleat_tensor *cleat_upsample(cleat_tape *tape, cleat_tensor *x, int down, int across);

/* Reads an image from left to right, as the sequence [B, W, C H]. */
CLEAT_API cleat_tensor *cleat_columns(cleat_tape *tape, cleat_tensor *x);

CLEAT_END_DECLARATIONS

#endif
