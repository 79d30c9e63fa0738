/* A table that lies in several files, each with the same columns in any order. */
#include "inputs/table/table.h"

#include "base/text.h"

const char *row_source(const table *t, const sheet_row *row) {
  for (int i = t->parts.count - 1; i >= 0; i--)
    if (row - t->cells.rows.items >= t->parts.items[i].first_row) return t->parts.items[i].source.name;
  return t->source;
}

static const char *column_name(const table *t, int column) { return sheet_cell(&t->cells, t->header, column); }

static bool take_rows_like(table *part, const table *whole) {
  if (!whole->header) return table_take_rows(part, NULL);
  const char *name = column_name(whole, whole->width - 1); /* the last is never blank */
  const sheet_row *header = table_row_naming(part, name);
  return header ? table_take_rows(part, header) : table_fail_no_column(part, name);
}

/* Where each of the whole's columns is in the part. */
static bool match_columns(const table *whole, const table *part, int *positions) {
  if (part->cells.delimiter != whole->cells.delimiter)
    return FAIL(whole->err, "%s: its delimiter is not that of %s, so its decimal mark may differ too; save them alike",
                part->source, whole->source);
  if (part->width != whole->width)
    return FAIL(whole->err, "%s has %d columns, and %s has %d", part->source, part->width, whole->source, whole->width);
  for (int i = 0; i < whole->width; i++) {
    const bool is_in_place = !whole->header || same_text(column_name(whole, i), column_name(part, i));
    positions[i] = is_in_place ? i : table_find_column(part, column_name(whole, i));
    if (positions[i] < 0) return table_fail_no_column(part, column_name(whole, i));
  }
  return !whole->err->failed;
}

static bool add_rows(table *whole, const table *part) {
  const int rows_above = (int)(whole->rows - whole->cells.rows.items);
  int *positions = NEW(whole->err, int, whole->width);
  if (positions && match_columns(whole, part, positions) &&
      !sheet_append(whole->err, &whole->cells, &part->cells, part->rows, positions, whole->width))
    error_prefix(whole->err, "%s", part->source);
  free(positions);
  whole->rows = whole->cells.rows.items + rows_above;
  whole->count = whole->cells.rows.count - rows_above;
  if (whole->header) whole->header = whole->rows - 1;
  return !whole->err->failed;
}

bool table_add_parts(table *t) {
  if (!table_check_rows(t)) return false;
  for (int i = 0; i < t->parts.count && !t->err->failed; i++) {
    t->parts.items[i].first_row = t->cells.rows.count;
    table part;
    if (table_open(&part, t->err, &t->parts.items[i].source, t->saved_as, true, t->notices) &&
        take_rows_like(&part, t) && table_check_rows(&part))
      add_rows(t, &part);
    table_close(&part);
  }
  return !t->err->failed && table_index_names(t);
}
