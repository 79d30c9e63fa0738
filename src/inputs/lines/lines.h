/* Text-line images as a data set. A pixel is 1 for black ink and 0 for white paper. */
#pragma once

#include "base/notice.h"
#include "inputs/lines/settings.h"
#include "io/image.h"

/* An empty set with room for `capacity` lines. */
cleat_dataset *lines_create(cleat_context *ctx, const char *source, int height, int capacity);

/* Each adds a line without its text. What is wrong with the image goes to `problem`, not to the context. */
bool lines_add_image(cleat_dataset *lines, const char *path, const line_settings *settings, error_state *problem);
bool lines_add_scan(cleat_dataset *lines, const char *name, const grey_image *scan, const line_settings *settings,
                    error_state *problem);
bool lines_add_scaled(cleat_dataset *lines, const char *name, const grey_image *image);

/* Gives the last line its text, in the order of the page. */
void lines_add_text(cleat_dataset *lines, const code_points *text, const listener *notices);

/* The fraction of a line's pixels that are nearer black than white. */
double dark_fraction(const cleat_dataset *lines, int line);

bool lines_are_mostly_dark(const cleat_dataset *lines);

/* Tells of lines whose ground is not that of the model's training, and of images that look like pages. */
void report_unusual_lines(const cleat_dataset *lines, const line_settings *settings, bool expects_dark,
                          const listener *notices);

static inline bool is_page_file(const char *path) { return has_extension(path, ".xml"); }

/* Appends a file, or else a folder's pages or its line images. Having none is an error. */
bool list_line_files(error_state *err, const char *path, const line_settings *settings, const listener *notices,
                     path_list *files);

/* Adds each image with the transcription beside it. Bad pairs are named and skipped. */
void lines_add_pairs(cleat_dataset *lines, const path_list *files, const line_settings *settings,
                     const listener *notices);

/* Every transcribed line of some files and folders. */
cleat_dataset *lines_gather(cleat_context *ctx, const path_list *paths, const line_settings *settings,
                            const listener *notices);

/* The same for a model file's entry, whose keys change `settings`. */
cleat_dataset *lines_read_entry(cleat_context *ctx, const tree *entry, line_settings *settings,
                                const listener *notices);

/* Lines without their texts, from images, pages, folders of them and memory. A batch may span several sources. */
void lines_stream(cleat_context *ctx, const encoding *input, const cleat_source *sources, int count,
                  const example_stream *to);
