/* The sizes of a convolution under the gpu preset, shared by the host and the kernels. */
#include "divisor.h"

/* A batch [examples, planes, height, width]. Examples have a stride of their own, so the planes may be a few of a
 * tensor's. A sequence is an image of height 1. */
typedef struct {
  int planes, height, example_stride;
  divisor width, area;
} image_layout;

typedef struct {
  int examples, top_padding, left_padding;
  image_layout input, output;
} conv_layout;

typedef enum { FORWARD_PASS, INPUT_GRADIENT, WEIGHT_GRADIENT, CONV_PASSES } conv_pass;
