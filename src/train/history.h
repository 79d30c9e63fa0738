/* What each epoch of a run came to, and the files that show it. */
#pragma once

#include "base/memory.h"

typedef struct {
  int epoch;
  double seconds, loss;
  double valid_loss, valid_metric;
  int nonfinite_steps;
} epoch_record;

typedef struct {
  const char *metric; /* NULL without validation data */
  bool higher_is_better;
  bool counts_nonfinite;
  LIST(epoch_record) epochs;
} history;

/* The first epoch with the best validation loss, or metric; 0 if there is none. */
int history_best(const history *h, bool by_metric);

bool history_write_metrics(error_state *err, const history *h, const char *path);
bool history_write_curves(error_state *err, const history *h, const char *path);
