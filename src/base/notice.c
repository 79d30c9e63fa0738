#include "base/notice.h"

#include "base/text.h"

static void say(void (*hear)(void *user, const char *message), void *user, const char *format, va_list arguments) {
  if (!hear) return;
  char message[ERROR_CAPACITY];
  format_list(message, sizeof message, format, arguments);
  hear(user, message);
}

void notify(const listener *to, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (to) say(to->hear, to->user, format, arguments);
  va_end(arguments);
}

void inform(const listener *to, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (to) say(to->hear_news ? to->hear_news : to->hear, to->user, format, arguments);
  va_end(arguments);
}

enum { MOST_NOTICES = 10 };

static void hear_first_few(void *user, const char *message) {
  notice_limit *limit = user;
  if (++limit->count <= MOST_NOTICES) notify(limit->to, "%s", message);
}

void notice_limit_begin(notice_limit *limit, const listener *to) {
  *limit = (notice_limit){.heard = {hear_first_few, .user = limit}, .to = to};
}

void notice_limit_end(const notice_limit *limit, const char *source) {
  if (limit->count > MOST_NOTICES)
    notify(limit->to, "%s: %d more notices are not shown", source, limit->count - MOST_NOTICES);
}
