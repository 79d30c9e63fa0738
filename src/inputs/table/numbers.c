/* The numbers and dates in a table's cells. */
#include "inputs/table/table.h"

#include "base/text.h"

#include <math.h>

static void add_cell(decimal_evidence *evidence, const char *cell) {
  if (!strpbrk(cell, ".,")) return;
  quantity by_point;
  quantity by_comma;
  const bool point_reads = cell_quantity(cell, DECIMAL_POINT, &by_point);
  const bool comma_reads = cell_quantity(cell, DECIMAL_COMMA, &by_comma);
  if (!point_reads && !comma_reads) return;
  if (point_reads != comma_reads)
    evidence->proofs[point_reads ? DECIMAL_POINT : DECIMAL_COMMA]++;
  else if (by_point.value != by_comma.value && evidence->doubtful_count++ == 0)
    evidence->doubtful = cell;
  for (const char *mark = ".,"; *mark; mark++)
    if (strchr(cell, *mark) && !strchr(evidence->marks, *mark)) evidence->marks[strlen(evidence->marks)] = *mark;
}

void decimal_evidence_add(decimal_evidence *evidence, const table *t, int column) {
  for (int row = 0; row < t->count; row++) add_cell(evidence, table_cell(t, row, column));
}

decimal_evidence decimal_evidence_as_released(const table *t) {
  decimal_evidence evidence = {0};
  for (int i = 0; i < t->cells.cells.count; i++) {
    const char *cell = t->cells.text + t->cells.cells.items[i];
    const decimal_mark mark = cell_decimal_mark(cell);
    evidence.proofs[mark]++;
    if (mark == DECIMAL_UNKNOWN && !evidence.doubtful && strpbrk(cell, ".,") && cell_looks_numeric(cell))
      evidence.doubtful = cell;
  }
  return evidence;
}

decimal_mark choose_decimal_mark(const table *t, const decimal_evidence *evidence, decimal_mark assumed) {
  const int points = evidence->proofs[DECIMAL_POINT];
  const int commas = evidence->proofs[DECIMAL_COMMA];
  const decimal_mark proven = commas > points ? DECIMAL_COMMA : DECIMAL_POINT;
  if (!evidence->doubtful) return proven;
  if (assumed != DECIMAL_UNKNOWN) {
    if (proven == assumed || !overrules(evidence->proofs[proven], evidence->doubtful_count)) return assumed;
    notify(t->notices, "%s: unlike the training table it has decimal %s, and \"%s\" is read that way", t->source,
           proven == DECIMAL_COMMA ? "commas" : "points", evidence->doubtful);
  }
  if (points + commas > 0) return proven;
  const bool has_comma = strchr(evidence->doubtful, ',');
  const char delimiter = t->cells.delimiter;
  if (has_comma && delimiter != ';') {
    notify(t->notices, "%s: the comma in \"%s\" is taken to separate thousands; `decimal: comma` or `point` settles it",
           t->source, evidence->doubtful);
    return DECIMAL_POINT;
  }
  if (delimiter != ',' && delimiter != ' ')
    notify(t->notices,
           "%s: the mark in \"%s\" is read as a decimal one; if it separates thousands, remove it or set "
           "`decimal`",
           t->source, evidence->doubtful);
  return has_comma ? DECIMAL_COMMA : DECIMAL_POINT;
}

static const char *date_advice(const char *cell) {
  return date_evidence_add(&(date_evidence){0}, cell) ? "the order of its day and month is unclear, or is not that of "
                                                        "the others; write it as 2024-12-31, or set `dates`"
                                                      : "write it as 2024-12-31, or list it under `missing`";
}

static const char *number_advice(const table *t, const char *cell) {
  const decimal_mark other_mark = t->decimal == DECIMAL_COMMA ? DECIMAL_POINT : DECIMAL_COMMA;
  quantity read;
  if (cell_quantity(cell, t->decimal, &read))
    return t->reads_only_plain_numbers ? "write it with no unit or thousands separator"
                                       : "give the whole column one unit";
  if (cell_quantity(cell, other_mark, &read))
    return t->decimal == DECIMAL_COMMA ? "write it with a decimal comma" : "write it with a decimal point";
  if (date_evidence_add(&(date_evidence){0}, cell)) return "it is a date, but other cells of the column are not";
  return "correct it or list it under `missing`, or list the column under `categorical` or `ignore`";
}

bool table_value(const table *t, const sheet_row *row, int position, const table_column *column, double *value,
                 error_state *problem) {
  const char *cell = sheet_cell(&t->cells, row, position);
  if (column->holds_dates) {
    *value = date_in_order(cell_date(cell), column->dates);
    return !isnan(*value) || FAIL(problem, "%s:%d: the column \"%s\" holds dates, but \"%s\" is not one; %s",
                                  row_source(t, row), row->line, column->name, cell, date_advice(cell));
  }
  quantity read;
  const bool may_read = !t->reads_only_plain_numbers || cell_number(cell, t->decimal, value);
  if (may_read && cell_quantity(cell, t->decimal, &read) && (!*read.unit || same_text(read.unit, column->unit))) {
    *value = read.value;
    return true;
  }
  return FAIL(problem, "%s:%d: the column \"%s\" holds numbers%s%s, but \"%s\" is not one; %s", row_source(t, row),
              row->line, column->name, *column->unit ? " in " : "", column->unit, cell, number_advice(t, cell));
}
