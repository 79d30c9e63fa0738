/* A data set from any mixture of line images and pages. */
#include "inputs/lines/truth_pages.h"

#include "base/text.h"

#include <errno.h>
#include <unistd.h>

static bool list_files(error_state *err, const path_list *paths, const line_settings *settings, const listener *notices,
                       path_list *files) {
  for (int i = 0; i < paths->count; i++) {
    const char *path = paths->items[i];
    if (access(path, F_OK) != 0) return FAIL(err, "%s: cannot open it: %s", path, strerror(errno));
    if (!list_line_files(err, path, settings, notices, files)) return false;
  }
  return true;
}

static void add_all(cleat_dataset *lines, const path_list *files, const truth_pages *read, int capacity,
                    const line_settings *settings, const listener *notices) {
  error_state *err = &lines->ctx->error;
  if (!field_begin_ragged(err, &lines->texts, lines->inputs.source, HOLDS_INTEGERS, SHAPE(1), capacity)) return;
  lines->unreadable = read->skipped;
  lines_add_pairs(lines, files, settings, notices);
  if (read->pages.count == 0) return;
  lines->groups = NEW(err, int, capacity);
  if (!lines->groups) return;
  for (int i = 0; i < lines->count; i++) lines->groups[i] = i;
  lines_add_pages(lines, read, settings, notices);
}

cleat_dataset *lines_gather(cleat_context *ctx, const path_list *paths, const line_settings *settings,
                            const listener *notices) {
  error_state *err = &ctx->error;
  path_list files = {0};
  truth_pages read = {0};
  char *source = name_paths(err, paths->items[0], paths->count);
  const bool is_listed =
      source && list_files(err, paths, settings, notices, &files) && truth_pages_read(err, &files, notices, &read);
  const int capacity = files.count + read.lines;
  cleat_dataset *lines = is_listed ? lines_create(ctx, source, settings->height, capacity) : NULL;
  if (lines) add_all(lines, &files, &read, capacity, settings, notices);
  if (lines && lines->count == 0)
    error_set(err, "%s: all %d of its %s were skipped, so no line is left", source, files.count,
              is_page_file(files.items[0]) ? "pages" : "images");
  if (lines) lines->augmentation = settings->augmentation;
  truth_pages_clear(&read);
  path_list_clear(&files);
  free(source);
  return dataset_if_healthy(lines);
}

cleat_dataset *lines_read_entry(cleat_context *ctx, const tree *entry, line_settings *settings,
                                const listener *notices) {
  path_list paths = {0};
  const bool is_read =
      settings_read(&ctx->error, entry, settings) && tree_paths(&ctx->error, line_paths_of(entry), &paths);
  cleat_dataset *lines = is_read ? lines_gather(ctx, &paths, settings, notices) : NULL;
  path_list_clear(&paths);
  return lines;
}
