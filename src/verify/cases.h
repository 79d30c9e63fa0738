/* Cases too large to keep as vectors. They reach what small ones cannot: work that is divided between groups, and
 * loops that a driver may cut short. */
#pragma once

#include "autograd/tape.h"

/* If a case fails, the context's error says why. */
typedef struct {
  const char *name;
  void (*run)(cleat_tape *tape);
} large_case;

/* Ends with a NULL name. */
extern const large_case large_cases[];

bool large_case_run(cleat_context *ctx, const large_case *which);
