/* Dates in a table's cells, as days since 1970. */
#pragma once

#include <stdbool.h>

/* Of dates such as 01/02/2024. */
typedef enum { ANY_ORDER, DAY_FIRST, MONTH_FIRST } date_order;

/* As a model file and a saved model spell them. */
extern const char *const date_order_names[];

/* Each is NaN if the cell is no date in that order. Most spellings give both the same. */
typedef struct {
  double day_first, month_first;
} date_readings;

date_readings cell_date(const char *cell);

/* NaN if there is none, or if ANY_ORDER leaves two. */
double date_in_order(date_readings readings, date_order order);

/* What a column's dates show of their order. Start it zeroed. */
typedef struct {
  int needs_day_first, needs_month_first, depends_on_order; /* counts of cells */
} date_evidence;

/* Returns whether the cell is a date. */
bool date_evidence_add(date_evidence *evidence, const char *cell);

/* The order that the dates prove, or else `assumed`. */
date_order date_evidence_order(date_evidence evidence, date_order assumed);
