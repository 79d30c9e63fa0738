#include "base/folder.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

/* The folders on the way down, so that a link back to one of them is not followed for ever. */
typedef struct ancestor {
  struct stat status;
  const struct ancestor *parent;
} ancestor;

static bool is_ancestor(const struct stat *status, const ancestor *above) {
  for (; above; above = above->parent)
    if (above->status.st_dev == status->st_dev && above->status.st_ino == status->st_ino) return true;
  return false;
}

static int is_visible(const struct dirent *entry) { return entry->d_name[0] != '.'; }
static int by_name(const struct dirent **a, const struct dirent **b) { return strcmp((*a)->d_name, (*b)->d_name); }

static bool walk(error_state *err, const char *folder, const ancestor *here, path_list *paths) {
  struct dirent **entries;
  const int count = scandir(folder, &entries, is_visible, by_name);
  if (count < 0) return FAIL(err, "%s: cannot list the folder: %s", folder, strerror(errno));
  for (int i = 0; i < count; i++) {
    char *path =
        err->failed ? NULL : new_text(err, "%s%s%s", folder, ends_with(folder, "/") ? "" : "/", entries[i]->d_name);
    free(entries[i]);
    if (!path) continue;
    ancestor below = {.parent = here};
    const bool leads_down = stat(path, &below.status) == 0 && S_ISDIR(below.status.st_mode);
    if (leads_down && !is_ancestor(&below.status, here)) walk(err, path, &below, paths);
    if (leads_down || !APPEND(err, *paths, path)) free(path);
  }
  free(entries);
  return !err->failed;
}

bool folder_list(error_state *err, const char *folder, path_list *paths) {
  ancestor top = {0};
  stat(folder, &top.status);
  return walk(err, folder, &top, paths);
}

void path_list_clear(path_list *paths) {
  for (int i = 0; i < paths->count; i++) free(paths->items[i]);
  free(paths->items);
  *paths = (path_list){0};
}

bool has_extension(const char *path, const char *extension) {
  const size_t length = strlen(path);
  const size_t extension_length = strlen(extension);
  return length >= extension_length && strcasecmp(path + length - extension_length, extension) == 0;
}
