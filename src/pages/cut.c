#include "pages/cut.h"

#include "base/numeric.h"

#include <string.h>

static double within(double value, int size) { return value > 0 ? fmin(value, size) : 0; }

/* Points that stray off the page are brought back to its edge. */
static bool add_in_pixels(error_state *err, const page_scan *scan, const polyline *given, polyline *points) {
  for (int i = 0; i < given->count; i++) {
    const point inside = {within(given->items[i].x * scan->scale.x, scan->image.width),
                          within(given->items[i].y * scan->scale.y, scan->image.height)};
    if (!add_point(err, points, inside)) return false;
  }
  return true;
}

/* `margins` has the distances above and below the baseline, and the band's ends. */
static bool set_to_band(error_state *err, polyline *outline, const polyline *baseline, box margins) {
  const int count = baseline->count;
  outline->count = 0;
  if (!RESERVE(err, *outline, 2 * count + 4)) return false;
  outline->count = 2 * count + 4;
  for (int i = -1; i <= count; i++) {
    point on_it = baseline->items[clamp_int(i, 0, count - 1)];
    if (i < 0) on_it.x = fmin(on_it.x, margins.left);
    if (i == count) on_it.x = fmax(on_it.x, margins.right);
    outline->items[i + 1] = (point){on_it.x, on_it.y - margins.top};
    outline->items[outline->count - 2 - i] = (point){on_it.x, on_it.y + margins.bottom};
  }
  return true;
}

static bool runs_across(const polyline *baseline) {
  if (baseline->count < 2) return false;
  const point start = baseline->items[0];
  const point end = baseline->items[baseline->count - 1];
  return end.x - start.x > fabs(end.y - start.y);
}

/* A box around a sloping line takes in its neighbours, so it gives way to the band that just fits it. */
static bool complete_outline(error_state *err, const page_scan *scan, const page_line *line, const polyline *baseline,
                             polyline *outline) {
  const double ascent = 0.7;
  const double descent = 0.3;
  const box course = box_around(baseline->items, baseline->count);
  if (is_polygon(outline)) {
    const box around = box_around(outline->items, outline->count);
    const box margins = {around.left, course.top - around.top, around.right, around.bottom - course.bottom};
    const bool has_band = line->is_boxed && runs_across(baseline) && margins.top > 0 && margins.bottom >= 0;
    return !has_band || set_to_band(err, outline, baseline, margins);
  }
  if (is_polygon(&line->outline)) return FAIL(err, "it lies outside the page");
  if (!runs_across(baseline) || scan->line_spacing <= 0) return FAIL(err, "it has no outline");
  const box margins = {course.left, ascent * scan->line_spacing, course.right, descent * scan->line_spacing};
  return set_to_band(err, outline, baseline, margins);
}

static double turn_at(point a, point b, point c) { return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x); }

static bool edges_cross(point a, point b, point c, point d) {
  return turn_at(a, b, c) * turn_at(a, b, d) < 0 && turn_at(c, d, a) * turn_at(c, d, b) < 0;
}

/* Four corners may be listed row by row, or column by column. */
static void untwist(polyline *outline) {
  point *corners = outline->items;
  if (outline->count != 4 || !edges_cross(corners[1], corners[2], corners[3], corners[0])) return;
  const point third = corners[2];
  corners[2] = corners[3];
  corners[3] = third;
}

static bool place_line(error_state *err, const page_scan *scan, const page_line *line, strip *place) {
  polyline outline = {0};
  polyline baseline = {0};
  add_in_pixels(err, scan, &line->outline, &outline);
  add_in_pixels(err, scan, &line->baseline, &baseline);
  untwist(&outline);
  /* Without an outline, nothing would show that such a line is upside down. */
  if (!is_polygon(&outline) && !runs_across(&baseline)) reverse_polyline(&baseline);
  if (!err->failed && complete_outline(err, scan, line, &baseline, &outline))
    strip_create(err, &outline, &baseline, place);
  free(outline.items);
  free(baseline.items);
  return !err->failed;
}

static box window_for(box extent, cut_ground ground) {
  const double margin_in_heights = 0.25;
  const double height = round(extent.bottom - extent.top) + (ground == ON_BLACK);
  const double width = round(extent.right - extent.left) + (ground == ON_BLACK);
  const double margin = ground == ON_PAPER ? round(margin_in_heights * height) : 0;
  return (box){extent.left - margin, extent.top, extent.left + width + margin, extent.top + height};
}

/* Each edge flips all that lies below it, so a pixel is inside if an odd number have. */
static void mark_inside(const cut_line *cut, bool *inside) {
  const polyline *outline = &cut->place.outline;
  const int width = cut->image.width;
  for (int i = 0; i < outline->count; i++) {
    const point a = outline->items[i];
    const point b = outline->items[(i + 1) % outline->count];
    const int first = max_int((int)ceil(fmin(a.x, b.x) - cut->window.left - 0.5), 0);
    const int end = min_int((int)ceil(fmax(a.x, b.x) - cut->window.left - 0.5), width);
    for (int x = first; x < end; x++) {
      const double y = point_between(a, b, (cut->window.left + x + 0.5 - a.x) / (b.x - a.x)).y;
      const int row = max_int((int)ceil(y - cut->window.top - 0.5), 0);
      if (row < cut->image.height) inside[row * width + x] ^= true;
    }
  }
  for (int i = width; i < width * cut->image.height; i++) inside[i] ^= inside[i - width];
}

/* For coordinates that count pixels, and so include the last. */
static void widen_by_a_pixel(bool *inside, int width, int height) {
  for (int i = width * height - 1; i >= 0; i--)
    if (i % width > 0) inside[i] |= inside[i - 1];
  for (int i = width * height - 1; i >= width; i--) inside[i] |= inside[i - width];
}

static int sample_at(const grey_image *image, point at) {
  const double x = within(at.x - 0.5, image->width - 1);
  const double y = within(at.y - 0.5, image->height - 1);
  return (int)(image_sample(image, x, y, WHITE) + 0.5);
}

static void copy_inside(const page_scan *scan, const bool *inside, cut_ground ground, cut_line *cut) {
  grey_image *image = &cut->image;
  int64_t counts[WHITE + 1] = {0};
  for (int x = 0; x < image->width; x++) {
    const strip_column column = strip_column_at(&cut->place, cut->window.left + x + 0.5);
    for (int y = 0; y < image->height; y++) {
      if (!inside[y * image->width + x]) continue;
      const int grey = sample_at(&scan->image, point_in_column(column, cut->window.top + y + 0.5));
      image->pixels[y * image->width + x] = (uint8_t)grey;
      counts[grey]++;
    }
  }
  const uint8_t outside = ground == ON_PAPER ? (uint8_t)grey_quantile(counts, 0.5) : BLACK;
  for (int i = 0; i < image->width * image->height; i++)
    if (!inside[i]) image->pixels[i] = outside;
}

bool line_cut(error_state *err, page_scan *scan, const page_line *line, cut_ground ground, cut_line *cut) {
  *cut = (cut_line){0};
  if (line->problem) return FAIL(err, "%s", line->problem);
  if (!place_line(err, scan, line, &cut->place)) return false;
  cut->window = window_for(cut->place.extent, ground);
  const double width = round(cut->window.right - cut->window.left);
  const double height = round(cut->window.bottom - cut->window.top);
  if (width * height > scan->pixels_left)
    return FAIL(err, "with it, the lines would cover the page over %d times", MOST_PAGES_OF_LINES);
  scan->pixels_left -= width * height;
  if (!image_create(err, (int64_t)width, (int64_t)height, &cut->image)) return false;
  bool *inside = NEW(err, bool, width *height);
  if (!inside) return false;
  mark_inside(cut, inside);
  if (ground == ON_BLACK) widen_by_a_pixel(inside, cut->image.width, cut->image.height);
  const bool is_empty = !memchr(inside, true, (size_t)(width * height));
  copy_inside(scan, inside, ground, cut);
  free(inside);
  return !is_empty || FAIL(err, "its outline encloses nothing, or goes round twice");
}

void cut_line_clear(cut_line *cut) {
  free(cut->image.pixels);
  strip_clear(&cut->place);
  *cut = (cut_line){0};
}

static point in_page_units(const page_scan *scan, const strip *place, double x, double y) {
  const point at = point_in_column(strip_column_at(place, x), y);
  return (point){within(at.x, scan->image.width) / scan->scale.x, within(at.y, scan->image.height) / scan->scale.y};
}

void cut_line_locate(const page_scan *scan, const cut_line *cut, double begin, double end, point corners[4]) {
  const box extent = cut->place.extent;
  const double width = cut->window.right - cut->window.left;
  const double left = fmin(fmax(cut->window.left + begin * width, extent.left), extent.right - 1);
  const double right = fmax(fmin(cut->window.left + end * width, extent.right), left + 1);
  corners[0] = in_page_units(scan, &cut->place, left, extent.top);
  corners[1] = in_page_units(scan, &cut->place, right, extent.top);
  corners[2] = in_page_units(scan, &cut->place, right, extent.bottom);
  corners[3] = in_page_units(scan, &cut->place, left, extent.bottom);
}
