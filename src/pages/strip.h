/* A line as it is once straightened. There x is the distance along its baseline, and y the distance below it. */
#pragma once

#include "pages/outline.h"

typedef struct {
  polyline baseline; /* on the page. It goes on straight beyond its ends. */
  double *distances; /* along it, to each of its points */
  polyline outline;  /* straightened */
  box extent;        /* of that */
} strip;

/* From a polygon, and a baseline that may be empty. Clear it even after a failure. */
bool strip_create(error_state *err, const polyline *outline, const polyline *baseline, strip *made);
void strip_clear(strip *made);

/* Where a column meets the baseline on the page, and a step of one pixel down it. */
typedef struct {
  point origin, down;
} strip_column;

strip_column strip_column_at(const strip *line, double x);

static inline point point_in_column(strip_column column, double y) {
  return (point){column.origin.x + y * column.down.x, column.origin.y + y * column.down.y};
}
