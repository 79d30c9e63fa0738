/* Text as people's editors and spreadsheets save it. */
#pragma once

#include "base/file.h"

typedef struct {
  char *utf8; /* without a byte-order mark or NULs, and with every line end as \n. The caller frees it. */
  size_t size;
  bool guessed; /* it was not Unicode, and was taken for Windows-1252 */
} text_file;

/* Names that iconv knows. Either may be NULL. */
typedef struct {
  const char *given;    /* the file's own */
  const char *fallback; /* for a file that is not Unicode, in place of Windows-1252 */
} text_encoding;

bool check_encoding(error_state *err, const char *name);

/* Without an encoding, it reads UTF-8, UTF-16, UTF-32 or Windows-1252. */
bool text_file_read(error_state *err, const char *path, uint64_t limit, text_encoding encoding, text_file *text);

/* The same from UTF-8 in memory. */
bool text_file_copy(error_state *err, const char *utf8, uint64_t limit, text_file *text);
