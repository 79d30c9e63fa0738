/* Images and pages for tests. */
#pragma once

#include "io/image.h"
#include "support/files.h"

void write_png(const char *path, const grey_image *image);

/* The caller frees the pixels. */
grey_image read_upright(const char *path);

typedef struct {
  const char *lines; /* a folder of NNNN.png and NNNN.gt.txt */
  int first, count;
  double degrees; /* clockwise */
} page_layout;

/* Sets the lines one under another, and writes STEM.png with STEM.xml as ALTO and STEM.page.xml as PAGE. */
void write_page(const char *stem, page_layout layout);
