/* Host memory whose exhaustion is an ordinary error, and growable lists. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Zeroed memory, never NULL on success even for a count of 0. */
void *allocate(error_state *err, size_t count, size_t size);
#define NEW(err, type, count) ((type *)allocate(err, (size_t)(count), sizeof(type)))

#define LIST(type)                                                                                                     \
  struct {                                                                                                             \
    type *items;                                                                                                       \
    int count, capacity;                                                                                               \
  }

bool list_reserve(error_state *err, void *items_address, int *capacity, size_t needed, size_t item_size);

/* Makes room for `extra` more items. */
#define RESERVE(err, list, extra)                                                                                      \
  list_reserve(err, &(list).items, &(list).capacity, (size_t)(list).count + (size_t)(extra), sizeof *(list).items)

#define APPEND(err, list, ...) (RESERVE(err, list, 1) && ((list).items[(list).count++] = (__VA_ARGS__), true))
