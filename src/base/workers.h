/* Threads that share out one job at a time, a range of its items each. */
#pragma once

#include "base/error.h"

/* It runs on several threads at once, and cannot fail. */
typedef void work_function(void *job, int first, int end);

typedef struct workers workers;

workers *workers_create(error_state *err, int threads);

/* The last job must have been waited for. */
void workers_begin(workers *pool, work_function *work, void *job, int items);

/* Helps with what is left, and returns once all of it is done. Both accept NULL. */
void workers_wait(workers *pool);
void workers_destroy(workers *pool);
