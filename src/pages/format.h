/* What ALTO and PAGE each provide. */
#pragma once

#include "base/text.h"
#include "pages/page.h"

struct page_format {
  const char *root, *identifier; /* the names of the root element, and of the attribute that names a line */
  const char *reference;         /* the attribute by which another element may point at a word */

  /* Sets the page's size and image, and returns the element that holds its lines. */
  xmlNode *(*read_head)(error_state *err, xmlNode *root, page *read);
  /* What is wrong with the line itself goes to `problem`. */
  void (*read_line)(error_state *err, page_line *line, error_state *problem);
  /* There is a reading for each line. */
  void (*write_lines)(error_state *err, const page *read, const line_reading *readings);
};

extern const page_format alto_format, pagexml_format;

/* Adds its words, with a space between each two. */
void text_add_reading(error_state *err, growing_text *text, const line_reading *reading);

/* Whether it has page_write's mark, and still the text that was written with it. */
bool has_current_mark(const page *read);
