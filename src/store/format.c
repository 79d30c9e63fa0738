#include "store/format.h"

#include "base/options.h"

bool check_format(error_state *err, const tree *metadata, const char *key, int newest) {
  const tree *version = tree_require(err, metadata, key, TREE_SCALAR);
  int number = 0;
  if (!version || !read_int(err, version, key, 1, &number)) return false;
  return number <= newest ||
         FAIL_AT(err, metadata, "it is in format %d, and this release reads up to %d; upgrade cleat", number, newest);
}
