#include "inputs/table/table.h"

#include "base/numeric.h"
#include "base/text.h"

enum { MOST_TITLE_ROWS = 100 };

/* The mark that most cells prove. A file that proves neither goes by its delimiter. */
static decimal_mark find_decimal_mark(const table *t) {
  const sheet *s = &t->cells;
  int proofs[DECIMAL_COMMA + 1] = {0};
  const char *doubtful = NULL;
  for (int i = 0; i < s->cells.count; i++) {
    const char *cell = s->text + s->cells.items[i];
    const decimal_mark mark = cell_decimal_mark(cell);
    proofs[mark]++;
    if (mark == DECIMAL_UNKNOWN && !doubtful && strpbrk(cell, ".,") && cell_looks_numeric(cell)) doubtful = cell;
  }
  if (proofs[DECIMAL_POINT] + proofs[DECIMAL_COMMA] > 0 || !doubtful)
    return proofs[DECIMAL_COMMA] > proofs[DECIMAL_POINT] ? DECIMAL_COMMA : DECIMAL_POINT;
  const bool comma = strchr(doubtful, ',');
  if (s->delimiter == ';' || (s->delimiter != ',' && !comma))
    notify(t->notices, "%s: the mark in \"%s\" is read as a decimal one; if it separates thousands, remove it",
           t->source, doubtful);
  return comma && s->delimiter == ';' ? DECIMAL_COMMA : DECIMAL_POINT;
}

bool table_open(table *t, error_state *err, const char *source, const char *text, const listener *notices) {
  *t = (table){.err = err, .source = source, .notices = notices};
  if (text && !sheet_from_text(err, text, strlen(text), &t->cells)) return FAIL_WITHIN(err, "%s", source);
  if (!text && !sheet_read(err, source, &t->cells)) return false;
  if (t->cells.guessed_encoding) notify(notices, "%s: it is not Unicode, so it is read as Windows-1252", source);
  if (t->cells.empty_rows)
    notify(notices, "%s: left out %d rows in which every cell is empty, the first on line %d; write NA to keep one",
           source, t->cells.empty_rows, t->cells.first_empty_line);
  t->decimal = find_decimal_mark(t);
  return true;
}

void table_close(table *t) { sheet_clear(&t->cells); }

static const sheet_row *end_of_titles(const table *t) {
  return t->cells.rows.items + min_int(t->cells.rows.count, MOST_TITLE_ROWS);
}

/* A spreadsheet pads a title with empty cells. */
static bool could_be_title(const table *t, const sheet_row *row) {
  return t->cells.width > 1 && row->filled == 1 && *sheet_cell(&t->cells, row, 0) &&
         !cell_looks_numeric(sheet_cell(&t->cells, row, 0));
}

const sheet_row *table_first_full_row(const table *t) {
  for (const sheet_row *row = t->cells.rows.items; row < end_of_titles(t); row++)
    if (!could_be_title(t, row)) return row;
  return t->cells.rows.items;
}

const sheet_row *table_row_naming(const table *t, const char *name) {
  const sheet_row *widest = NULL;
  for (const sheet_row *row = t->cells.rows.items; row < end_of_titles(t); row++)
    for (int i = 0; i < row->count && !(widest && widest->filled >= row->filled); i++) {
      if (!names_match(sheet_cell(&t->cells, row, i), name)) continue;
      if (2 * row->filled > t->cells.width) return row;
      widest = row;
    }
  return widest;
}

static int used_width(const table *t, const sheet_row *row) {
  int width = row->count;
  while (width > 0 && !*sheet_cell(&t->cells, row, width - 1)) width--;
  return width;
}

bool table_take_rows(table *t, const sheet_row *header) {
  const sheet_row *all = t->cells.rows.items;
  const sheet_row *first = header ? header : table_first_full_row(t);
  t->header = header;
  t->rows = header ? header + 1 : first;
  t->count = t->cells.rows.count - (int)(t->rows - all);
  t->width = header ? used_width(t, header) : 0;
  for (int i = 0; !header && i < t->count; i++)
    t->width = max_int(t->width, min_int(used_width(t, &t->rows[i]), t->cells.width));
  if (first > all)
    notify(t->notices, "%s: the table begins on line %d; what is above it is left out", t->source, first->line);
  for (const sheet_row *row = t->rows; row < t->rows + t->count; row++)
    if (row->count < t->width || used_width(t, row) > t->width)
      return FAIL(t->err, "%s:%d: the row has %d cells, and the %s has %d%s", t->source, row->line, row->count,
                  header ? "header" : "table", t->width,
                  row->count > t->width ? "; a cell that holds the delimiter needs quotes" : "");
  return t->count > 0 || FAIL(t->err, "%s: it has a header but no rows", t->source);
}

int table_find_column(const table *t, const char *name) {
  double number;
  if (!t->header)
    return parse_number(name, &number) && number >= 1 && number <= t->width && number == (int)number ? (int)number - 1
                                                                                                     : -1;
  for (int exact = 1, found = -1; exact >= 0; exact--) {
    for (int i = 0; i < t->width; i++) {
      const char *cell = sheet_cell(&t->cells, t->header, i);
      if (exact ? !same_text(cell, name) : !names_match(cell, name)) continue;
      if (found >= 0)
        error_set(t->err, "%s:%d: columns %d and %d are both named \"%s\"", t->source, t->header->line, found + 1,
                  i + 1, name);
      found = i;
    }
    if (found >= 0) return found;
  }
  return -1;
}

bool table_fail_no_column(const table *t, const char *name) {
  const sheet_row *row = t->header ? t->header : table_first_full_row(t);
  char all[ERROR_CAPACITY / 2] = "";
  for (int i = 0; i < row->count && strlen(all) + 1 < sizeof all; i++)
    append_text(all, sizeof all, "%s\"%s\"", i ? ", " : "", sheet_cell(&t->cells, row, i));
  return FAIL(t->err, "%s: there is no column \"%s\". Line %d has: %s", t->source, name, row->line, all);
}

bool table_number(const table *t, const sheet_row *row, int column, const char *name, double *value) {
  const char *cell = sheet_cell(&t->cells, row, column);
  if (cell_number(cell, t->decimal, value)) return true;
  return FAIL(t->err, "%s:%d: the column \"%s\" holds numbers, but \"%s\" is not one; %s", t->source, row->line, name,
              cell,
              !cell_looks_numeric(cell)     ? "correct it, or list it under `missing`"
              : t->decimal == DECIMAL_COMMA ? "write it with a decimal comma, and no units or thousands separators"
                                            : "write it with a decimal point, and no units or thousands separators");
}

bool table_locate(table *t, const table_schema *schema) {
  if (!schema->has_header) {
    /* Columns that were empty in every row look absent. */
    if (!table_take_rows(t, NULL)) return false;
    if (t->width < schema->width && t->cells.width >= schema->width - 1)
      t->width = min_int(t->cells.width, schema->width);
    return t->width == schema->width || t->width == schema->width - 1 ||
           FAIL(t->err, "%s: it has %d columns; the model was trained on %d without a header, one of them the target",
                t->source, t->width, schema->width);
  }
  const sheet_row *header = NULL;
  for (int i = 0; i < schema->inputs.count && !header; i++) header = table_row_naming(t, schema->inputs.items[i].name);
  return header ? table_take_rows(t, header) : table_fail_no_column(t, schema->inputs.items[0].name);
}

cleat_dataset *dataset_from_table(cleat_context *ctx, const char *source, const char *text, const table_schema *schema,
                                  bool with_targets, const listener *notices) {
  table t;
  cleat_dataset *dataset = table_open(&t, &ctx->error, source, text, notices) && table_locate(&t, schema)
                               ? table_encode(ctx, &t, schema, with_targets)
                               : NULL;
  table_close(&t);
  return dataset;
}
