/* Writing lines out as training sees them, for cleat lines. */
#pragma once

#include "inputs/input.h"

typedef struct {
  int written, skipped;
} export_counts;

/* `entry` is as in a model file. The context needs no device. */
bool export_lines(cleat_context *ctx, const tree *entry, const char *folder, const listener *notices,
                  export_counts *counts);
