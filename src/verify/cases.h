/* The self-test's cases that are checked against the host, since no vector holds them. */
#pragma once

#include "autograd/tape.h"

/* If a case fails, the context's error says why. */
typedef struct {
  const char *name;
  void (*run)(cleat_tape *tape);
  bool large; /* too slow for a simulator */
} host_case;

/* Each list ends with a NULL name. The first has the kernels that no vector uses. The second reaches what small vectors
 * cannot: work that is divided between groups, and loops that a driver may cut short. The third runs each algorithm
 * that the defaults pass over at small sizes. The fourth has the general ops, and the layers that they can spell out.
 */
extern const host_case plain_cases[], divided_cases[], algorithm_cases[], axis_cases[];

/* All of them, and then NULL. */
extern const host_case *const host_case_lists[];

bool host_case_run(cleat_context *ctx, const host_case *which);

void expect_near(error_state *err, const char *what, double got, double wanted, double tolerance);

/* A float tensor of the tape's, whose element i is value(i). */
cleat_tensor *tensor_of(cleat_tape *tape, shape s, double (*value)(int i));

/* Compares element i with wanted(i). The tolerance is relative for values above 1. */
void expect_each(const char *what, const cleat_tensor *got, double (*wanted)(int i), double tolerance);
