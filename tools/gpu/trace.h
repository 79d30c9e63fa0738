/* A line on standard output for each call that reaches the driver. counts.py reads them:
 *
 *   launch KERNEL WORK_ITEMS MULTIPLY_ADDS THREAD_SECONDS    the second number is 0 unless it is a product
 *   upload BYTES
 *   block CALL                                               a wait for work that was enqueued in the same step
 */
#pragma once

#include <stdbool.h>

/* Kernels are built but not run, unless this is set. Even then, one that repeats the last is not. */
extern bool trace_runs_kernels;

/* If no kernel will run, a source's first build can stand for all its variants, which saves most of the time. */
extern bool trace_shares_programs;

/* If set, each step ends with a sleep, so that the loading threads have the time that a device would give them. */
extern bool trace_sleeps;
