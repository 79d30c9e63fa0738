/* Text-line images as a data set. A pixel is 1 for black ink and 0 for white paper. */
#pragma once

#include "base/notice.h"
#include "inputs/input.h"
#include "io/image.h"
#include "io/text_file.h"

enum { DEFAULT_LINE_HEIGHT = 32, TALLEST_LINE = 1024 };

/* An empty set with room for `capacity` lines. */
cleat_dataset *lines_create(cleat_context *ctx, const char *source, int height, int capacity);

/* Adds a line without its text. What is wrong with the file goes to `problem`, not to the context. */
bool lines_add_image(cleat_dataset *lines, const char *path, error_state *problem);
bool lines_add_scan(cleat_dataset *lines, const char *name, const grey_image *scan, error_state *problem);

/* The fraction of a line's pixels that are nearer black than white. */
double dark_fraction(const cleat_dataset *lines, int line);

bool lines_are_mostly_dark(const cleat_dataset *lines);

/* Tells of lines whose ground is not that of the model's training, and of images that look like pages. */
void report_unusual_lines(const cleat_dataset *lines, bool expects_dark, const listener *notices);

/* Every image under a folder, with its transcription. Bad pairs are named and skipped. */
cleat_dataset *lines_from_folder(cleat_context *ctx, const char *folder, int height, text_encoding saved_as,
                                 const listener *notices);

/* Lines without their texts, from images, folders of them and memory. A batch may span several sources. */
void lines_stream(cleat_context *ctx, int height, bool expects_dark, const cleat_source *sources, int count,
                  const example_stream *to);
