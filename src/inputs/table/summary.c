/* The short table, at the start of training, of what each column became. */
#include "inputs/table/fit.h"

#include "base/numeric.h"
#include "base/text.h"
#include "io/unicode.h"

enum { LONGEST_NAME = 32 }; /* in characters */

void summary_row_begin(summary_row *row, const char *name) {
  const int size = utf8_prefix_size(name, LONGEST_NAME);
  *row = (summary_row){0};
  format_text(row->name, SUMMARY_WIDTH, "%.*s%s", size, name, name[size] ? "\u2026" : "");
}

/* The first row is the target's, and stays. */
static void drop_last_plain_row(table_summary *summary) {
  int plain = summary->count - 1;
  while (plain > 0 && summary->rows[plain].is_notable) plain--;
  if (plain == 0) return;
  summary->count--;
  summary->left_out++;
  for (int i = plain; i < summary->count; i++) summary->rows[i] = summary->rows[i + 1];
}

void summary_add(table_summary *summary, const summary_row *row) {
  if (summary->count == SUMMARY_ROWS && row->is_notable) drop_last_plain_row(summary);
  if (summary->count < SUMMARY_ROWS) {
    summary->rows[summary->count++] = *row;
    return;
  }
  summary->left_out++;
  summary->notable_left_out += row->is_notable;
}

void summary_show(const table_summary *summary, const table *t) {
  const listener *notices = t->limit.to;
  const int shown = summary->count;
  int widest = 0;
  for (int i = 0; i < shown; i++) widest = max_int(widest, display_width(summary->rows[i].name));
  inform(notices, "%s: %d rows, whose columns became", t->source, t->count);
  for (int i = 0; i < shown; i++) {
    const char *name = summary->rows[i].name;
    inform(notices, "  %s%*s  %s", name, widest - display_width(name), "", summary->rows[i].became);
  }
  if (summary->notable_left_out)
    inform(notices, "  and %d more, of which %d have missing values, units, dates or many categories",
           summary->left_out, summary->notable_left_out);
  else if (summary->left_out)
    inform(notices, "  and %d more", summary->left_out);
}
