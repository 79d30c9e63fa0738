/* Finding the image that a page describes, in the layouts that corpora are published in. */
#pragma once

#include "base/folder.h"
#include "base/notice.h"
#include "pages/page.h"

/* The images around one folder of pages. It is listed only if a name does not lead straight to its file, and then
 * serves that folder's other pages. Start it zeroed, but for `notices`. */
typedef struct {
  const listener *notices; /* which hear, once, that images are taken from a folder beside the pages' */
  bool has_told;
  char *folder;
  LIST(struct nearby_image) images; /* by their stems */
} image_finder;

/* The caller frees the path. */
char *find_image(error_state *err, image_finder *finder, const page *described);

void image_finder_clear(image_finder *finder);
