/* Cutting lines out of a page's image. */
#pragma once

#include "io/image.h"
#include "pages/page.h"
#include "pages/strip.h"

typedef struct {
  grey_image image;
  point scale;         /* pixels to each of the page's units */
  double line_spacing; /* in pixels; 0 if it is unknown */
  double pixels_left;  /* that its lines may have in all */
} page_scan;

/* The caller frees the pixels. */
bool page_scan_read(error_state *err, const page *described, const char *image_path, page_scan *scan);

typedef enum {
  ON_PAPER, /* beyond its outline is its own paper's grey, and so is a margin at each end */
  ON_BLACK, /* with no margin, and with the pixels that its outline touches */
} cut_ground;

typedef struct {
  grey_image image;
  strip place;
  box window; /* the part of the strip that the image shows */
} cut_line;

/* Clear it even after a failure. An error does not name the line. */
bool line_cut(error_state *err, page_scan *scan, const page_line *line, cut_ground ground, cut_line *cut);
void cut_line_clear(cut_line *cut);

/* The corners of a part of a line, in the page's units. Its ends are shares of the image's width. */
void cut_line_locate(const page_scan *scan, const cut_line *cut, double begin, double end, point corners[4]);
