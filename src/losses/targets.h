/* What the losses share in handling targets, above all those that line up with the outputs. */
#pragma once

#include "losses/loss.h"

#include <cleat/loss.h>

/* The largest target that could be a label, and at least 0. */
int largest_label(const cleat_dataset *dataset, double ignored);

/* Gives the targets the shape `wanted` and the outputs' lengths. Some target must differ from `ignored`. */
bool align_targets(const target_needs *needs, cleat_dataset *dataset, shape wanted, double ignored);

/* `what` is the name of one target. */
bool check_target_range(const cleat_dataset *dataset, const char *what, value_range allowed);

/* `scored` of the batch's targets count towards a mean. */
batch_weight weigh_reduced(cleat_reduction reduction, const cleat_tensor *targets, double scored);

/* An example's outputs that have a target, and where those begin in the targets' field. */
typedef struct {
  int count;
  size_t first_target;
} scored_outputs;

scored_outputs find_scored_outputs(const cleat_dataset *dataset, const example_output *output);

/* For a loss_type with one target for each output. The last needs options that are cleat_loss_options. */
int units_for_each_target(const objective *goal, const cleat_dataset *train, int output_rank);
bool prepare_each_target(const target_needs *needs, cleat_dataset *dataset);
batch_weight weigh_each_target(const objective *goal, const cleat_tensor *targets);
