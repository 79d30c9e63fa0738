/* cleat train, as cleat-mpi shares it. */
#pragma once

#include "command.h"

#include <cleat/train.h>

typedef struct {
  bool leads; /* only one process prints */
  cleat_context *(*open)(const char *device);
  cleat_run_status (*train)(cleat_context *ctx, const char *model_file, const char *folder,
                            const cleat_train_options *options);
  int (*conclude)(cleat_context *ctx);
} launcher;

int train_with(const launcher *how, const char *device, const char *model_file);
