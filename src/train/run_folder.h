/* A run's folder, which one process holds at a time. */
#pragma once

#include "base/file.h"

typedef enum {
  MODEL_FILE,
  BEST_FILE,
  CHECKPOINT_FILE,
  METRICS_FILE,
  CURVES_FILE,
  STEADY_MODEL_FILE,
  STEADY_CHECKPOINT_FILE,
  RUN_FILES
} run_file;

typedef struct {
  char *paths[RUN_FILES];
  int lock; /* a descriptor, or -1 */
} run_folder;

/* Names the files, and touches nothing. Close the folder whether or not this succeeds. */
bool run_folder_name(error_state *err, const char *path, run_folder *folder);

/* Fails if it holds a run that may be neither resumed nor overwritten. */
bool run_folder_check(error_state *err, const char *path, const run_folder *folder, bool resume, bool overwrite);

/* Makes it, locks it, and removes what a killed run had half written. */
bool run_folder_take(error_state *err, const char *path, run_folder *folder);

void run_folder_close(run_folder *folder);
