/* The error state that every layer reports into. The first error sticks. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

enum { ERROR_CAPACITY = 2048 };

typedef struct {
  bool failed;
  char message[ERROR_CAPACITY];
} error_state;

PRINTF_LIKE(2) void error_set(error_state *err, const char *format, ...);

/* Puts a place, such as a file or a layer, and a colon before the message. */
PRINTF_LIKE(2) void error_prefix(error_state *err, const char *format, ...);

static inline bool failure(void) { return false; }

/* Both are false, so that `return FAIL(...)` reports and leaves in one statement. */
#define FAIL(err, ...) (error_set(err, __VA_ARGS__), failure())
#define FAIL_WITHIN(err, ...) (error_prefix(err, __VA_ARGS__), failure())
