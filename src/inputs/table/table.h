/* A sheet as a table: its header, rows and columns (table.c), its further files (parts.c), and the numbers in its cells
 * (numbers.c). */
#pragma once

#include "base/notice.h"
#include "inputs/table/schema.h"
#include "io/csv.h"

#include <cleat/data.h>

/* A further file, whose rows follow those of the table's first. */
typedef struct {
  cleat_source source;
  int first_row; /* of the sheet */
} table_part;

typedef struct {
  error_state *err;
  const char *source;
  LIST(table_part) parts;
  text_encoding saved_as;
  notice_limit limit;
  const listener *notices; /* within that limit */
  table_conventions conventions;
  sheet cells;
  const sheet_row *header; /* NULL if there is none */
  lookup names;            /* in the header */
  const sheet_row *rows;   /* of data */
  int count, width;
  int text_column; /* the only input of a table of texts, or -1 */
  decimal_mark decimal;
  bool reads_only_plain_numbers; /* for a model of format 1 */
} table;

/* Close it even after a failure. */
bool table_open(table *t, error_state *err, const cleat_source *source, text_encoding encoding,
                bool spaces_may_separate, const listener *notices);
void table_close(table *t);

/* Takes the rows after `header`, or all but titles if it is NULL, and then the rows of any parts. */
bool table_take_rows(table *t, const sheet_row *header);

/* That last step, after which earlier pointers to rows are void. */
bool table_add_parts(table *t);

/* The index points into the sheet, so it is made again when that has grown. */
bool table_index_names(table *t);

/* The file that a row is from. */
const char *row_source(const table *t, const sheet_row *row);

/* Whether a row has as many cells as the table has columns. */
bool table_check_row(const table *t, const sheet_row *row, error_state *problem);
bool table_check_rows(const table *t);

/* Such a row is no example to train or measure on. */
bool row_lacks_text(const table *t, int row);

/* The first row that is no title. */
const sheet_row *table_first_full_row(const table *t);

/* The first row that names a column, or NULL. */
const sheet_row *table_row_naming(const table *t, const char *name);

/* Its position, or -1. Two that match equally are an error. */
int table_find_column(const table *t, const char *name);
bool table_fail_no_column(const table *t, const char *name);

/* The position of a column that is named by its number, from 1 to `width`; otherwise -1. */
int numbered_column(const char *name, int width);

static inline const char *table_cell(const table *t, int row, int column) {
  return sheet_cell(&t->cells, &t->rows[row], column);
}

/* What numbers show of their decimal mark. Start it zeroed. */
typedef struct {
  int proofs[DECIMAL_COMMA + 1];
  const char *doubtful; /* the first that either mark reads, as 1,234 */
  int doubtful_count;
  char marks[3]; /* that occur, of "." and "," */
} decimal_evidence;

void decimal_evidence_add(decimal_evidence *evidence, const table *t, int column);

/* Format 1 asks every cell of the file. */
decimal_evidence decimal_evidence_as_released(const table *t);

/* Whether cells that prove another convention than the model's are enough to change how the doubtful ones are read. A
 * stray one is only a bad cell. */
static inline bool overrules(int proofs, int doubtful) { return proofs >= 2 && 4 * proofs >= doubtful; }

/* The model's `assumed` mark, unless that is unknown or overruled; then the one that most cells prove. Failing that, it
 * goes by the delimiter and says so. */
decimal_mark choose_decimal_mark(const table *t, const decimal_evidence *evidence, decimal_mark assumed);

/* A cell of a column of numbers or dates. One that is neither is a `problem` that names its line and a remedy. */
bool table_value(const table *t, const sheet_row *row, int position, const table_column *column, double *value,
                 error_state *problem);
