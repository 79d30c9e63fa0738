/* Which files are examples, and of which class. */
#include "inputs/files/file_kind.h"

#include "base/text.h"
#include "io/unicode.h"

#include <errno.h>
#include <unistd.h>

/* What systems leave in folders, and what describes the examples. */
static bool is_expected_stray(const char *path) {
  static const char *const extensions[] = {".db", ".ini", ".txt", ".md", ".xml", ".json", ".csv", ".tsv"};
  for (int i = 0; i < COUNT_OF(extensions); i++)
    if (has_extension(path, extensions[i])) return true;
  return false;
}

static bool list_folder(error_state *err, const file_kind *kind, const char *folder, const listener *notices,
                        path_list *files) {
  path_list found = {0};
  folder_list(err, folder, &found);
  const int before = files->count;
  const char *first_stray = NULL;
  int strays = 0;
  for (int i = 0; i < found.count && !err->failed; i++) {
    const char *path = found.items[i];
    if (kind->has_own_extension(path))
      path_list_add(err, files, new_text(err, "%s", path));
    else if (!is_expected_stray(path) && strays++ == 0)
      first_stray = path;
  }
  if (strays) notify(notices, "%s: files that are not %s are passed over, %d in all", first_stray, kind->noun, strays);
  path_list_clear(&found);
  if (files->count == before) error_set(err, "%s: it holds no %s", folder, kind->noun);
  return !err->failed;
}

bool list_files_of(error_state *err, const file_kind *kind, const char *path, const listener *notices,
                   path_list *files) {
  if (access(path, F_OK) != 0) return FAIL(err, "%s: cannot open it: %s", path, strerror(errno));
  if (is_folder(path)) return list_folder(err, kind, path, notices, files);
  return path_list_add(err, files, new_text(err, "%s", path));
}

/* Some systems store the names of files decomposed. The caller frees the class. */
static char *class_named(error_state *err, const char *path, const char *name, size_t length) {
  char *stored = new_text(err, "%.*s", (int)length, name);
  char *composed = stored ? normalize_utf8(err, stored, COMPOSED) : NULL;
  if (stored && !composed) error_prefix(err, "%s: the name of its folder", path);
  free(stored);
  return composed;
}

/* A link's own name counts, and not that of what it leads to. */
static char *class_of_folder(error_state *err, const char *folder) {
  size_t end = strlen(folder);
  while (end > 1 && folder[end - 1] == '/') end--;
  size_t start = end;
  while (start > 0 && folder[start - 1] != '/') start--;
  const bool is_named = strspn(folder + start, ".") < end - start;
  char *real = is_named ? NULL : realpath(folder, NULL);
  char *name = real ? class_named(err, folder, file_name_of(real), strlen(file_name_of(real)))
                    : class_named(err, folder, folder + start, end - start);
  free(real);
  return name;
}

static const char *below(const char *folder, const char *path) {
  return path + strlen(folder) + !ends_with(folder, "/");
}

static bool is_or_lies_in(const char *path, const char *entry) {
  return same_text(path, entry) || (starts_with(path, entry) && path[strlen(entry)] == '/');
}

static bool has_subfolders(const char *folder, const path_list *files) {
  for (int i = 0; i < files->count; i++)
    if (strchr(below(folder, files->items[i]), '/')) return true;
  return false;
}

static void add_classed(error_state *err, file_list *list, const char *path, char *name) {
  if (path_list_add(err, &list->classes, name)) path_list_add(err, &list->paths, new_text(err, "%s", path));
}

static void add_subfolders(error_state *err, const char *folder, const path_list *files, const listener *notices,
                           file_list *list) {
  for (int i = 0; i < files->count && !err->failed; i++) {
    const char *path = files->items[i];
    const char *within = below(folder, path);
    if (strchr(within, '/')) {
      add_classed(err, list, path, class_named(err, path, within, strcspn(within, "/")));
    } else {
      notify(notices, "skipped %s: it is in no class's subfolder", path);
      list->unclassed++;
    }
  }
}

/* The files are in the order of the folder's entries. */
static void report_empty_subfolders(error_state *err, const file_kind *kind, const char *folder, const path_list *files,
                                    const listener *notices) {
  path_list entries = {0};
  folder_entries(err, folder, &entries);
  int next = 0;
  for (int i = 0; i < entries.count; i++) {
    const char *entry = entries.items[i];
    const int first = next;
    while (next < files->count && is_or_lies_in(files->items[next], entry)) next++;
    if (next == first && is_folder(entry)) notify(notices, "%s: it holds no %s, so it is no class", entry, kind->noun);
  }
  path_list_clear(&entries);
}

static void add_by_class(error_state *err, const file_kind *kind, const char *path, const listener *notices,
                         file_list *list) {
  path_list files = {0};
  const bool is_listed = list_files_of(err, kind, path, notices, &files);
  if (is_listed && is_folder(path) && has_subfolders(path, &files)) {
    add_subfolders(err, path, &files, notices, list);
    report_empty_subfolders(err, kind, path, &files, notices);
  } else if (is_listed && files.count > 0) {
    char *folder = folder_of(err, files.items[0]);
    for (int i = 0; folder && i < files.count && !err->failed; i++)
      add_classed(err, list, files.items[i], class_of_folder(err, folder));
    free(folder);
  }
  path_list_clear(&files);
}

bool file_list_read(error_state *err, const file_kind *kind, input_source source, bool by_class,
                    const listener *notices, file_list *list) {
  *list = (file_list){0};
  named_sources sources;
  if (named_sources_read(err, source, kind->key, &sources)) list->name = new_text(err, "%s", sources.name);
  for (int i = 0; i < sources.each.count && !err->failed; i++) {
    const cleat_source *one = &sources.each.items[i];
    if (one->form != CLEAT_FILE)
      error_set(err, "%s: %s are read from files", source_name(one), kind->noun);
    else if (by_class)
      add_by_class(err, kind, one->name, notices, list);
    else
      list_files_of(err, kind, one->name, notices, &list->paths);
  }
  named_sources_clear(&sources);
  return !err->failed;
}

void file_list_clear(file_list *list) {
  free(list->name);
  path_list_clear(&list->paths);
  path_list_clear(&list->classes);
}
