/* The workloads of docs/benchmarks.md, on random data that is already on the device. */
#pragma once

#include <cleat/cleat.h>

enum { MAX_BENCH_LAYERS = 8 };

typedef struct bench {
  cleat_context *ctx;
  cleat_tape *tape, *data; /* the second keeps the inputs alive */
  cleat_params *params;
  cleat_optimizer *optimizer;
  cleat_layer *layers[MAX_BENCH_LAYERS];
  cleat_tensor *x, *y;
  cleat_sparse_adagrad *tables[2];
  int steps_done;
  void (*step)(struct bench *b);
} bench;

typedef struct workload {
  const char *name;
  void (*prepare)(bench *b, const int *sizes);
  int sizes[5];
} workload;

/* Ends with a NULL name. */
extern const workload workloads[];

bench bench_open(cleat_context *ctx, const workload *work);
void bench_close(bench *b);
