/* Tables as data sets: finding the columns in a sheet (table.c), learning their schema (table_fit.c) and applying it
 * (table_encode.c). table_input.c makes a kind of input of them. */
#pragma once

#include "base/notice.h"
#include "data/dataset.h"
#include "inputs/input.h"
#include "inputs/table/cell.h"
#include "inputs/table/schema.h"
#include "io/csv.h"

typedef struct {
  error_state *err;
  const char *source;
  const listener *notices;
  sheet cells;
  const sheet_row *header; /* NULL if there is none */
  const sheet_row *rows;   /* of data */
  int count, width;
  decimal_mark decimal;
} table;

/* Learns a schema from a model file's source, as a tree that the caller owns. `held_out` is the fraction of the rows
 * that will be split off for validation, and that the statistics leave out. */
tree *table_fit(table *t, const tree *source, input_needs needs, uint64_t seed, double held_out);

/* Finds a schema's columns in a later table. */
bool table_locate(table *t, const table_schema *schema);

/* After either. With targets, rows that lack one are left out. */
cleat_dataset *table_encode(cleat_context *ctx, table *t, const table_schema *schema, bool with_targets);

/* Reads the file that `source` names, unless `text` gives the contents. Close it whether or not this succeeds. */
bool table_open(table *t, error_state *err, const char *source, const char *text, const listener *notices);
void table_close(table *t);

/* Opens, locates and encodes. */
cleat_dataset *dataset_from_table(cleat_context *ctx, const char *source, const char *text, const table_schema *schema,
                                  bool with_targets, const listener *notices);

/* What follows is for those three files. */

/* Takes the rows after `header`, or all but titles if it is NULL, and checks their widths. */
bool table_take_rows(table *t, const sheet_row *header);

/* The first row that is no title. */
const sheet_row *table_first_full_row(const table *t);

/* The first row that names a column, or NULL. */
const sheet_row *table_row_naming(const table *t, const char *name);

/* Its position, or -1. Two that match equally are an error. */
int table_find_column(const table *t, const char *name);
bool table_fail_no_column(const table *t, const char *name);

/* Reports a cell that is not a number by its line and column. */
bool table_number(const table *t, const sheet_row *row, int column, const char *name, double *value);

static inline const char *table_cell(const table *t, int row, int column) {
  return sheet_cell(&t->cells, &t->rows[row], column);
}
