/* A prediction as words with places along their line. */
#pragma once

#include "pages/cut.h"

#include <cleat/model.h>

/* A line as the model saw it. */
typedef struct {
  const page_scan *scan;
  const cut_line *cut;
  double padding; /* at each end, as a share of its width */
} placed_line;

/* Clear the reading even after a failure. */
bool read_words(error_state *err, const cleat_prediction *prediction, placed_line line, line_reading *reading);
