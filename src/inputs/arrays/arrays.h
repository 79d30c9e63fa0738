/* Loading the data that a model file names. */
#pragma once

#include "base/notice.h"
#include "data/dataset.h"
#include "nn/layer.h"

/* Any but `inputs` may be NULL. */
typedef struct {
  const char *inputs, *targets, *lengths, *target_lengths;
} array_paths;

/* `takes` decides whether inputs are indices, and which axis has lengths. Targets are read as floats. */
cleat_dataset *dataset_from_paths(cleat_context *ctx, array_paths paths, input_kind takes);

/* Inputs alone, from memory that must outlive the set. */
cleat_dataset *dataset_over_array(cleat_context *ctx, const char *source, array values, input_kind takes);

/* From {inputs: F, targets: F} or {lines: DIR}. `height` is for lines that give none. */
cleat_dataset *dataset_from_description(cleat_context *ctx, const tree *source, input_kind takes, int height,
                                        const listener *notices);
