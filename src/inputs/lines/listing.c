/* Which of a folder's files are lines or pages. */
#include "inputs/lines/lines.h"

#include "base/text.h"
#include "pages/page.h"

static bool is_converted(error_state *err, const char *path) {
  char *twin = has_extension(path, ".png") ? NULL : new_text(err, "%.*s.png", stem_length(path), path);
  const bool converted = twin && file_exists(twin);
  free(twin);
  return converted;
}

typedef struct {
  bool has_pages, has_broken_xml, has_images, has_transcriptions;
} folder_contents;

/* XML that is no page becomes an empty path. */
static folder_contents survey(path_list *found) {
  folder_contents contents = {0};
  for (int i = 0; i < found->count; i++) {
    char *path = found->items[i];
    contents.has_images |= image_extension_of(path) >= 0;
    contents.has_transcriptions |= has_extension(path, ".gt.txt");
    if (!is_page_file(path)) continue;
    const xml_kind kind = page_peek(path);
    contents.has_pages |= kind == IS_A_PAGE;
    contents.has_broken_xml |= kind == IS_BROKEN_XML;
    if (kind == IS_OTHER_XML) *path = '\0';
  }
  return contents;
}

static bool takes_pages(folder_contents contents, const line_settings *settings) {
  if (settings->only_png) return false;
  if (!contents.has_pages) return contents.has_broken_xml && settings->prefers_pages && !contents.has_transcriptions;
  return settings->prefers_pages || !contents.has_transcriptions || !contents.has_images;
}

static bool list_folder(error_state *err, const char *folder, const line_settings *settings, const listener *notices,
                        path_list *files) {
  path_list found = {0};
  folder_list(err, folder, &found);
  const folder_contents contents = survey(&found);
  const bool as_pages = takes_pages(contents, settings);
  if (contents.has_pages && !as_pages)
    notify(notices, "%s holds transcribed lines, so its pages are passed over; to read them, name the XML files",
           folder);
  const int before = files->count;
  for (int i = 0; i < found.count && !err->failed; i++) {
    const char *path = found.items[i];
    if (as_pages ? is_page_file(path) : image_extension_of(path) >= 0 && !is_converted(err, path))
      path_list_add(err, files, new_text(err, "%s", path));
  }
  path_list_clear(&found);
  if (files->count == before) error_set(err, "%s: it holds no images, and no ALTO or PAGE files", folder);
  return !err->failed;
}

bool list_line_files(error_state *err, const char *path, const line_settings *settings, const listener *notices,
                     path_list *files) {
  if (is_folder(path)) return list_folder(err, path, settings, notices, files);
  return path_list_add(err, files, new_text(err, "%s", path));
}
