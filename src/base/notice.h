/* Things that a user should hear of, but that stop nothing. The library never prints. */
#pragma once

#include "base/error.h"

typedef struct {
  void (*hear)(void *user, const char *message);
  void *user;
  void (*hear_news)(void *user, const char *message); /* NULL leaves that to `hear` too */
} listener;

/* `to`, or its function, may be NULL. */
PRINTF_LIKE(2) void notify(const listener *to, const char *format, ...);

/* The same for what a run is doing, which needs no attention. */
PRINTF_LIKE(2) void inform(const listener *to, const char *format, ...);

/* Passes on the first few notices of one reading, and counts the rest. Give `heard` to whatever reads. */
typedef struct {
  listener heard;
  const listener *to;
  int count;
} notice_limit;

void notice_limit_begin(notice_limit *limit, const listener *to);
void notice_limit_end(const notice_limit *limit, const char *source);
