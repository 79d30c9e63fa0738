/* What one step of a workload works out, for comparing two ways of running it. */
#pragma once

#include "tune/workloads.h"

typedef struct {
  float *values;
  int count;
} outcome_part;

typedef LIST(outcome_part) step_outcome;

/* A step's result and gradients, with the parameters left as they were; or, if it is only an update, their changes.
 * Clear the outcome whether or not this succeeds. */
bool outcome_take(bench *b, step_outcome *taken);
void outcome_clear(step_outcome *taken);

/* Whether each part's error is within `tolerance` of its norm. */
bool outcomes_agree(const step_outcome *found, const step_outcome *expected, double tolerance);
