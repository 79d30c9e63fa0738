/* The ways to attend. */
#pragma once

#include "autograd/tape.h"

#include <attention.h>

typedef struct {
  cleat_tensor *x, *y, *softmax;
  cleat_tensor *x_by_time, *y_by_time; /* the transposed way's copies */
  attention_layout layout;
  stream_id stream;
} attention_node;

/* Each fills `y` and `softmax`, and records its backward pass. The first is for the cpu preset. */
cleat_tensor *attend_in_tiles(cleat_tape *tape, attention_node node);
cleat_tensor *attend_transposed(cleat_tape *tape, attention_node node);

#define ATTENTION_KERNEL(node, file, name) kernel_variant(file, name, "-DDROPOUT=%d", (node)->layout.dropout > 0)
#define ATTENTION_ARGS(node) STRUCT_ARG((node)->layout), tensor_arg((node)->x->lengths), STRUCT_ARG((node)->stream)
