/* A chain of layers, built from a description: {input: {shape: [...]}, model: [layers], loss: ...}. */
#pragma once

#include "losses/loss.h"
#include "nn/layer.h"

typedef struct {
  cleat_context *ctx;
  cleat_params *params;
  tree *description; /* with every size filled in, so that it can be saved and built again */
  objective goal;
  LIST(cleat_layer *) layers; /* one for each entry; NULL for an activation that the layer before has absorbed */
  input_kind takes;
  shape input;           /* of one example */
  bool trained_on_bytes; /* which were divided by 255 */
  int line_height;       /* 0 unless it reads text lines */
  int index_limit;       /* the rows of an embedding that takes the input; otherwise 0 */
  bool needs_pairs;      /* a batch norm sees one value a channel from each example */
} model;

/* What the targets look like, for a last layer that leaves its units out. */
typedef struct {
  shape example;
  int largest;
} target_summary;

/* What the first layer that cares expects of the data. */
bool layers_take(error_state *err, const tree *layers, input_kind *kind);

/* Takes the description. `targets` may be NULL. */
model *model_create(cleat_context *ctx, tree *description, const target_summary *targets);
void model_destroy(model *m);

cleat_tensor *model_apply(cleat_tape *tape, const model *m, cleat_tensor *x);

/* The output's shape for one example of a given shape, with lengths along `length_axis` unless that is -1. */
bool model_output_for(const model *m, shape input, int length_axis, shape *output);

/* The length of an example's output, or NO_LENGTH if that is no sequence. */
int model_map_length(const model *m, int length);

/* The description's entry for a layer. */
const tree *model_entry(const model *m, int index);

/* Values that training changes. */
int64_t model_count_trained(const model *m);
