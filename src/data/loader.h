/* Turning a list of examples into tensors: gathered, and perhaps distorted, on other threads, and sent in one upload.
 */
#pragma once

#include "base/workers.h"
#include "data/dataset.h"

#include <stdatomic.h>

/* All that a batch's contents depend on. */
typedef struct {
  const int *examples;
  int count;
  bool augment;
  uint64_t seed;
  int epoch;
} batch_request;

/* Where the inputs or the targets lie among a batch's words. */
typedef struct {
  const field *source; /* NULL if the data set has none */
  shape shape;
  int values, lengths;
} batch_section;

/* Zeroed but for `dataset`, it is ready to use. */
typedef struct {
  const cleat_dataset *dataset;
  workers *pool; /* started for the first batch that is worth it */
  bool pending;  /* whether the rest describes a batch that has not been taken */
  batch_request request;
  LIST(int) examples; /* the request's own copy */
  batch_section inputs, targets;
  LIST(int32_t) words;
  int first_integer;
  atomic_bool has_problem; /* which the first thread to meet one sets */
  error_state problem;     /* with one of the batch's files */
  int threads;
  double seconds_waited;
  atomic_llong microseconds_reading; /* of processor time, on all threads */
} loader;

/* Besides the caller's own. A CPU device that is at work leaves no core free. -1 after an error. */
int count_loading_threads(error_state *err, bool are_cores_free);

/* Starts on the batch that will probably be asked for next, if there are threads to do so. */
void loader_prefetch(loader *l, batch_request request);

/* The caller releases both. `targets` is NULL if the data set has none. */
bool loader_take(loader *l, batch_request request, cleat_tensor **inputs, cleat_tensor **targets);

/* What loading has cost so far: the time that batches were waited for, or each thread's share of the work on files. */
double loader_seconds(const loader *l);

void loader_close(loader *l);
