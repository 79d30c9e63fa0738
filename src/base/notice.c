#include "base/notice.h"

#include "base/text.h"

void notify(const listener *to, const char *format, ...) {
  if (!to || !to->hear) return;
  char message[ERROR_CAPACITY];
  va_list arguments;
  va_start(arguments, format);
  format_list(message, sizeof message, format, arguments);
  va_end(arguments);
  to->hear(to->user, message);
}
