/* Things that a user should hear of, but that stop nothing. The library never prints. */
#pragma once

#include "base/error.h"

typedef struct {
  void (*hear)(void *user, const char *message);
  void *user;
} listener;

/* `to`, or its function, may be NULL. */
PRINTF_LIKE(2) void notify(const listener *to, const char *format, ...);
