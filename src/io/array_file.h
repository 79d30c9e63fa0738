/* One array from a file: npy or IDX, gzipped or not, or a member of an npz or safetensors file. Formats are told apart
 * by content, never by name. */
#pragma once

#include "io/array.h"

typedef struct {
  array array;
  bytes contents; /* which the caller releases */
} array_file;

/* `path` is FILE or FILE:name. A file that is not compressed is mapped. */
bool array_file_read(error_state *err, const char *path, array_file *file);

bool npy_write(error_state *err, const char *path, shape s, const float *values);

/* What follows is for the formats' own readers. */

/* These set the array's type and shape from a file's first bytes, and say where its data begins. */
bool is_npy(bytes start);
bool npy_parse_header(error_state *err, bytes start, array *a, size_t *data_at);
bool is_idx(bytes start);
bool idx_parse_header(error_state *err, bytes start, array *a, size_t *data_at);
bool array_parse_header(error_state *err, bytes start, array *a, size_t *data_at);

/* Compressed data. `read` gives fewer bytes than it is asked for only at the end, or after an error. */
typedef struct packed_stream {
  size_t (*read)(error_state *err, struct packed_stream *stream, uint8_t *to, size_t size);
  uint64_t most; /* that it can unpack to */
} packed_stream;

/* Allocates what the header calls for, once that is known to be possible. */
bool array_unpack(error_state *err, packed_stream *stream, array_file *file);

bool is_gzip(bytes start);
bool gzip_read_array(error_state *err, bytes packed, array_file *file);
bool is_zip(bytes start);
bool npz_read_array(error_state *err, bytes packed, const char *name, array_file *file);

/* The position of `name` in a word list, or of its only word if `name` is NULL; -1 after an error. */
int choose_member(error_state *err, const char *const *names, const char *name);
