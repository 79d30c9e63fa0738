/* A small recogniser and lines for it. */
#pragma once

#include "support/files.h"

/* For a suite's `.init`: a scratch folder with ocr.yaml, which trains on the folder `lines`. */
void enter_ocr_folder(void);

/* Renders lines of 2 to 7 of the given characters, each of `size` bytes, and writes them all to the file `text`. */
void render_lines(const char *folder, const char *characters, int size, int lines);
