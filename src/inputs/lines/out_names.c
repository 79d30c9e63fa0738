#include "inputs/lines/out_names.h"

#include "base/file.h"
#include "base/text.h"

typedef struct {
  char *path; /* from the root, with no ".." that could lead out of the folder */
  int index;
  size_t shared; /* how much of the path to leave out */
} source_file;

static char *whole_path_of(error_state *err, const char *path) {
  char *folder = folder_of(err, path);
  char *real = folder ? realpath(folder, NULL) : NULL;
  char *whole = new_text(err, "%s/%s", real ? real : "", file_name_of(path));
  free(real);
  free(folder);
  return whole;
}

static int by_name(const void *a, const void *b) {
  return strcmp(file_name_of(((const source_file *)a)->path), file_name_of(((const source_file *)b)->path));
}

static int by_index(const void *a, const void *b) {
  return ((const source_file *)a)->index - ((const source_file *)b)->index;
}

static size_t shared_folders(const source_file *namesakes, int count) {
  size_t shared = 0;
  for (size_t at = 0; namesakes->path[at]; at++) {
    for (int i = 1; i < count; i++)
      if (namesakes[i].path[at] != namesakes->path[at]) return shared;
    if (namesakes->path[at] == '/') shared = at + 1;
  }
  return shared;
}

static void tell_apart(source_file *sources, int count) {
  qsort(sources, (size_t)count, sizeof *sources, by_name);
  for (int first = 0, end = 0; first < count; first = end) {
    while (end < count && by_name(&sources[first], &sources[end]) == 0) end++;
    const size_t shared = shared_folders(sources + first, end - first);
    for (int i = first; i < end; i++) sources[i].shared = shared;
  }
  qsort(sources, (size_t)count, sizeof *sources, by_index);
}

bool name_in_folder(error_state *err, const char *folder, const path_list *files, path_list *names) {
  source_file *sources = NEW(err, source_file, files->count);
  if (!sources) return false;
  for (int i = 0; i < files->count; i++) sources[i] = (source_file){whole_path_of(err, files->items[i]), i, 0};
  if (!err->failed) tell_apart(sources, files->count);
  const char *separator = ends_with(folder, "/") ? "" : "/";
  for (int i = 0; i < files->count; i++) {
    if (!err->failed)
      path_list_add(err, names, new_text(err, "%s%s%s", folder, separator, sources[i].path + sources[i].shared));
    free(sources[i].path);
  }
  free(sources);
  return !err->failed;
}

bool make_folder_for(error_state *err, const char *path) {
  char *folder = folder_of(err, path);
  if (folder) make_folders(err, folder);
  free(folder);
  return !err->failed;
}
