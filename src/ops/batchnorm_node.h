/* What the plain batch norm shares with the one that is fused with pooling. */
#pragma once

#include "ops/batchnorm.h"

#include <batchnorm_layout.h>

typedef struct {
  cleat_tensor *x, *y, *moments;
  batchnorm_tensors tensors;
  cleat_batchnorm_options options;
  channel_layout layout;
  bool in_planes;
  bool sliced; /* whether a launch of its own sums each slice */
  int values;  /* in a channel */
} batchnorm_node;

/* Lays out the channels, checks the tensors, and makes room for the moments. */
bool batchnorm_begin(cleat_tape *tape, batchnorm_node *node);

kernel_id batchnorm_variant(const batchnorm_node *node, const char *file, const char *name);
grid over_channels(const batchnorm_node *node);

/* Room for the slices' sums, or NULL if channels are not sliced. */
cleat_tensor *slice_sums(const batchnorm_node *node);

/* The same, holding each slice's moments, or NULL if those are not needed. */
cleat_tensor *measure_slices(const batchnorm_node *node);

/* From the moments, if the options call for it. */
void update_running(const batchnorm_node *node);

#define LAID_OUT(node) tensor_arg((node)->x), tensor_arg((node)->x->lengths), STRUCT_ARG((node)->layout)
#define NORMALIZED_INPUT(node)                                                                                         \
  LAID_OUT(node), tensor_arg((node)->tensors.weight), tensor_arg((node)->tensors.bias),                                \
      float_arg((node)->options.eps), float_arg(1.0 / max_int((node)->values, 1))
