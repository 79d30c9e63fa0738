/* What one cell of a table says. */
#pragma once

#include "base/tree.h"

typedef enum { DECIMAL_UNKNOWN, DECIMAL_POINT, DECIMAL_COMMA } decimal_mark;

/* Empty, NA and its like, or one of `extra`, a list that may be NULL. */
bool cell_is_missing(const char *cell, const tree *extra);

bool cell_number(const char *cell, decimal_mark mark, double *value);

/* Whether it is meant as a number, even if with separators, a currency sign or a per cent sign. */
bool cell_looks_numeric(const char *cell);

/* The mark that a cell proves to be in use. 1,234 and 1.234 prove nothing, since either may be a thousands separator.
 */
decimal_mark cell_decimal_mark(const char *cell);

/* Whether two names differ only in letter case, Unicode form, spaces, underscores, hyphens and full stops. */
bool names_match(const char *a, const char *b);
