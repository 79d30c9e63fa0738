/* A spreadsheet's last row of totals, which would be learnt as an example. */
#include "inputs/table/fit.h"

#include <math.h>

static bool read_number(const table *t, int row, int column, double *value) {
  quantity read;
  if (!cell_quantity(table_cell(t, row, column), t->decimal, &read)) return false;
  *value = read.value;
  return true;
}

/* A total may be rounded. One that a single row accounts for is chance. */
static bool sums_the_rest(const table *t, int column, double last) {
  enum { FEWEST_TERMS = 3 };
  double sum = 0;
  int terms = 0;
  for (int row = 0; row < t->count - 1; row++) {
    double value;
    if (!read_number(t, row, column, &value)) continue;
    sum += value;
    terms += value != 0;
  }
  return terms >= FEWEST_TERMS && last != 0 && fabs(sum - last) <= 1e-4 * fabs(last);
}

void report_row_of_totals(const table *t) {
  int numbers = 0;
  int totals = 0;
  for (int column = 0; column < t->width; column++) {
    double last;
    if (!read_number(t, t->count - 1, column, &last)) continue;
    numbers++;
    totals += sums_the_rest(t, column, last);
  }
  if (totals > 0 && 2 * totals >= numbers)
    notify(t->notices, "%s:%d: this row seems to hold the totals of the others; if so, remove it",
           row_source(t, &t->rows[t->count - 1]), t->rows[t->count - 1].line);
}
