/* Files that hold one array: npy and IDX, gzipped or not. They are told apart by content, never by name. */
#pragma once

#include "io/array.h"

typedef struct {
  array array;
  bytes contents; /* which the caller frees */
} array_file;

bool array_file_read(error_state *err, const char *path, array_file *file);

/* The formats' own readers. They may replace `file->contents`. */
bool is_npy(bytes contents);
bool npy_parse(error_state *err, array_file *file);
bool is_idx(bytes contents);
bool idx_parse(error_state *err, array_file *file);

bool npy_write(error_state *err, const char *path, shape s, const float *values);
