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

enum { MOST_NOTICES = 10 };

static void hear_first_few(void *user, const char *message) {
  notice_limit *limit = user;
  if (++limit->count <= MOST_NOTICES) notify(limit->to, "%s", message);
}

void notice_limit_begin(notice_limit *limit, const listener *to) {
  *limit = (notice_limit){.heard = {hear_first_few, limit}, .to = to};
}

void notice_limit_end(const notice_limit *limit, const char *source) {
  if (limit->count > MOST_NOTICES)
    notify(limit->to, "%s: %d more notices are not shown", source, limit->count - MOST_NOTICES);
}
