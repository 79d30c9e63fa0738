/* How a table's columns become numbers. It is kept in a model's description, under "table"; docs/files.md has the keys.
 */
#pragma once

#include "base/tree.h"

typedef struct {
  const char *name;
  const tree *values; /* a list of categories or classes; NULL for a column of numbers */
  int usual;          /* the category that stands in for a missing one */
  double mean, deviation;
} table_column;

/* It points into the tree that it was read from. */
typedef struct {
  bool has_header;
  int width; /* of the training table */
  const tree *missing;
  table_column target;
  LIST(table_column) inputs; /* the caller frees the items */
  int features;
} table_schema;

bool schema_read(error_state *err, const tree *stored, table_schema *schema);

/* NULL is an empty list. */
bool check_word_list(error_state *err, const tree *list);
