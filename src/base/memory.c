#include "base/memory.h"

#include <limits.h>
#include <string.h>

void *allocate(error_state *err, size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size ? size : 1);
  if (!memory) error_set(err, "out of host memory: cannot allocate %zu items of %zu bytes", count, size);
  return memory;
}

bool list_reserve(error_state *err, void *items_address, int *capacity, size_t needed, size_t item_size) {
  if (needed <= (size_t)*capacity) return true;
  void *items;
  memcpy(&items, items_address, sizeof items);
  items = needed <= INT_MAX / 2 ? realloc(items, 2 * needed * item_size) : NULL;
  if (!items) return FAIL(err, "out of host memory: cannot grow a list to %zu items", needed);
  memcpy(items_address, &items, sizeof items);
  *capacity = (int)(2 * needed);
  return true;
}
