/* What one cell of a table says. */
#pragma once

#include "base/tree.h"

typedef enum { DECIMAL_UNKNOWN, DECIMAL_POINT, DECIMAL_COMMA } decimal_mark;

/* Empty, NA and its like, or one of `extra`, a list that may be NULL. */
bool cell_is_missing(const char *cell, const tree *extra);

/* A plain number. */
bool cell_number(const char *cell, decimal_mark mark, double *value);

enum { UNIT_CAPACITY = 24 };

typedef struct {
  double value;
  char unit[UNIT_CAPACITY];
} quantity;

/* A number that may have thousands separators, and a unit, currency or per cent sign. */
bool cell_quantity(const char *cell, decimal_mark mark, quantity *read);

/* Whether it is meant as a number, even if it cannot be read as one. */
bool cell_looks_numeric(const char *cell);

/* The mark that a plain number proves to be in use. 1,234 and 1.234 prove nothing, since either may separate thousands.
 */
decimal_mark cell_decimal_mark(const char *cell);

/* How much of a cell is the name of a class: all but the decimals of a whole number, as in 7.0. */
int class_name_length(const char *cell, decimal_mark mark);
