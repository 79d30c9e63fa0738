/* A model file's loss: which one, and what it expects of the targets. */
#pragma once

#include "autograd/tape.h"
#include "base/tree.h"

#include <cleat/ctc.h>
#include <cleat/loss.h>

typedef enum { CROSS_ENTROPY, BINARY_CROSS_ENTROPY, SQUARED_ERROR, CTC } loss_kind;

typedef struct {
  loss_kind kind;
  cleat_loss_options options;
  cleat_ctc_options ctc;
} objective;

/* From a name, or a mapping of `type` and options. */
bool objective_read(error_state *err, const tree *entry, objective *read);

const char *objective_name(const objective *goal);

/* "accuracy" and so on. */
const char *objective_metric(const objective *goal);

/* Whether examples' targets of this shape are class labels, and not one value for each of the outputs. */
bool objective_takes_labels(const objective *goal, shape targets, int output_rank);

/* The size of the outputs' last axis that such targets call for. */
int objective_units(const objective *goal, shape targets, int largest_target, int output_rank);

cleat_tensor *objective_loss(cleat_tape *tape, const objective *goal, cleat_tensor *outputs, cleat_tensor *targets);

/* Over many batches, the sum of loss * factor divided by the sum of weight is a loss that no batch size changes. */
typedef struct {
  double factor, weight;
} batch_share;

batch_share objective_share(const objective *goal, const cleat_tensor *targets);
