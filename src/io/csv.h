/* A delimited text file as rows of cells. What they mean is left to inputs/table. */
#pragma once

#include "base/memory.h"
#include "io/text_file.h"

typedef struct {
  int line;         /* in the file, from 1 */
  int first, count; /* of the sheet's cells */
  int filled;       /* cells that are not empty */
} sheet_row;

/* Cells are trimmed and in NFC, and each run of spaces or control characters in one is a single space. Blank rows are
 * left out, except between the rows of a single column, where they are its empty cells. */
typedef struct {
  LIST(sheet_row) rows;
  LIST(uint32_t) cells; /* where each begins in `text` */
  char *text;
  size_t used;
  char delimiter;
  int width;      /* the commonest count of cells */
  int empty_rows; /* that had cells, all of them empty */
  int first_empty_line;
  int open_line; /* the first that ends within a quotation, or 0 */
  bool quotes_are_text;
  bool guessed_encoding;
} sheet;

/* Finds the delimiter too. Spaces are the last resort. Clear the sheet even after a failure. */
bool sheet_read(error_state *err, const char *path, text_encoding encoding, bool spaces_may_separate, sheet *s);
bool sheet_from_text(error_state *err, const char *utf8, size_t size, bool spaces_may_separate, sheet *s);
void sheet_clear(sheet *s);

/* Adds another sheet's rows from `first` on, each as its cells at `width` positions. */
bool sheet_append(error_state *err, sheet *s, const sheet *other, const sheet_row *first, const int *positions,
                  int width);

/* "" beyond the row's end. */
static inline const char *sheet_cell(const sheet *s, const sheet_row *row, int column) {
  return column < row->count ? s->text + s->cells.items[row->first + column] : "";
}
