/* Pages of ground truth: described first, so that their lines can be counted, and then cut up. */
#pragma once

#include "inputs/lines/lines.h"
#include "pages/cut.h"

typedef struct {
  page described; /* without its document */
  char *image;
  bool is_twin;
} truth_page;

typedef struct {
  LIST(truth_page) pages;
  int lines, skipped; /* the second counts a page that could not be described as one */
} truth_pages;

/* Of the pages among `files`. Bad ones are named and skipped. Clear them even after a failure. */
bool truth_pages_read(error_state *err, const path_list *files, const listener *notices, truth_pages *read);
void truth_pages_clear(truth_pages *read);

/* Adds their transcribed lines, and gives each its page as its group. */
void lines_add_pages(cleat_dataset *lines, const truth_pages *read, const line_settings *settings,
                     const listener *notices);

/* A line of a page at the model's height. Clear `cut` and free the pixels even after a failure. */
bool cut_and_scale(error_state *err, page_scan *scan, const page_line *line, const line_settings *settings,
                   cut_line *cut, grey_image *scaled);
