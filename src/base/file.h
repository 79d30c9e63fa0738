/* Whole files: reading them, and replacing them so that a crash or a full disk keeps the old contents. */
#pragma once

#include "base/error.h"
#include "base/file_limits.h"

#include <stdint.h>
#include <stdio.h>

typedef struct {
  uint8_t *data;
  size_t size;
  bool mapped;
} bytes;

/* A file larger than `limit` is refused unread. The data is followed by a NUL that its size does not count. */
bool file_read(error_state *err, const char *path, uint64_t limit, bytes *contents);

/* For files of any size: the system reads each page when it is first used. There is no NUL, and no writing. */
bool file_map(error_state *err, const char *path, bytes *contents);

void bytes_release(bytes *contents);

/* The most that reading or unpacking one file may allocate. */
uint64_t host_memory(void);

bool file_exists(const char *path);
bool is_folder(const char *path);
bool is_plain_file(const char *path);

/* Makes a folder and any that it lies in. */
bool make_folders(error_state *err, const char *path);

typedef struct {
  FILE *stream;
  const char *path;
  char *real_path;      /* behind any symbolic links; NULL for a new file */
  char *temporary_path; /* NULL for a pipe or a device, which is written in place */
} file_writer;

bool file_begin(error_state *err, file_writer *writer, const char *path);

/* Puts the file in place if every write succeeded and `err` is clear. Otherwise removes what was written. */
bool file_commit(error_state *err, file_writer *writer);

/* Both at once. */
bool file_write(error_state *err, const char *path, const void *data, size_t size);
