/* For a loss_type whose targets are quantities: its answers, and a choice of two metrics in the targets' own units. */
#pragma once

#include "losses/targets.h"

bool decode_quantities(const decoder *d, const example_output *output, answer *decoded);
const char *mean_if_as_good(const score *whole);

/* "rmse" */
bool add_squared_errors(const decoder *d, const cleat_dataset *dataset, const example_output *output, score *so_far);
double root_in_target_units(double mean, const encoding *input);

/* "mae" */
bool add_absolute_errors(const decoder *d, const cleat_dataset *dataset, const example_output *output, score *so_far);
double in_target_units(double mean, const encoding *input);
