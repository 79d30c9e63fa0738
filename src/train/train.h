/* The training loop, and a run's folder. */
#pragma once

#include "train/history.h"
#include "train/job.h"

typedef struct {
  int epoch, epochs;
  int examples_done, examples; /* in this epoch */
  double seconds, loss;        /* likewise */
} progress;

/* Either function may be NULL. */
typedef struct {
  bool (*progress)(void *user, const progress *now); /* a few times a second; false cancels the run */
  void (*epoch_done)(void *user, const history *so_far);
  void *user;
} train_observer;

bool folder_holds_run(const char *folder);

/* Replaces the folder's files after each epoch, and never with a model that has diverged. */
bool train(job *j, const char *folder, train_observer observer);
