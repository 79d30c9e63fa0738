/* Files compiled into the program by cmake/embed.cmake. */
#pragma once

#include <stddef.h>

/* A list ends with a NULL name. `data` is followed by a NUL that `size` does not count. */
typedef struct {
  const char *name;
  const unsigned char *data;
  size_t size;
} embedded_file;
