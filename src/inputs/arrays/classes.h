/* The names that a model file's `classes` gives to the class numbers in an array of targets. */
#pragma once

#include "inputs/input.h"

/* These three are members of the input type. */
bool read_classes(error_state *err, const tree *learnt, encoding *input);
bool check_named_outputs(error_state *err, const encoding *input, shape output);
char *describe_classes(error_state *err, const encoding *input, const double *classes, int count);

/* Of a later entry, which may be NULL or name none. */
bool check_same_classes(error_state *err, const encoding *input, const tree *entry);

/* Matches two models' classes by name, if both have names. */
bool plan_named_classes(error_state *err, const encoding *before, const encoding *now, carry_plan *plan);
