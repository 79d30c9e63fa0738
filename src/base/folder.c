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

bool folder_entries(error_state *err, const char *folder, path_list *paths) {
  struct dirent **entries;
  const int count = scandir(folder, &entries, is_visible, by_name);
  if (count < 0) return FAIL(err, "%s: cannot list the folder: %s", folder, strerror(errno));
  const char *separator = ends_with(folder, "/") ? "" : "/";
  for (int i = 0; i < count; i++) {
    if (!err->failed) path_list_add(err, paths, new_text(err, "%s%s%s", folder, separator, entries[i]->d_name));
    free(entries[i]);
  }
  free(entries);
  return !err->failed;
}

static bool walk(error_state *err, const char *folder, const ancestor *here, path_list *paths) {
  path_list entries = {0};
  folder_entries(err, folder, &entries);
  for (int i = 0; i < entries.count && !err->failed; i++) {
    const char *path = entries.items[i];
    ancestor below = {.parent = here};
    if (stat(path, &below.status) != 0 || !S_ISDIR(below.status.st_mode))
      path_list_add(err, paths, new_text(err, "%s", path));
    else if (!is_ancestor(&below.status, here))
      walk(err, path, &below, paths);
  }
  path_list_clear(&entries);
  return !err->failed;
}

bool folder_list(error_state *err, const char *folder, path_list *paths) {
  ancestor top = {0};
  stat(folder, &top.status);
  return walk(err, folder, &top, paths);
}

bool path_list_add(error_state *err, path_list *paths, char *path) {
  if (path && APPEND(err, *paths, path)) return true;
  free(path);
  return false;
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

const char *file_name_of(const char *path) {
  const char *separator = strrchr(path, '/');
  return separator ? separator + 1 : path;
}

int stem_length(const char *path) {
  const char *dot = strrchr(file_name_of(path), '.');
  return dot ? (int)(dot - path) : (int)strlen(path);
}

char *folder_of(error_state *err, const char *path) {
  const int length = (int)(file_name_of(path) - path);
  return length ? new_text(err, "%.*s", length > 1 ? length - 1 : 1, path) : new_text(err, ".");
}
