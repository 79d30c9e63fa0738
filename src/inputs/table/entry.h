/* Opening the table that a model file or a caller names. */
#pragma once

#include "inputs/input.h"
#include "inputs/table/table.h"

/* Its files are under the entry's `key`. `known` is the schema of a model, or NULL. Close the table, and then clear the
 * sources, even after a failure. */
bool table_open_source(table *t, error_state *err, input_source source, const char *key, const table_schema *known,
                       bool spaces_may_separate, named_sources *files, const listener *notices);

/* A later entry may have its own name for a column. */
bool rename_column(error_state *err, const tree *entry, const char *key, table_column *column);

/* Tells an encoding of the targets. */
void encoding_take_target(encoding *input, const table_column *target);

/* A type's `describe`, for such targets. */
char *describe_target(error_state *err, const encoding *input, const table_column *target, const double *classes,
                      int count);
