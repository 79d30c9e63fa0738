/* The workloads of docs/performance.md, on random data that is already on the device. */
#pragma once

#include "job/job.h"

#include <cleat/cleat.h>

enum { MAX_BENCH_LAYERS = 8, WORKLOAD_SIZES = 4 };

typedef struct bench {
  cleat_context *ctx;
  cleat_tape *tape, *data; /* the second keeps the inputs alive */
  cleat_params *params;
  cleat_optimizer *optimizer;
  cleat_layer *layers[MAX_BENCH_LAYERS];
  const model *model; /* of a job or a network, or NULL */
  model *own_model;   /* the same, unless it is a job's */
  cleat_tensor *x, *y;
  float *host_input;              /* from which a prediction writes x, or NULL */
  cleat_tensor *result, *watched; /* of the last step, if it has them */
  bool keeps_gradients;           /* a step stops short of the update */
  cleat_sparse_adagrad *tables[2];
  int steps_done;
  void (*step)(struct bench *b);
} bench;

typedef struct workload {
  const char *name;
  void (*prepare)(bench *b, const int *sizes, bool variant);
  bool variant; /* with batch norm, both directions or constraints */
  const char *size_names;
  int sizes[WORKLOAD_SIZES];
  int awkward_sizes[WORKLOAD_SIZES]; /* small ones that fit no vector or tile, for checking the same kernels */
} workload;

/* Ends with a NULL name. */
extern const workload workloads[];

/* NULL, after an error, if there is none of that name. */
const workload *workload_find(error_state *err, const char *name);

bench bench_open(cleat_context *ctx, const workload *work, const int *sizes);

/* A job's training step, again and again on its first batch. The job must outlive it. */
bench bench_open_job(const job *j);
void bench_close(bench *b);

/* Runs some steps to their end, and gives the seconds that each took. */
double bench_time(bench *b, int steps);

typedef struct {
  double seconds; /* a step, in the median round */
  int launches, steps_a_round;
} bench_timing;

/* By the method of benchmarks/peer_steps.py, or if `quick` from a single step. */
bench_timing bench_measure(bench *b, bool quick);

/* For preparing a workload. */
cleat_tensor *bench_random_floats(bench *b, shape s);
cleat_tensor *bench_random_labels(bench *b, shape s, int low, int classes);
void bench_model_step(bench *b);
