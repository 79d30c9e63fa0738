/* One column while its schema is learnt: as numbers or dates (fit_numbers.c), or as categories (fit_categories.c). */
#pragma once

#include "inputs/table/fit.h"

typedef struct {
  const fitter *fitter;
  const table *table;
  int position;
  const char *name;
  bool is_target;
  const table_column *before; /* the same column of a model to be fine-tuned, or NULL */
  tree *entry;                /* in the schema */
  summary_row *row;
} column_fit;

/* Of the i-th row that has a target. */
static inline const sheet_row *fitted_row(const column_fit *c, int i) {
  return &c->table->rows[c->fitter->rows.items[i]];
}

static inline const char *fitted_cell(const column_fit *c, int i) {
  return sheet_cell(&c->table->cells, fitted_row(c, i), c->position);
}

/* Whether every value is a number with one and the same unit, which may be "". */
bool find_common_unit(const column_fit *c, char unit[UNIT_CAPACITY]);

/* Whether every value is a date, in an order that is known. */
bool find_date_order(const column_fit *c, date_order *order);

/* Says why a column that looks like numbers or dates is not read as such. */
void explain_text(const column_fit *c);

/* `form` gives the column's name, and its unit or dates. */
bool fit_numbers(const column_fit *c, const table_column *form);

/* Whether every value is a plain number from 0 to 1. */
bool holds_probabilities(const column_fit *c);

/* Returns how many there are. */
int fit_categories(const column_fit *c, bool may_be_numbered);
