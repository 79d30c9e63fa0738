/* Data that a caller gives as a file or in memory. */
#pragma once

#include "io/array_file.h"

#include <cleat/data.h>

static inline const char *source_name(const cleat_source *source) {
  return source->name ? source->name : "the data in memory";
}

static inline bool is_array_form(cleat_source_form form) {
  return form == CLEAT_FLOATS || form == CLEAT_INTEGERS || form == CLEAT_BYTES;
}

/* Whether it has all that its form needs. */
bool source_check(error_state *err, const cleat_source *source);

/* Of a checked source. Memory is not copied. */
bool source_read_array(error_state *err, const cleat_source *source, array_file *file);
