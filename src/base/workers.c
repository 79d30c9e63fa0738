#include "base/workers.h"

#include "base/memory.h"
#include "base/numeric.h"

#include <pthread.h>
#include <string.h>

enum { RANGES_A_THREAD = 4 }; /* which evens out items of unlike cost */

struct workers {
  pthread_mutex_t lock; /* guards all but the threads */
  pthread_cond_t has_work, is_done;
  work_function *work;
  void *job;
  int items, taken, done;
  bool closing;
  int thread_count;
  pthread_t *threads;
};

/* Called, and returns, with the lock held. */
static void take_ranges(workers *pool) {
  while (pool->taken < pool->items) {
    const int length = divide_up(pool->items, RANGES_A_THREAD * (pool->thread_count + 1));
    const int first = pool->taken;
    const int end = first + min_int(length, pool->items - first);
    pool->taken = end;
    pthread_mutex_unlock(&pool->lock);
    pool->work(pool->job, first, end);
    pthread_mutex_lock(&pool->lock);
    pool->done += end - first;
    if (pool->done == pool->items) pthread_cond_signal(&pool->is_done);
  }
}

static void *serve(void *argument) {
  workers *pool = argument;
  pthread_mutex_lock(&pool->lock);
  while (!pool->closing) {
    if (pool->taken < pool->items)
      take_ranges(pool);
    else
      pthread_cond_wait(&pool->has_work, &pool->lock);
  }
  pthread_mutex_unlock(&pool->lock);
  return NULL;
}

workers *workers_create(error_state *err, int threads) {
  workers *pool = NEW(err, workers, 1);
  if (!pool) return NULL;
  pthread_mutex_init(&pool->lock, NULL);
  pthread_cond_init(&pool->has_work, NULL);
  pthread_cond_init(&pool->is_done, NULL);
  pool->threads = NEW(err, pthread_t, threads);
  while (!err->failed && pool->thread_count < threads) {
    const int status = pthread_create(&pool->threads[pool->thread_count], NULL, serve, pool);
    if (status == 0)
      pool->thread_count++;
    else
      error_set(err, "cannot start thread %d of %d: %s", pool->thread_count + 1, threads, strerror(status));
  }
  if (!err->failed) return pool;
  workers_destroy(pool);
  return NULL;
}

void workers_begin(workers *pool, work_function *work, void *job, int items) {
  pthread_mutex_lock(&pool->lock);
  pool->work = work;
  pool->job = job;
  pool->items = items;
  pool->taken = pool->done = 0;
  pthread_mutex_unlock(&pool->lock);
  pthread_cond_broadcast(&pool->has_work);
}

void workers_wait(workers *pool) {
  if (!pool) return;
  pthread_mutex_lock(&pool->lock);
  take_ranges(pool);
  while (pool->done < pool->items) pthread_cond_wait(&pool->is_done, &pool->lock);
  pthread_mutex_unlock(&pool->lock);
}

void workers_destroy(workers *pool) {
  if (!pool) return;
  workers_wait(pool);
  pthread_mutex_lock(&pool->lock);
  pool->closing = true;
  pthread_mutex_unlock(&pool->lock);
  pthread_cond_broadcast(&pool->has_work);
  for (int i = 0; i < pool->thread_count; i++) pthread_join(pool->threads[i], NULL);
  pthread_cond_destroy(&pool->has_work);
  pthread_cond_destroy(&pool->is_done);
  pthread_mutex_destroy(&pool->lock);
  free(pool->threads);
  free(pool);
}
