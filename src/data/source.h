/* Data that a caller gives as a file or in memory. */
#pragma once

#include "base/notice.h"
#include "io/array_file.h"
#include "io/text_file.h"

#include <cleat/data.h>

static inline const char *source_name(const cleat_source *source) {
  return source->name ? source->name : "the data in memory";
}

static inline bool is_array_form(cleat_source_form form) {
  return form == CLEAT_FLOATS || form == CLEAT_INTEGERS || form == CLEAT_BYTES;
}

/* Sources that are read as one, in order. There may be none. */
typedef struct {
  const cleat_source *items;
  int count;
} source_list;

/* Accepts NULL. */
static inline source_list only_source(const cleat_source *source) { return (source_list){source, source != NULL}; }

/* Whether it has all that its form needs. */
bool source_check(error_state *err, const cleat_source *source);

/* For those in memory that stand for files. */
bool check_named_sources(error_state *err, source_list in_memory);

/* The one of those that has the path for its name, or else the file. */
cleat_source source_at(source_list in_memory, const char *path);

/* What messages call several that are read as one. The caller frees it. */
char *name_paths(error_state *err, const char *first, int count);

/* A file, or CLEAT_TEXT. The caller frees the text. */
bool source_read_text(error_state *err, const cleat_source *source, uint64_t limit, text_encoding encoding,
                      const listener *notices, text_file *text);

void report_guessed_encoding(const listener *notices, const char *name);

/* Of checked sources. A single one is not copied, and several are joined in memory along their first axis. */
bool sources_read_array(error_state *err, source_list sources, array_file *file);
