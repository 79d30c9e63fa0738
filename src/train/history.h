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
  bool counts_nonfinite;
  LIST(epoch_record) epochs;
} history;

bool history_write_metrics(error_state *err, const history *h, const char *path);
bool history_write_curves(error_state *err, const history *h, const char *path);
