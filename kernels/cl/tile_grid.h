/* How a product's groups are numbered, shared by the host and the kernels. */
#include "divisor.h"

/* They go along a row of tiles, then down, then through the parts of the sums. */
typedef struct {
  divisor across, down;
  int part_depth;
} tile_grid;
