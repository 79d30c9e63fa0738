/* The sizes of a batch norm that is fused with pooling, shared by the host and the kernels. */
#include "divisor.h"

/* A plane is divided into cells. Those that are whole are the pooling's windows. */
typedef struct {
  int examples, height, width;
  int windows_down, windows_across;
  divisor cells_across, cells;
} pooled_layout;
