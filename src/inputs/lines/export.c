#include "inputs/line_export.h"

#include "base/text.h"
#include "inputs/alphabet.h"
#include "inputs/lines/lines.h"
#include "inputs/lines/out_names.h"

/* A page's lines take its name and their number, since an identifier need be neither unique nor fit for a file. */
static char *name_beside_source(error_state *err, const cleat_dataset *lines, int line) {
  const char *name = lines->files.items[line];
  const char *end = NULL;
  for (const char *found = name; lines->groups && (found = strcasestr(found, ".xml#")); found++) end = found;
  if (!end) return new_text(err, "%.*s", stem_length(name), name);
  return new_text(err, "%.*s_%04d", (int)(end - name), name, line - lines->groups[line] + 1);
}

static char *text_of(error_state *err, const cleat_dataset *lines, int line) {
  const int length = lines->texts.lengths[line];
  int32_t *characters = NEW(err, int32_t, length + 1);
  if (!characters) return NULL;
  memcpy(characters, field_integers(&lines->texts, line), size_of_elements(length));
  characters[length] = '\n';
  char *text = swap_visual_order(err, characters, length) ? encode_utf8(err, characters, length + 1) : NULL;
  free(characters);
  return text;
}

static bool holds_other_than(const char *path, const void *data, size_t size) {
  bytes old;
  if (!file_exists(path)) return false;
  if (!file_read(&(error_state){0}, path, size, &old)) return true;
  const bool differs = old.size != size || memcmp(old.data, data, size) != 0;
  bytes_release(&old);
  return differs;
}

/* A file that is there already may be someone's correction, or an input. */
static void write_new(error_state *err, const char *stem, const char *ending, const void *data, size_t size) {
  char *path = new_text(err, "%s%s", stem, ending);
  if (path && holds_other_than(path, data, size))
    error_set(err, "%s exists with other contents; remove it, or choose another folder", path);
  if (!err->failed && make_folder_for(err, path)) file_write(err, path, data, size);
  free(path);
}

static void write_line(error_state *err, const cleat_dataset *lines, int line, const char *stem) {
  char *text = text_of(err, lines, line);
  bytes png = {0};
  if (text && line_as_png(err, lines, line, &png)) {
    write_new(err, stem, ".gt.txt", text, strlen(text));
    write_new(err, stem, ".png", png.data, png.size);
  }
  bytes_release(&png);
  free(text);
}

bool export_lines(cleat_context *ctx, const tree *entry, const char *folder, const listener *notices,
                  export_counts *counts) {
  error_state *err = &ctx->error;
  line_settings settings = settings_for(entry);
  cleat_dataset *lines = lines_read_entry(ctx, entry, &settings, notices);
  if (!lines) return false;
  path_list sources = {0};
  path_list stems = {0};
  remove_inkless(&(alphabet){0}, lines, notices);
  for (int i = 0; i < lines->count && !err->failed; i++)
    path_list_add(err, &sources, name_beside_source(err, lines, i));
  if (!err->failed) name_in_folder(err, folder, &sources, &stems);
  for (int i = 0; i < stems.count && !err->failed; i++) write_line(err, lines, i, stems.items[i]);
  *counts = (export_counts){lines->count, lines->unreadable};
  path_list_clear(&sources);
  path_list_clear(&stems);
  cleat_dataset_destroy(lines);
  return !err->failed;
}
