/* Predicting all the lines of one page. */
#pragma once

#include "inputs/lines/lines.h"
#include "pages/find_image.h"

typedef struct {
  cleat_context *ctx;
  const line_settings *settings;
  const example_stream *to;
  bool expects_dark;
  image_finder finder; /* which its owner clears */
} page_stream;

/* Writes the page again as `result`, unless that is NULL. Returns whether to go on. */
bool stream_page(page_stream *stream, const char *path, int position, const char *result);
