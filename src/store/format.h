/* The versions of cleat's own files. */
#pragma once

#include "base/tree.h"

/* Refuses a file whose version, under `key`, is later than this release knows. */
bool check_format(error_state *err, const tree *metadata, const char *key, int newest);
