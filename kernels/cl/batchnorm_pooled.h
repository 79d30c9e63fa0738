/* The sizes of a batch norm that is fused with pooling, shared by the host and the kernels. */
#include "divisor.h"

/* A plane as a grid: of windows, or of pieces, which are its floats or pairs of them. */
typedef struct {
  divisor across, area;
} plane_grid;

typedef struct {
  int examples, height, width, windows_down;
  plane_grid windows, pieces;
} pooled_layout;
