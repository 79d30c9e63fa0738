#include "inputs/table/fit.h"

#include "base/options.h"
#include "base/text.h"

column_census take_census(const table *t, const sheet_row *first, int column) {
  column_census census = {0};
  for (const sheet_row *row = first; row < t->cells.rows.items + t->cells.rows.count; row++) {
    const char *cell = sheet_cell(&t->cells, row, column);
    if (cell_is_missing(cell, t->conventions.missing)) continue;
    census.present++;
    census.numeric += cell_looks_numeric(cell);
  }
  return census;
}

/* A word above a column of numbers shows a header. Numbers that count up from 0 could be either. */
static bool guess_header(const table *t, const sheet_row *first) {
  bool counts_up = first->count > 2;
  for (int i = 0; i < first->count; i++) {
    const char *cell = sheet_cell(&t->cells, first, i);
    if (!cell_is_missing(cell, t->conventions.missing) && !cell_looks_numeric(cell) &&
        holds_numbers(take_census(t, first + 1, i)))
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
    has_header = guess_header(t, first);
  const sheet_row *header = has_header ? table_row_naming(t, target) : NULL;
  if (has_header && (!header || (header != first && parse_number(target, &number)))) table_fail_no_column(t, target);
  return !t->err->failed && table_take_rows(t, header) && table_check_rows(t);
}

enum { IGNORED = 1, CATEGORICAL = 2 };

static void assign_role(const table *t, const tree *names, int role, int *roles) {
  const bool single = names && names->kind == TREE_SCALAR;
  if (!names || (!single && !check_word_list(t->err, names))) return;
  for (int i = 0; i < (single ? 1 : names->children.count); i++) {
    const char *name = (single ? names : names->children.items[i])->text;
    const int column = table_find_column(t, name);
    if (column >= 0)
      roles[column] |= role;
    else
      table_fail_no_column(t, name);
  }
}

/* Whether most of a column's first cells are numbers, under either decimal mark. */
static bool has_a_vote(const table *t, int column) {
  enum { SAMPLE = 1000 };
  column_census census = {0};
  for (int row = 0; row < t->count && census.present < SAMPLE; row++) {
    const char *cell = table_cell(t, row, column);
    if (cell_is_missing(cell, t->conventions.missing)) continue;
    quantity read;
    census.present++;
    census.numeric += cell_quantity(cell, DECIMAL_POINT, &read) || cell_quantity(cell, DECIMAL_COMMA, &read);
  }
  return holds_numbers(census);
}

static decimal_evidence find_decimal_mark(table *t, const int *roles, const table_schema *before) {
  decimal_evidence evidence = {0};
  for (int i = 0; i < t->width; i++)
    if (!roles[i] && has_a_vote(t, i)) decimal_evidence_add(&evidence, t, i);
  const bool was_seen = before && before->marks && evidence.doubtful && strpbrk(evidence.doubtful, before->marks);
  t->decimal = t->conventions.decimal;
  if (t->decimal == DECIMAL_UNKNOWN)
    t->decimal = choose_decimal_mark(t, &evidence, was_seen ? before->conventions.decimal : DECIMAL_UNKNOWN);
  return evidence;
}

static bool choose_rows(fitter *f, int target, const fit_request *request, uint64_t seed) {
  const table *t = f->table;
  const bool is_text = request->needs.targets != TARGET_QUANTITIES;
  for (int row = 0; row < t->count; row++) {
    if (is_missing(&t->conventions, table_cell(t, row, target), is_text) || row_lacks_text(t, row)) continue;
    if (!APPEND(t->err, f->rows, row)) return false;
  }
  if (f->rows.count == 0)
    return FAIL(t->err, "%s: no row has a target%s", t->source, t->text_column < 0 ? "" : " and a text");
  f->held_out = choose_held_out(t->err, seed, f->rows.count, request->held_out);
  return f->held_out != NULL;
}

static void fit_columns(fitter *f, int target, const int *roles, tree *schema) {
  table *t = f->table;
  const decimal_evidence evidence = find_decimal_mark(t, roles, f->before);
  tree_add_text(t->err, schema, "header", t->header ? "true" : "false");
  tree_add_int(t->err, schema, "width", t->width);
  table_conventions kept = t->conventions;
  kept.decimal = t->decimal;
  conventions_write(t->err, &kept, schema);
  tree_add_text(t->err, schema, "marks", evidence.marks);
  if (t->text_column < 0) report_row_of_totals(t);
  if (!t->err->failed) fit_target(f, target, roles[target] & CATEGORICAL, schema);
  tree *inputs = tree_add_branch(t->err, schema, "inputs", TREE_LIST);
  if (t->text_column >= 0) fit_text(f, t->text_column, inputs);
  for (int i = 0; i < t->width && !t->err->failed; i++)
    if (i != target && !(roles[i] & IGNORED)) fit_input(f, i, roles[i] & CATEGORICAL, inputs);
}

static tree *fit_schema(fitter *f, const tree *entry, int target) {
  const table *t = f->table;
  int *roles = NEW(t->err, int, t->width);
  if (!roles) return NULL;
  assign_role(t, tree_get(entry, "ignore"), IGNORED, roles);
  assign_role(t, tree_get(entry, "categorical"), CATEGORICAL, roles);
  for (int i = 0; t->text_column >= 0 && i < t->width; i++) roles[i] |= IGNORED;
  roles[target] &= ~IGNORED;
  tree *schema = tree_create(t->err, TREE_MAPPING, NULL, t->source);
  if (!t->err->failed) fit_columns(f, target, roles, schema);
  free(roles);
  if (!t->err->failed) return schema;
  tree_destroy(schema);
  return NULL;
}

/* -1 after an error. */
static int require_column(const table *t, const char *name) {
  const int column = table_find_column(t, name);
  if (column < 0) table_fail_no_column(t, name);
  return t->err->failed ? -1 : column;
}

tree *table_fit(table *t, const fit_request *request, uint64_t seed, const table_schema *before, column_names names) {
  error_state *err = t->err;
  if (!names.target) {
    const tree *given = tree_require(err, request->entry, "target", TREE_SCALAR);
    if (!given) return NULL;
    names.target = given->text;
  }
  if (request->needs.targets == TARGET_LABEL_SEQUENCES)
    FAIL_AT(err, request->entry, "a table has no sequences for %s", request->needs.loss_name);
  if (err->failed || !find_rows(t, request->entry, names.target)) return NULL;
  const int target = require_column(t, names.target);
  if (target < 0) return NULL;
  if (names.text) t->text_column = require_column(t, names.text);
  if (t->text_column == target) FAIL_AT(err, request->entry, "`text` and `target` are the same column");
  if (err->failed) return NULL;
  fitter f = {.table = t, .needs = request->needs, .before = before};
  tree *schema = choose_rows(&f, target, request, seed) ? fit_schema(&f, request->entry, target) : NULL;
  if (schema) summary_show(&f.summary, t);
  free(f.rows.items);
  free(f.held_out);
  return schema;
}
