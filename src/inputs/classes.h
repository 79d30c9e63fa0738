/* Classes whose names a description keeps in its `input`: those of folders, or those that a model file's `classes`
 * gives to the numbers in an array. */
#pragma once

#include "inputs/input.h"

/* These three are members of the input type. */
bool read_classes(error_state *err, const tree *learnt, encoding *input);
bool check_named_outputs(error_state *err, const encoding *input, shape output);
char *describe_classes(error_state *err, const encoding *input, const double *classes, int count);

/* As read_classes, for a type that always has them. */
bool require_classes(error_state *err, encoding *input);

/* Of a later entry, which may be NULL or name none. */
bool check_same_classes(error_state *err, const encoding *input, const tree *entry);

/* Matches two models' classes by name, if both have names. */
bool plan_named_classes(error_state *err, const encoding *before, const encoding *now, carry_plan *plan);
