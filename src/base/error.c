#include "base/error.h"

#include "base/text.h"

#include <string.h>

void error_set(error_state *err, const char *format, ...) {
  if (err->failed) return;
  err->failed = true;
  va_list arguments;
  va_start(arguments, format);
  format_list(err->message, sizeof err->message, format, arguments);
  va_end(arguments);
}

void error_prefix(error_state *err, const char *format, ...) {
  if (!err->failed) return;
  char place[ERROR_CAPACITY];
  char cause[ERROR_CAPACITY];
  va_list arguments;
  va_start(arguments, format);
  format_list(place, sizeof place, format, arguments);
  va_end(arguments);
  memcpy(cause, err->message, sizeof cause);
  format_text(err->message, sizeof err->message, "%s: %s", place, cause);
}
