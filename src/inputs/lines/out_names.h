/* Where in one folder the results for some files go. */
#pragma once

#include "base/folder.h"

/* Appends a path in `folder` for each file, with its own name. Files of one name keep as much of their folders as tells
 * them apart. */
bool name_in_folder(error_state *err, const char *folder, const path_list *files, path_list *names);

/* Makes the folder that a file will lie in. */
bool make_folder_for(error_state *err, const char *path);
