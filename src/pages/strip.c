#include "pages/strip.h"

#include "base/file_limits.h"
#include "base/numeric.h"

static double height_at_angle(const polyline *outline, double angle) {
  double top = INFINITY;
  double bottom = -INFINITY;
  for (int i = 0; i < outline->count; i++) {
    const double y = outline->items[i].y * cos(angle) - outline->items[i].x * sin(angle);
    top = fmin(top, y);
    bottom = fmax(bottom, y);
  }
  return bottom - top;
}

/* The direction in which an outline is thinnest. A short one is left level, since a tall first letter would tilt it. */
static double guess_slope(const polyline *outline) {
  enum { STEPS_A_DEGREE = 10, STEEPEST = 20 * STEPS_A_DEGREE, LEAST_ELONGATION = 4 };
  const double worthwhile = 0.9;
  const box around = box_around(outline->items, outline->count);
  double best = 0;
  double thinnest = worthwhile * (around.bottom - around.top);
  for (int step = -STEEPEST; step <= STEEPEST; step++) {
    const double angle = step * PI / 180 / STEPS_A_DEGREE;
    const double height = height_at_angle(outline, angle);
    if (height >= thinnest) continue;
    best = angle;
    thinnest = height;
  }
  return around.right - around.left >= LEAST_ELONGATION * thinnest ? best : 0;
}

/* The slope of a stub says little of a long line's. */
static bool is_a_stub(const polyline *baseline, const polyline *outline) {
  enum { LEAST_RATIO = 4 };
  const box course = box_around(baseline->items, baseline->count);
  const box around = box_around(outline->items, outline->count);
  const double width = around.right - around.left;
  const double span = hypot(course.right - course.left, course.bottom - course.top);
  return width > LEAST_RATIO * span && width > LEAST_RATIO * (around.bottom - around.top);
}

/* Points that are close together give a direction that is mostly noise, so only the first of them is kept. */
static bool lay_baseline(error_state *err, const polyline *outline, const polyline *given, polyline *laid) {
  enum { SHORTEST_STEP = 4 };
  for (int i = 0; i < given->count; i++) {
    const bool is_near = laid->count && distance_between(laid->items[laid->count - 1], given->items[i]) < SHORTEST_STEP;
    if (!is_near && !APPEND(err, *laid, given->items[i])) return false;
  }
  if (laid->count >= 2 && !is_a_stub(laid, outline)) return true;
  const point start = outline->items[0];
  const double slope = guess_slope(outline);
  laid->count = 0;
  return APPEND(err, *laid, start) && APPEND(err, *laid, (point){start.x + cos(slope), start.y + sin(slope)});
}

/* By the nearest piece of the baseline. */
static point straighten(const strip *line, point on_page) {
  const int pieces = line->baseline.count - 1;
  point found = {0};
  double nearest = INFINITY;
  for (int i = 0; i < pieces; i++) {
    const point start = line->baseline.items[i];
    const point end = line->baseline.items[i + 1];
    const double length = line->distances[i + 1] - line->distances[i];
    const point heading = {(end.x - start.x) / length, (end.y - start.y) / length};
    const point offset = {on_page.x - start.x, on_page.y - start.y};
    const double along = offset.x * heading.x + offset.y * heading.y;
    const double below = offset.y * heading.x - offset.x * heading.y;
    const double beyond = along < 0 ? along : along > length ? along - length : 0;
    const double square = beyond * beyond + below * below;
    if (square >= nearest) continue;
    nearest = square;
    found = (point){line->distances[i] + along, below};
  }
  return found;
}

/* A straight edge bends as the baseline does, so it is taken in short pieces. */
static bool straighten_outline(error_state *err, const polyline *outline, strip *line) {
  enum { LONGEST_PIECE = 16 };
  line->distances[0] = 0;
  for (int i = 1; i < line->baseline.count; i++)
    line->distances[i] =
        line->distances[i - 1] + distance_between(line->baseline.items[i - 1], line->baseline.items[i]);
  const int most_pieces = line->baseline.count > 2 ? divide_up(MOST_POINTS, outline->count) : 1;
  line->outline.count = 0;
  for (int i = 0; i < outline->count; i++) {
    const point start = outline->items[i];
    const point end = outline->items[(i + 1) % outline->count];
    const int pieces = (int)fmin(1 + distance_between(start, end) / LONGEST_PIECE, most_pieces);
    for (int piece = 0; piece < pieces; piece++)
      if (!APPEND(err, line->outline, straighten(line, point_between(start, end, (double)piece / pieces))))
        return false;
  }
  line->extent = box_around(line->outline.items, line->outline.count);
  return true;
}

/* A baseline that runs to the left is that of a line upside down, unless the text would then hang from it. */
static bool is_drawn_backwards(const strip *line) {
  const point start = line->baseline.items[0];
  const point end = line->baseline.items[line->baseline.count - 1];
  return start.x - end.x > fabs(start.y - end.y) && line->extent.bottom > -line->extent.top;
}

bool strip_create(error_state *err, const polyline *outline, const polyline *baseline, strip *made) {
  *made = (strip){0};
  if (!lay_baseline(err, outline, baseline, &made->baseline)) return false;
  made->distances = NEW(err, double, made->baseline.count);
  if (!made->distances || !straighten_outline(err, outline, made)) return false;
  if (!is_drawn_backwards(made)) return true;
  reverse_polyline(&made->baseline);
  return straighten_outline(err, outline, made);
}

void strip_clear(strip *made) {
  free(made->baseline.items);
  free(made->distances);
  free(made->outline.items);
}

static point baseline_at(const strip *line, double x) {
  int low = 0;
  for (int high = line->baseline.count - 1; high - low > 1;) {
    const int middle = (low + high) / 2;
    if (line->distances[middle] <= x)
      low = middle;
    else
      high = middle;
  }
  const double share = (x - line->distances[low]) / (line->distances[low + 1] - line->distances[low]);
  return point_between(line->baseline.items[low], line->baseline.items[low + 1], share);
}

/* A column is square to a chord as long as the line is high, so that letters turn gradually at a bend. */
strip_column strip_column_at(const strip *line, double x) {
  const double reach = fmax(line->extent.bottom - line->extent.top, 1) / 2;
  const point before = baseline_at(line, x - reach);
  const point after = baseline_at(line, x + reach);
  const double length = fmax(distance_between(before, after), 1e-6);
  return (strip_column){baseline_at(line, x), {(before.y - after.y) / length, (after.x - before.x) / length}};
}
