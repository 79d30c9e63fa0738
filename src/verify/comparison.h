/* Checking a way to compute something against a plainer one, in its result and all its gradients. */
#pragma once

#include "verify/cases.h"

enum { MOST_OPERANDS = 7 };

typedef struct {
  shape operands[MOST_OPERANDS]; /* one of rank 0 is absent */
  const int32_t *lengths;        /* of the first, or NULL */
  int length_axis;
  /* It may change the preset, which is put back afterwards. */
  cleat_tensor *(*apply)(cleat_tape *tape, cleat_tensor **operands, bool plainly);
} comparison;

void compare(cleat_tape *tape, comparison c);
