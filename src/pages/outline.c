#include "pages/outline.h"

#include "base/file_limits.h"
#include "base/text.h"

box box_around(const point *points, int count) {
  box around = {INFINITY, INFINITY, -INFINITY, -INFINITY};
  for (int i = 0; i < count; i++) {
    const point p = points[i];
    around = (box){fmin(around.left, p.x), fmin(around.top, p.y), fmax(around.right, p.x), fmax(around.bottom, p.y)};
  }
  return around;
}

bool add_point(error_state *err, polyline *points, point added) {
  enum { FARTHEST = 1 << 24 };
  if (!(fabs(added.x) <= FARTHEST && fabs(added.y) <= FARTHEST))
    return FAIL(err, "its point %g,%g is far off any page", added.x, added.y);
  if (points->count > 0 && distance_between(points->items[points->count - 1], added) == 0) return true;
  if (points->count == MOST_POINTS) return FAIL(err, "it has over %d points", MOST_POINTS);
  return APPEND(err, *points, added);
}

bool add_points_of_text(error_state *err, polyline *points, const char *text) {
  static const char separators[] = " \t\r\n,;()[]";
  double pair[2];
  int count = 0;
  while (text && *(text += strspn(text, separators))) {
    char word[64];
    const size_t length = strcspn(text, separators);
    format_text(word, sizeof word, "%.*s", (int)length, text);
    if (length >= sizeof word || !parse_number(word, &pair[count % 2]))
      return FAIL(err, "its points hold \"%s\", which is no number", word);
    if (++count % 2 == 0 && !add_point(err, points, (point){pair[0], pair[1]})) return false;
    text += length;
  }
  return count % 2 == 0 || FAIL(err, "its points have %d numbers, which do not make pairs", count);
}

bool add_corners(error_state *err, polyline *points, box corners) {
  return add_point(err, points, (point){corners.left, corners.top}) &&
         add_point(err, points, (point){corners.right, corners.top}) &&
         add_point(err, points, (point){corners.right, corners.bottom}) &&
         add_point(err, points, (point){corners.left, corners.bottom});
}

bool is_polygon(const polyline *points) {
  const box around = box_around(points->items, points->count);
  return points->count >= 3 && around.right > around.left && around.bottom > around.top;
}

void reverse_polyline(polyline *points) {
  for (int low = 0, high = points->count - 1; low < high; low++, high--) {
    const point kept = points->items[low];
    points->items[low] = points->items[high];
    points->items[high] = kept;
  }
}
