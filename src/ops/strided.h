/* Reading a tensor with its axes in another order, or repeated. */
#pragma once

#include "autograd/tape.h"

/* The shape that is read, and the step in the source along each of its axes. */
typedef struct {
  shape shape;
  int strides[MAX_RANK];
} strided_view;

strided_view view_in_order(shape s);

void copy_strided(const cleat_tensor *from, strided_view view, sink to);
