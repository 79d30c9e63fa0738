/* Points and lines on a page. x runs to the right and y down, and pixel (0, 0) covers the square from 0 to 1. */
#pragma once

#include "base/memory.h"

#include <math.h>

typedef struct {
  double x, y;
} point;

/* An open line, or a polygon. Its owner frees the items. */
typedef LIST(point) polyline;

typedef struct {
  double left, top, right, bottom;
} box;

static inline point point_between(point a, point b, double share) {
  return (point){a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)};
}

static inline double distance_between(point a, point b) { return hypot(b.x - a.x, b.y - a.y); }

box box_around(const point *points, int count);

/* Each appends to `points`. A text's numbers are taken in order, whatever stands between them, and it may be NULL. */
bool add_point(error_state *err, polyline *points, point added);
bool add_points_of_text(error_state *err, polyline *points, const char *text);
bool add_corners(error_state *err, polyline *points, box corners);

/* Whether it has enough to it to enclose anything. */
bool is_polygon(const polyline *points);

void reverse_polyline(polyline *points);
