/* How a tensor's elements are read in another order, shared by the host and the kernels. */
#include "divisor.h"

enum { MOST_OUTER_AXES = 7 };

/* The result is `rows` runs of `length` elements. A stride is the step in the source, and 0 repeats an element. */
typedef struct {
  int rows, length, stride;
  int outer_count;
  divisor outer_sizes[MOST_OUTER_AXES]; /* of the axes that number the rows, innermost first */
  int outer_strides[MOST_OUTER_AXES];
} strided_layout;
