/* Listing the files under a folder. */
#pragma once

#include "base/memory.h"

typedef LIST(char *) path_list;

/* Appends every file in a folder and those below it, in byte order of their names. Hidden ones are left out. */
bool folder_list(error_state *err, const char *folder, path_list *paths);

void path_list_clear(path_list *paths);

/* In either case. */
bool has_extension(const char *path, const char *extension);
