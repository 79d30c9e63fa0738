/* How lines and their texts are read. A model keeps those that it must go on reading by. */
#pragma once

#include "inputs/input.h"
#include "io/unicode.h"

enum { DEFAULT_LINE_HEIGHT = 32, DEFAULT_PAGE_LINE_HEIGHT = 48, TALLEST_LINE = 1024 };

typedef struct {
  size_t size;
  int height;
  enum { SCALED_BY_AREA, SCALED_AS_KRAKEN, SCALED_AS_KRAKEN_BOXES } scaling;
  bool contrast;
  normal_form normalization;
  enum { WHITESPACE_KEPT, WHITESPACE_COLLAPSED, WHITESPACE_REMOVED } whitespace;
  const tree *replace; /* a mapping, or NULL */

  /* The rest concern one set of files. */
  enum { ALPHABET_NEW, ALPHABET_KEPT } alphabet;
  const augmentation *augmentation;
  text_encoding saved_as;
  bool prefers_pages; /* in a folder that has both them and lines */
  bool only_png;
} line_settings;

/* An entry's `lines` or `pages`. */
const tree *line_paths_of(const tree *entry);

/* The defaults for a model file's training entry. */
line_settings settings_for(const tree *entry);

/* Those of a model, whose description must outlive them. */
bool settings_of_model(error_state *err, const encoding *input, line_settings *settings);

/* Changes those that an entry gives. */
bool settings_read(error_state *err, const tree *entry, line_settings *settings);

/* Copies the keys that a model keeps from one mapping, which may be NULL, to another. */
void copy_kept_settings(error_state *err, const tree *from, tree *to);
