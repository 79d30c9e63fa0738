/* Matching a page's image to its description. */
#include "pages/cut.h"

#include "base/numeric.h"

static bool has_size(const page *described) { return described->width > 0 && described->height > 0; }

static bool has_proportions(const page *described, double width, double height) {
  const double tolerance = 0.02;
  return fabs(log(described->width / described->height * height / width)) <= tolerance;
}

/* Some programs ignore EXIF, and then the page's size shows that they described the image as it is stored. */
static bool describes_it_as_stored(const page *described, const image_file *file) {
  const grey_image *stored = &file->image;
  return file->orientation >= SWAPS_SIDES && has_size(described) &&
         has_proportions(described, stored->width, stored->height) &&
         !has_proportions(described, stored->height, stored->width);
}

static bool find_scale(error_state *err, const page *described, const char *image_path, page_scan *scan) {
  const grey_image *image = &scan->image;
  scan->scale = (point){1, 1};
  if (!has_size(described)) return !described->needs_size || FAIL(err, "it has no size, and its units are not pixels");
  scan->scale = (point){image->width / described->width, image->height / described->height};
  return has_proportions(described, image->width, image->height) ||
         FAIL(err, "it is %g by %g, but its image %s is %d by %d", described->width, described->height, image_path,
              image->width, image->height);
}

static double middle_height(const polyline *baseline) {
  return (baseline->items[0].y + baseline->items[baseline->count - 1].y) / 2;
}

/* To the nearest baseline under it, which need not be the next in the file. */
static double step_down_from(const page *described, const polyline *baseline) {
  const box own = box_around(baseline->items, baseline->count);
  double nearest = INFINITY;
  for (int i = 0; i < described->lines.count; i++) {
    const polyline *other = &described->lines.items[i].baseline;
    if (other->count == 0) continue;
    const double start = other->items[0].x;
    const double end = other->items[other->count - 1].x;
    const double step = middle_height(other) - middle_height(baseline);
    if (step > 0 && fmin(start, end) < own.right && fmax(start, end) > own.left) nearest = fmin(nearest, step);
  }
  return nearest;
}

static double find_line_spacing(const page *described) {
  enum { MOST_LINES_TRIED = 256 };
  double steps[MOST_LINES_TRIED];
  int count = 0;
  for (int i = 0; i < min_int(described->lines.count, MOST_LINES_TRIED); i++) {
    const polyline *baseline = &described->lines.items[i].baseline;
    const double step = baseline->count ? step_down_from(described, baseline) : INFINITY;
    if (isfinite(step)) steps[count++] = step;
  }
  return count ? median(steps, count) : 0;
}

bool page_scan_read(error_state *err, const page *described, const char *image_path, page_scan *scan) {
  image_file file;
  if (image_file_read(err, image_path, &file) && !describes_it_as_stored(described, &file))
    image_turn_upright(err, &file.image, file.orientation);
  *scan = (page_scan){.image = file.image};
  if (err->failed || !find_scale(err, described, image_path, scan)) return FAIL_WITHIN(err, "%s", described->path);
  scan->line_spacing = find_line_spacing(described) * scan->scale.y;
  scan->pixels_left = (double)MOST_PAGES_OF_LINES * scan->image.width * scan->image.height;
  return true;
}
