/* Learning a schema from the training table: its layout (fit.c), its columns (column.h), and what is shown of that
 * (summary.c). */
#pragma once

#include "inputs/input.h"
#include "inputs/table/table.h"

/* For a table of texts. Both are NULL for any other, whose entry names its target. */
typedef struct {
  const char *text, *target;
} column_names;

/* Returns the schema as a tree that the caller owns. `before` is that of a model to be fine-tuned, or NULL. */
tree *table_fit(table *t, const fit_request *request, uint64_t seed, const table_schema *before, column_names names);

/* What follows is for those files. */

enum { SUMMARY_ROWS = 24, SUMMARY_WIDTH = 400 };

typedef struct {
  char name[SUMMARY_WIDTH], became[SUMMARY_WIDTH];
  bool is_notable; /* something was assumed of it */
} summary_row;

typedef struct {
  summary_row rows[SUMMARY_ROWS];
  int count;
  int left_out, notable_left_out;
} table_summary;

void summary_row_begin(summary_row *row, const char *name);

/* Once the summary is full, a notable row takes the place of the last that is not. */
void summary_add(table_summary *summary, const summary_row *row);
void summary_show(const table_summary *summary, const table *t);

typedef struct {
  table *table;
  input_needs needs;
  const table_schema *before;
  LIST(int) rows;  /* that have a target */
  bool *held_out;  /* of those */
  summary_row row; /* of the column in hand */
  table_summary summary;
} fitter;

typedef struct {
  int present, numeric;
} column_census;

/* Of a column's cells from a row of the sheet on. */
column_census take_census(const table *t, const sheet_row *first, int column);

/* By a majority, so that a stray word is an error and does not turn a column into categories. */
static inline bool holds_numbers(column_census census) {
  return census.numeric > 0 && 2 * census.numeric >= census.present;
}

void fit_target(fitter *f, int column, bool is_categorical, tree *schema);
void fit_input(fitter *f, int column, bool is_categorical, tree *inputs);
void fit_text(fitter *f, int column, tree *inputs);

/* For a table with rows, whose decimal mark is known. */
void report_row_of_totals(const table *t);
