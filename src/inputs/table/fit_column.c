/* Deciding what a column is. */
#include "inputs/table/column.h"

#include "base/text.h"

static bool begin_column(fitter *f, int position, tree *entry, column_fit *c) {
  const table *t = f->table;
  if (t->header)
    tree_add_text(t->err, entry, "name", sheet_cell(&t->cells, t->header, position));
  else
    tree_add_int(t->err, entry, "name", position + 1);
  if (t->err->failed) return false;
  const char *name = tree_get(entry, "name")->text;
  *c = (column_fit){.fitter = f, .table = t, .position = position, .name = name, .entry = entry};
  c->row = &f->row;
  summary_row_begin(c->row, name);
  return true;
}

static void fit_quantity_target(const column_fit *c, bool is_categorical) {
  const table *t = c->table;
  char unit[UNIT_CAPACITY];
  const bool is_regular = find_common_unit(c, unit);
  if (!is_categorical && (is_regular || holds_numbers(take_census(t, t->rows, c->position))))
    fit_numbers(c, &(table_column){.name = c->name, .unit = is_regular ? unit : ""});
  else
    error_set(t->err, "%s: the target \"%s\" is text, and %s needs numbers; use the loss cross_entropy", t->source,
              c->name, c->fitter->needs.loss_name);
}

void fit_target(fitter *f, int column, bool is_categorical, tree *schema) {
  const table *t = f->table;
  column_fit c;
  if (!begin_column(f, column, tree_add_branch(t->err, schema, "target", TREE_MAPPING), &c)) return;
  c.is_target = true;
  if (f->before && names_match(t->err, f->before->target.name, c.name)) c.before = &f->before->target;
  append_text(c.row->became, SUMMARY_WIDTH, "the target: ");
  const target_form form = f->needs.targets;
  if (form == TARGET_QUANTITIES) {
    fit_quantity_target(&c, is_categorical);
  } else if (form == TARGET_PROBABILITIES && !is_categorical && holds_probabilities(&c)) {
    append_text(c.row->became, SUMMARY_WIDTH, "a probability");
  } else {
    const int classes = fit_categories(&c, !is_categorical);
    if (classes < 2 || (form == TARGET_PROBABILITIES && classes > 2))
      error_set(t->err, "%s: the target \"%s\" has %d different values, and the loss needs %s2", t->source, c.name,
                classes, form == TARGET_CLASSES ? "at least " : "");
  }
  summary_add(&f->summary, c.row);
}

static bool is_usable(const fitter *f, int column) {
  const table *t = f->table;
  if (t->header && !*sheet_cell(&t->cells, t->header, column)) {
    notify(t->notices, "%s: column %d has no name, and is left out", t->source, column + 1);
    return false;
  }
  for (int i = 0; i < f->rows.count; i++)
    if (!is_missing(&t->conventions, table_cell(t, f->rows.items[i], column), true)) return true;
  notify(t->notices, "%s: column %d has no values, and is left out", t->source, column + 1);
  return false;
}

void fit_input(fitter *f, int column, bool is_categorical, tree *inputs) {
  const table *t = f->table;
  column_fit c;
  if (!is_usable(f, column) || !begin_column(f, column, tree_add_branch(t->err, inputs, NULL, TREE_MAPPING), &c))
    return;
  if (f->before) c.before = schema_find(t->err, f->before, c.name);
  char unit[UNIT_CAPACITY];
  date_order order;
  if (is_categorical || (c.before && c.before->values)) {
    fit_categories(&c, false);
  } else if (find_common_unit(&c, unit)) {
    fit_numbers(&c, &(table_column){.name = c.name, .unit = unit});
  } else if (find_date_order(&c, &order)) {
    fit_numbers(&c, &(table_column){.name = c.name, .unit = "", .holds_dates = true, .dates = order});
  } else if (holds_numbers(take_census(t, t->rows, column))) {
    fit_numbers(&c, &(table_column){.name = c.name, .unit = ""});
  } else {
    explain_text(&c);
    fit_categories(&c, false);
  }
  summary_add(&f->summary, c.row);
}

void fit_text(fitter *f, int column, tree *inputs) {
  column_fit c;
  if (!begin_column(f, column, tree_add_branch(f->table->err, inputs, NULL, TREE_MAPPING), &c)) return;
  append_text(c.row->became, SUMMARY_WIDTH, "the text");
  summary_add(&f->summary, c.row);
}
