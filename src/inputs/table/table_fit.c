/* Learning a schema from the training table. */
#include "base/options.h"
#include "base/text.h"
#include "data/batches.h"
#include "inputs/table/table.h"

#include <math.h>

typedef struct {
  table *table;
  input_needs needs;
  const tree *missing;
  LIST(int) rows; /* that have a target */
  bool *held_out; /* of those */
} fitter;

typedef struct {
  int present, numeric;
} column_census;

static column_census take_census(const table *t, const tree *missing, const sheet_row *first, int column) {
  column_census census = {0};
  for (const sheet_row *row = first; row < t->cells.rows.items + t->cells.rows.count; row++) {
    const char *cell = sheet_cell(&t->cells, row, column);
    if (!cell_is_missing(cell, missing)) {
      census.present++;
      census.numeric += cell_looks_numeric(cell);
    }
  }
  return census;
}

/* By a majority, so that a stray word is an error and does not turn a column into categories. */
static bool holds_numbers(column_census census) { return census.numeric > 0 && 2 * census.numeric >= census.present; }

/* A word above a column of numbers shows a header. Numbers that count up from 0 could be either. */
static bool guess_header(const table *t, const tree *missing, const sheet_row *first) {
  bool counts_up = first->count > 2;
  for (int i = 0; i < first->count; i++) {
    const char *cell = sheet_cell(&t->cells, first, i);
    if (!cell_is_missing(cell, missing) && !cell_looks_numeric(cell) &&
        holds_numbers(take_census(t, missing, first + 1, i)))
      return true;
    double value;
    counts_up &= parse_number(cell, &value) && value == i;
  }
  if (counts_up)
    error_set(t->err, "%s:%d: this row may be a header or data; say which with `header: true` or `header: false`",
              t->source, first->line);
  return false;
}

static bool find_rows(table *t, const tree *source, const char *target) {
  const sheet_row *first = table_first_full_row(t);
  double number;
  bool has_header = !parse_number(target, &number);
  if (tree_get(source, "header"))
    read_flag(t->err, tree_get(source, "header"), &has_header);
  else if (!has_header)
    has_header = guess_header(t, tree_get(source, "missing"), first);
  const sheet_row *header = has_header ? table_row_naming(t, target) : NULL;
  if (has_header && (!header || (header != first && parse_number(target, &number)))) table_fail_no_column(t, target);
  return !t->err->failed && table_take_rows(t, header);
}

/* Returns whether every value lies from 0 to 1. */
static bool fit_numbers(const fitter *f, int column, const char *name, tree *entry) {
  const table *t = f->table;
  double count = 0;
  double mean = 0;
  double squares = 0;
  double value;
  bool fractions = true;
  for (int i = 0; i < f->rows.count; i++) {
    if (cell_is_missing(table_cell(t, f->rows.items[i], column), f->missing)) continue;
    if (!table_number(t, &t->rows[f->rows.items[i]], column, name, &value)) return false;
    fractions &= value >= 0 && value <= 1;
    if (f->held_out[i]) continue;
    const double offset = value - mean;
    mean += offset / ++count;
    squares += offset * (value - mean);
  }
  if (!isfinite(squares)) error_set(t->err, "%s: the numbers in the column \"%s\" are too large", t->source, name);
  tree_add_real(t->err, entry, "mean", mean);
  tree_add_real(t->err, entry, "deviation", squares > 0 ? fmax(sqrt(squares / count), DBL_MIN) : 1);
  return fractions;
}

typedef struct {
  const char *text; /* NULL for a class that is a number */
  double number;
} category;

static int in_order(const void *a, const void *b) {
  const category *first = a;
  const category *second = b;
  return first->text ? strcmp(first->text, second->text)
                     : (first->number > second->number) - (first->number < second->number);
}

static void add_category(error_state *err, tree *values, category value) {
  if (value.text)
    tree_add_text(err, values, NULL, value.text);
  else
    tree_add_real(err, values, NULL, value.number);
}

static void report_twins(const table *t, const char *name, const tree *values) {
  enum { MOST_COMPARED = 300 };
  tree *const *all = values->children.items;
  for (int i = 0; i < values->children.count && values->children.count <= MOST_COMPARED; i++)
    for (int j = 0; j < i; j++) {
      if (cell_looks_numeric(all[i]->text) || !names_match(all[i]->text, all[j]->text)) continue;
      notify(t->notices, "%s: the column \"%s\" has both \"%s\" and \"%s\", which count as different", t->source, name,
             all[j]->text, all[i]->text);
      return;
    }
}

/* Returns how many there are. */
static int fit_categories(const fitter *f, int column, const char *name, bool numbered, tree *entry) {
  const table *t = f->table;
  category *all = NEW(t->err, category, f->rows.count);
  int count = 0;
  int usual = 0;
  int most = 0;
  for (int i = 0; all && i < f->rows.count && !t->err->failed; i++) {
    const sheet_row *row = &t->rows[f->rows.items[i]];
    const char *cell = sheet_cell(&t->cells, row, column);
    if (cell_is_missing(cell, f->missing)) continue;
    category *found = &all[count++];
    if (!numbered)
      found->text = cell;
    else if (table_number(t, row, column, name, &found->number) && found->number != floor(found->number))
      error_set(t->err, "%s:%d: the target %s is no class; for quantities, use the loss mse", t->source, row->line,
                cell);
  }
  if (all) qsort(all, (size_t)count, sizeof *all, in_order);
  tree *values = tree_add_branch(t->err, entry, "values", TREE_LIST);
  for (int first = 0, end = 0; values && first < count && !t->err->failed; first = end) {
    while (end < count && in_order(&all[first], &all[end]) == 0) end++;
    if (end - first > most) {
      most = end - first;
      usual = values->children.count;
    }
    if (values->children.count == MOST_CATEGORIES)
      error_set(t->err,
                "%s: the column \"%s\" has more than %d different values; if it names the rows, list it under `ignore`",
                t->source, name, MOST_CATEGORIES);
    add_category(t->err, values, all[first]);
  }
  free(all);
  if (t->err->failed || !values || !tree_add_int(t->err, entry, "usual", usual)) return 0;
  report_twins(t, name, values);
  if (2 * values->children.count > count && count >= 20)
    notify(t->notices, "%s: the column \"%s\" is text with %d different values; `ignore` would drop it", t->source,
           name, values->children.count);
  return values->children.count;
}

static tree *begin_column(const table *t, tree *parent, const char *key, int column) {
  tree *entry = tree_add_branch(t->err, parent, key, TREE_MAPPING);
  const bool named = t->header ? tree_add_text(t->err, entry, "name", sheet_cell(&t->cells, t->header, column))
                               : tree_add_int(t->err, entry, "name", column + 1);
  return named ? entry : NULL;
}

static void fit_target(const fitter *f, int column, bool categorical, tree *schema) {
  const table *t = f->table;
  tree *entry = begin_column(t, schema, "target", column);
  if (!entry) return;
  const char *name = tree_get(entry, "name")->text;
  const bool numeric = !categorical && holds_numbers(take_census(t, f->missing, t->rows, column));
  const target_form form = f->needs.targets;
  if (form == TARGET_QUANTITIES && !numeric)
    error_set(t->err, "%s: the target \"%s\" is text, and %s needs numbers; use the loss cross_entropy", t->source,
              name, f->needs.loss_name);
  const bool fractions = numeric && form != TARGET_CLASSES && fit_numbers(f, column, name, entry);
  if (form == TARGET_QUANTITIES) return;
  tree_remove(entry, "mean");
  tree_remove(entry, "deviation");
  if (fractions) return;
  const int classes = fit_categories(f, column, name, numeric, entry);
  if (classes < 2 || (form == TARGET_PROBABILITIES && classes > 2))
    error_set(t->err, "%s: the target \"%s\" has %d different values, and the loss needs %s2", t->source, name, classes,
              form == TARGET_CLASSES ? "at least " : "");
}

static void fit_input(const fitter *f, int column, bool categorical, tree *inputs) {
  const table *t = f->table;
  column_census census = {0};
  for (int i = 0; i < f->rows.count && !census.present; i++)
    census.present = !cell_is_missing(table_cell(t, f->rows.items[i], column), f->missing);
  const bool nameless = t->header && !*sheet_cell(&t->cells, t->header, column);
  if (nameless || !census.present) {
    notify(t->notices, "%s: column %d has no %s, and is left out", t->source, column + 1, nameless ? "name" : "values");
    return;
  }
  tree *entry = begin_column(t, inputs, NULL, column);
  if (!entry) return;
  const char *name = tree_get(entry, "name")->text;
  census = take_census(t, f->missing, t->rows, column);
  if (!categorical && holds_numbers(census)) {
    fit_numbers(f, column, name, entry);
    return;
  }
  if (!categorical && census.numeric)
    notify(t->notices, "%s: the column \"%s\" is mostly text, so its %d numbers are categories too", t->source, name,
           census.numeric);
  fit_categories(f, column, name, false, entry);
}

enum { IGNORED = 1, CATEGORICAL = 2 };

static void mark_columns(const table *t, const tree *names, int mark, int *marks) {
  const bool single = names && names->kind == TREE_SCALAR;
  if (!names || (!single && !check_word_list(t->err, names))) return;
  for (int i = 0; i < (single ? 1 : names->children.count); i++) {
    const char *name = (single ? names : names->children.items[i])->text;
    const int column = table_find_column(t, name);
    if (column >= 0)
      marks[column] |= mark;
    else
      table_fail_no_column(t, name);
  }
}

static tree *fit_columns(const fitter *f, const tree *source, int target) {
  const table *t = f->table;
  int *marks = NEW(t->err, int, t->width);
  if (!marks) return NULL;
  mark_columns(t, tree_get(source, "ignore"), IGNORED, marks);
  mark_columns(t, tree_get(source, "categorical"), CATEGORICAL, marks);
  tree *schema = tree_create(t->err, TREE_MAPPING, NULL, t->source);
  tree_add_text(t->err, schema, "header", t->header ? "true" : "false");
  tree_add_int(t->err, schema, "width", t->width);
  if (f->missing) tree_add(t->err, schema, "missing", tree_copy(t->err, f->missing));
  if (!t->err->failed) fit_target(f, target, marks[target] & CATEGORICAL, schema);
  tree *inputs = tree_add_branch(t->err, schema, "inputs", TREE_LIST);
  for (int i = 0; i < t->width && !t->err->failed; i++)
    if (i != target && !(marks[i] & IGNORED)) fit_input(f, i, marks[i] & CATEGORICAL, inputs);
  free(marks);
  if (!t->err->failed) return schema;
  tree_destroy(schema);
  return NULL;
}

tree *table_fit(table *t, const tree *source, input_needs needs, uint64_t seed, double held_out) {
  error_state *err = t->err;
  fitter f = {.table = t, .needs = needs, .missing = tree_get(source, "missing")};
  const tree *name = tree_require(err, source, "target", TREE_SCALAR);
  if (needs.targets == TARGET_LABEL_SEQUENCES) FAIL_AT(err, source, "a table has no sequences for %s", needs.loss_name);
  if (!name || !check_word_list(err, f.missing) || !find_rows(t, source, name->text)) return NULL;
  const int target = table_find_column(t, name->text);
  if (target < 0) table_fail_no_column(t, name->text);
  for (int row = 0; row < t->count && !err->failed; row++)
    if (!cell_is_missing(table_cell(t, row, target), f.missing)) (void)APPEND(err, f.rows, row);
  if (f.rows.count == 0) error_set(err, "%s: no row has a target", t->source);
  f.held_out = err->failed ? NULL : choose_held_out(err, seed, f.rows.count, held_out);
  tree *schema = f.held_out ? fit_columns(&f, source, target) : NULL;
  free(f.rows.items);
  free(f.held_out);
  return schema;
}
