/* How a table's columns become numbers. It is kept in a model's description, under "table"; docs/files.md has the keys.
 */
#pragma once

#include "inputs/table/cell.h"
#include "inputs/table/date.h"
#include "inputs/table/lookup.h"

typedef struct {
  const char *name;
  const tree *values; /* a list of categories or classes; NULL for a column of numbers or dates */
  int usual;          /* the category that stands in for a missing one */
  double mean, deviation;
  const char *unit; /* "" for none */
  bool holds_dates;
  date_order dates;
  int first_feature;
} table_column;

static inline int count_features(const table_column *column) {
  return column->values ? column->values->children.count : 1;
}

/* Whether both hold categories, dates, or numbers whose units do not differ. */
bool same_kind(const table_column *a, const table_column *b);

/* How cells are to be read. A model file's entry may give them, and a schema keeps them. */
typedef struct {
  const tree *missing, *not_missing; /* lists, or NULL */
  const char *encoding;              /* or NULL */
  decimal_mark decimal;
  date_order dates;
} table_conventions;

/* It points into the tree that it was read from. */
typedef struct {
  bool has_header;
  int width; /* of the training table */
  table_conventions conventions;
  const char *marks; /* that its numbers had, of "." and ","; NULL in format 1, which is read by that release's rules */
  table_column target;
  LIST(table_column) inputs;
  lookup names; /* of the inputs */
  int features;
} table_schema;

/* Clear it even after a failure. */
bool schema_read(error_state *err, const tree *stored, table_schema *schema);
void schema_clear(table_schema *schema);

/* The input of this name, or NULL. */
const table_column *schema_find(error_state *err, const table_schema *schema, const char *name);

static inline fold_function *value_folding(const table_schema *schema) {
  return schema->marks ? fold_value : fold_value_as_released;
}

/* Replaces those that a mapping gives. */
bool conventions_read(error_state *err, const tree *mapping, table_conventions *conventions);
bool conventions_write(error_state *err, const table_conventions *conventions, tree *mapping);

/* `not_missing` is only for text, since a column of numbers has no use for a word. */
bool is_missing(const table_conventions *conventions, const char *cell, bool is_text);

/* NULL is an empty list. */
bool check_word_list(error_state *err, const tree *list);
