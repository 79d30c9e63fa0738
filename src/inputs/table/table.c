#include "inputs/table/table.h"

#include "base/numeric.h"
#include "base/text.h"
#include "data/source.h"

enum { MOST_TITLE_ROWS = 100 };

bool table_open(table *t, error_state *err, const cleat_source *source, text_encoding encoding,
                bool spaces_may_separate, const listener *notices) {
  const char *name = source_name(source);
  *t = (table){.err = err,
               .source = name,
               .saved_as = encoding,
               .notices = &t->limit.heard,
               .names.fold = fold_name,
               .text_column = -1,
               .decimal = DECIMAL_POINT};
  notice_limit_begin(&t->limit, notices);
  if (source->form == CLEAT_FILE) {
    if (!sheet_read(err, name, encoding, spaces_may_separate, &t->cells)) return false;
  } else if (source->form != CLEAT_TABLE_TEXT) {
    return FAIL(err, "%s: it must be a table, with names for its columns", name);
  } else if (strlen(source->data) > LARGEST_TABLE) {
    return FAIL(err, "%s: as text it is over the limit of 1 GiB", name);
  } else if (!sheet_from_text(err, source->data, strlen(source->data), spaces_may_separate, &t->cells)) {
    return FAIL_WITHIN(err, "%s", name);
  }
  if (t->cells.guessed_encoding) report_guessed_encoding(t->notices, name);
  if (t->cells.quotes_are_text)
    notify(t->notices, "%s:%d: this row leaves a quotation open, so all quotation marks are read as text", name,
           t->cells.open_line);
  if (t->cells.empty_rows)
    notify(t->notices, "%s: left out %d rows in which every cell is empty, the first on line %d; write NA to keep one",
           name, t->cells.empty_rows, t->cells.first_empty_line);
  return true;
}

void table_close(table *t) {
  notice_limit_end(&t->limit, t->source);
  free(t->parts.items);
  lookup_clear(&t->names);
  sheet_clear(&t->cells);
}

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
      if (!names_match(t->err, sheet_cell(&t->cells, row, i), name)) continue;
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

bool table_index_names(table *t) {
  lookup_clear(&t->names);
  t->names = (lookup){.fold = fold_name};
  for (int i = 0; t->header && i < t->width; i++)
    if (!lookup_add(t->err, &t->names, sheet_cell(&t->cells, t->header, i))) return false;
  lookup_sort(&t->names);
  return true;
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
  if (!table_index_names(t)) return false;
  if (t->count == 0) return FAIL(t->err, "%s: it has a header but no rows", t->source);
  return t->parts.count == 0 || table_add_parts(t);
}

bool table_check_row(const table *t, const sheet_row *row, error_state *problem) {
  const bool is_blank_line = t->cells.width == 1 && row->count == 0;
  if (is_blank_line || (row->count >= t->width && used_width(t, row) <= t->width)) return true;
  const char *advice = row->count > t->width ? "; a cell that holds the delimiter needs quotes" : "";
  if (t->header && row->count == t->width + 1 && t->cells.width == row->count)
    advice =
        "; if the rows begin with names, as R writes them, give that column a name too, and list it under `ignore`";
  return FAIL(problem, "%s:%d: the row has %d cells, and the %s has %d%s", t->source, row->line, row->count,
              t->header ? "header" : "table", t->width, advice);
}

bool table_check_rows(const table *t) {
  for (int i = 0; i < t->count; i++)
    if (!table_check_row(t, &t->rows[i], t->err)) return false;
  return true;
}

bool row_lacks_text(const table *t, int row) { return t->text_column >= 0 && !*table_cell(t, row, t->text_column); }

int numbered_column(const char *name, int width) {
  double number;
  const bool is_position = parse_number(name, &number) && number >= 1 && number <= width && number == (int)number;
  return is_position ? (int)number - 1 : -1;
}

int table_find_column(const table *t, const char *name) {
  if (!t->header) return numbered_column(name, t->width);
  const lookup_match match = lookup_find(t->err, &t->names, name);
  if (match.rival >= 0)
    error_set(t->err, "%s:%d: columns %d and %d are both named \"%s\"", t->source, t->header->line, match.position + 1,
              match.rival + 1, name);
  return match.position;
}

bool table_fail_no_column(const table *t, const char *name) {
  const sheet_row *row = t->header ? t->header : table_first_full_row(t);
  char all[ERROR_CAPACITY / 2] = "";
  for (int i = 0; i < row->count && strlen(all) + 1 < sizeof all; i++)
    append_text(all, sizeof all, "%s\"%s\"", i ? ", " : "", sheet_cell(&t->cells, row, i));
  return FAIL(t->err, "%s: there is no column \"%s\". Line %d has: %s", t->source, name, row->line, all);
}
