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

/* The usual step down from one baseline to the next. */
static double find_line_spacing(const page *described) {
  enum { MOST_STEPS = 256 };
  double steps[MOST_STEPS];
  int count = 0;
  for (int i = 1; i < described->lines.count && count < MOST_STEPS; i++) {
    const polyline *above = &described->lines.items[i - 1].baseline;
    const polyline *below = &described->lines.items[i].baseline;
    if (above->count && below->count) steps[count++] = fabs(middle_height(below) - middle_height(above));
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
