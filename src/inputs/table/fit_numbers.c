/* A column of numbers or dates. */
#include "inputs/table/column.h"

#include "base/text.h"

#include <float.h>
#include <math.h>
#include <time.h>

/* NULL if the i-th row has none. */
static const char *value_at(const column_fit *c, int i) {
  const char *cell = fitted_cell(c, i);
  return is_missing(&c->table->conventions, cell, false) ? NULL : cell;
}

bool find_common_unit(const column_fit *c, char unit[UNIT_CAPACITY]) {
  bool has_values = false;
  for (int i = 0; i < c->fitter->rows.count; i++) {
    const char *cell = value_at(c, i);
    if (!cell) continue;
    quantity read;
    if (!cell_quantity(cell, c->table->decimal, &read) || (has_values && !same_text(read.unit, unit))) return false;
    if (!has_values) memcpy(unit, read.unit, strlen(read.unit) + 1);
    has_values = true;
  }
  return has_values;
}

bool find_date_order(const column_fit *c, date_order *order) {
  date_evidence evidence = {0};
  bool has_values = false;
  for (int i = 0; i < c->fitter->rows.count; i++) {
    const char *cell = value_at(c, i);
    if (cell && !date_evidence_add(&evidence, cell)) return false;
    has_values |= cell != NULL;
  }
  *order = c->table->conventions.dates;
  if (*order != ANY_ORDER) return has_values;
  if (evidence.needs_day_first && evidence.needs_month_first) return false;
  *order = date_evidence_order(evidence, c->before ? c->before->dates : ANY_ORDER);
  return has_values && (*order != ANY_ORDER || !evidence.depends_on_order);
}

bool holds_probabilities(const column_fit *c) {
  for (int i = 0; i < c->fitter->rows.count; i++) {
    double value;
    if (!cell_number(fitted_cell(c, i), c->table->decimal, &value) || value < 0 || value > 1) return false;
  }
  return true;
}

typedef struct {
  int present, quantities, dates, numeric;
  int first_quantity, other_unit, no_quantity, no_date; /* rows, or -1 */
} text_census;

static void remember_first(int *row, bool applies, int i) {
  if (applies && *row < 0) *row = i;
}

static text_census take_text_census(const column_fit *c) {
  text_census census = {.first_quantity = -1, .other_unit = -1, .no_quantity = -1, .no_date = -1};
  quantity first = {0};
  for (int i = 0; i < c->fitter->rows.count; i++) {
    const char *cell = value_at(c, i);
    if (!cell) continue;
    const bool has_digits = strpbrk(cell, "0123456789");
    quantity read;
    const bool is_quantity = has_digits && cell_quantity(cell, c->table->decimal, &read);
    const bool is_date = has_digits && date_evidence_add(&(date_evidence){0}, cell);
    if (is_quantity && census.quantities == 0) first = read;
    remember_first(&census.first_quantity, is_quantity, i);
    remember_first(&census.other_unit, is_quantity && !same_text(read.unit, first.unit), i);
    remember_first(&census.no_quantity, !is_quantity, i);
    remember_first(&census.no_date, !is_date, i);
    census.present++;
    census.quantities += is_quantity;
    census.dates += is_date;
    census.numeric += cell_looks_numeric(cell);
  }
  return census;
}

static void explain_stray(const column_fit *c, int row, const char *kind) {
  notify(
      c->table->notices,
      "%s:%d: the column \"%s\" is read as categories, because \"%s\" is no %s; correct it, or list it under `missing`",
      row_source(c->table, fitted_row(c, row)), fitted_row(c, row)->line, c->name, fitted_cell(c, row), kind);
}

void explain_text(const column_fit *c) {
  const table *t = c->table;
  const text_census census = take_text_census(c);
  const bool mostly_dates = 2 * census.dates > census.present;
  const bool mostly_quantities = 2 * census.quantities > census.present;
  if (mostly_dates && census.no_date < 0)
    notify(t->notices,
           "%s: the column \"%s\" is read as categories, because its dates do not show one order of day and month; set "
           "`dates: day_first` or `month_first`",
           t->source, c->name);
  else if (mostly_dates)
    explain_stray(c, census.no_date, "date");
  else if (mostly_quantities && census.other_unit >= 0)
    notify(
        t->notices,
        "%s:%d: the column \"%s\" is read as categories, because \"%s\" and \"%s\" differ in their units; give it one, "
        "or list it under `categorical`",
        row_source(t, fitted_row(c, census.other_unit)), fitted_row(c, census.other_unit)->line, c->name,
        fitted_cell(c, census.first_quantity), fitted_cell(c, census.other_unit));
  else if (mostly_quantities && census.no_quantity >= 0)
    explain_stray(c, census.no_quantity, "number");
  else if (census.numeric)
    notify(t->notices, "%s: the column \"%s\" is mostly text, so its %d numbers are categories too", t->source, c->name,
           census.numeric);
}

static int rising(const void *a, const void *b) {
  const double first = *(const double *)a;
  const double second = *(const double *)b;
  return (first > second) - (first < second);
}

static bool is_named_as_key(const column_fit *c) {
  char *folded = fold_name(c->table->err, c->name);
  const bool is_key =
      folded && (starts_with(folded, "unnamed:") || same_text(folded, "index") || same_text(folded, "id") ||
                 ends_with(c->name, "_id") || ends_with(c->name, "Id") || ends_with(c->name, "ID"));
  free(folded);
  return is_key;
}

/* Whole numbers that never repeat, and either leave no gap or have a key's name. */
static bool numbers_the_rows(const column_fit *c, const double *sorted, int count) {
  enum { FEWEST_TO_TELL = 20 };
  for (int i = 0; i < count; i++)
    if (sorted[i] != floor(sorted[i]) || (i > 0 && sorted[i] == sorted[i - 1])) return false;
  const bool has_no_gap = count >= FEWEST_TO_TELL && sorted[count - 1] - sorted[0] < c->table->count;
  return has_no_gap || is_named_as_key(c);
}

static const char *find_leading_zero(const column_fit *c) {
  for (int i = 0; i < c->fitter->rows.count; i++) {
    const char *cell = value_at(c, i);
    if (cell && cell[0] == '0' && cell[1] && !cell[strspn(cell, "0123456789")]) return cell;
  }
  return NULL;
}

static void report_if_no_quantity(const column_fit *c, const double *sorted, int count) {
  const table *t = c->table;
  const char *padded = find_leading_zero(c);
  if (numbers_the_rows(c, sorted, count))
    notify(t->notices,
           "%s: the column \"%s\" seems to number the rows, so a model can learn their order from it; list it under "
           "`ignore`",
           t->source, c->name);
  else if (padded)
    notify(t->notices, "%s: the column \"%s\" is read as numbers; if \"%s\" is a code, list it under `categorical`",
           t->source, c->name, padded);
}

static void append_value(const column_fit *c, const table_column *form, const char *before, double value) {
  enum { SECONDS_A_DAY = 24 * 60 * 60 };
  struct tm date;
  if (form->holds_dates && gmtime_r(&(time_t){(time_t)floor(value) * SECONDS_A_DAY}, &date))
    append_text(c->row->became, SUMMARY_WIDTH, "%s%d-%02d-%02d", before, date.tm_year + 1900, date.tm_mon + 1,
                date.tm_mday);
  else
    append_text(c->row->became, SUMMARY_WIDTH, "%s%.7g", before, value);
}

static void summarize(const column_fit *c, const table_column *form, const double *sorted, int count) {
  append_text(c->row->became, SUMMARY_WIDTH, "%s%s%s", form->holds_dates ? "dates" : "numbers",
              *form->unit ? " in " : "", form->unit);
  append_value(c, form, ", from ", sorted[0]);
  append_value(c, form, " to ", sorted[count - 1]);
  const int missing = c->fitter->rows.count - count;
  if (missing) append_text(c->row->became, SUMMARY_WIDTH, "; %d missing become the mean", missing);
  c->row->is_notable = missing || form->holds_dates || *form->unit;
}

/* Welford's running mean and sum of squared deviations. */
typedef struct {
  double count, mean, squares;
} moments;

static void add_to_moments(moments *m, double value) {
  const double offset = value - m->mean;
  m->count++;
  m->mean += offset / m->count;
  m->squares += offset * (value - m->mean);
}

/* A model that is fine-tuned keeps its scales, and with them the meaning of its weights. */
static void write_scale(const column_fit *c, const table_column *form, moments m) {
  enum { FAR_OFF = 20 }; /* in deviations */
  error_state *err = c->table->err;
  const double deviation = m.squares > 0 ? fmax(sqrt(m.squares / m.count), DBL_MIN) : 1;
  const bool inherits = c->before && same_kind(c->before, form);
  if (inherits && fabs(m.mean - c->before->mean) + deviation > FAR_OFF * c->before->deviation)
    notify(
        c->table->notices,
        "%s: \"%s\" averages %.4g, far outside the %.4g \u00b1 %.4g that the model knows; check its unit and decimal "
        "mark, or rename it so that it starts afresh",
        c->table->source, c->name, m.mean, c->before->mean, c->before->deviation);
  tree_add_real(err, c->entry, "mean", inherits ? c->before->mean : m.mean);
  tree_add_real(err, c->entry, "deviation", inherits ? c->before->deviation : deviation);
  if (*form->unit) tree_add_text(err, c->entry, "unit", form->unit);
  if (form->holds_dates) tree_add_text(err, c->entry, "dates", date_order_names[form->dates]);
}

bool fit_numbers(const column_fit *c, const table_column *form) {
  const table *t = c->table;
  double *values = NEW(t->err, double, c->fitter->rows.count);
  int count = 0;
  moments m = {0};
  for (int i = 0; i < c->fitter->rows.count && !t->err->failed; i++) {
    if (!value_at(c, i) || !table_value(t, fitted_row(c, i), c->position, form, &values[count], t->err)) continue;
    if (!c->fitter->held_out[i]) add_to_moments(&m, values[count]);
    count++;
  }
  if (!isfinite(m.squares)) error_set(t->err, "%s: the numbers in the column \"%s\" are too large", t->source, c->name);
  write_scale(c, form, m);
  if (!t->err->failed && count > 0) {
    qsort(values, (size_t)count, sizeof *values, rising);
    summarize(c, form, values, count);
    if (!c->is_target && !form->holds_dates && !*form->unit) report_if_no_quantity(c, values, count);
  }
  free(values);
  return !t->err->failed;
}
