/* The sizes of a depthwise convolution, shared by the host and the kernels. It follows window.h. */
#include "divisor.h"

typedef struct {
  window w;
  int examples;
  divisor channels, filters, channels_a_group, filters_a_group, input_height, output_height;
} depthwise_layout;

enum { LONGEST_RUN_OF_TAPS = 8 };
