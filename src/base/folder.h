/* Listing the files under a folder. */
#pragma once

#include "base/memory.h"

typedef LIST(char *) path_list;

/* Appends every file in a folder and those below it, in byte order of their names. Hidden ones are left out. */
bool folder_list(error_state *err, const char *folder, path_list *paths);

/* The same for only a folder's own files and folders. */
bool folder_entries(error_state *err, const char *folder, path_list *paths);

/* Takes the path, which may be NULL after an error. */
bool path_list_add(error_state *err, path_list *paths, char *path);
void path_list_clear(path_list *paths);

/* In either case. */
bool has_extension(const char *path, const char *extension);

const char *file_name_of(const char *path);

/* The length of a path without its last extension. */
int stem_length(const char *path);

/* The caller frees it. */
char *folder_of(error_state *err, const char *path);
