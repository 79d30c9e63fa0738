/* The files that a prediction writes: each page again, and the text of each line image. */
#pragma once

#include "base/folder.h"

/* Appends where each of the files' results goes. To replace anything but an earlier result is an error. */
bool plan_results(error_state *err, const char *folder, const path_list *files, path_list *results);
