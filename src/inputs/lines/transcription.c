#include "inputs/lines/transcription.h"

#include "base/text.h"

#include <utf8proc.h>

typedef struct {
  const tree *entry;
  char *from; /* its key, in the normal form of the text */
} replacement;

/* Of the longest that begins the text. */
static const replacement *find_replacement(const replacement *all, int count, const char *text) {
  const replacement *best = NULL;
  for (const replacement *one = all; one < all + count; one++)
    if (starts_with(text, one->from) && (!best || strlen(one->from) > strlen(best->from))) best = one;
  return best;
}

/* In one pass, so that no replacement is itself replaced. The caller frees the result. */
static char *replace_in(error_state *err, const char *text, const line_settings *settings) {
  const int count = settings->replace->children.count;
  replacement *all = NEW(err, replacement, count);
  for (int i = 0; all && i < count; i++) {
    all[i].entry = settings->replace->children.items[i];
    all[i].from = normalize_utf8(err, all[i].entry->key, settings->normalization);
  }
  growing_text replaced = {0};
  text_add(err, &replaced, "");
  while (all && *text && !err->failed) {
    const replacement *found = find_replacement(all, count, text);
    text_add(err, &replaced, found ? found->entry->text : (const char[]){*text, '\0'});
    text += found ? strlen(found->from) : 1;
  }
  char *normal = err->failed ? NULL : normalize_utf8(err, replaced.items, settings->normalization);
  for (int i = 0; all && i < count; i++) free(all[i].from);
  free(all);
  free(replaced.items);
  return normal;
}

static bool breaks_line(int32_t code) {
  return (code >= '\n' && code <= '\r') || code == 0x85 || code == 0x2028 || code == 0x2029;
}

static bool is_space(int32_t code) { return code == '\t' || utf8proc_category(code) == UTF8PROC_CATEGORY_ZS; }

static bool is_trimmed(int32_t code) {
  enum { BYTE_ORDER_MARK = 0xfeff };
  return code == BYTE_ORDER_MARK || breaks_line(code) || is_space(code);
}

static bool trim(error_state *err, code_points *text) {
  int first = 0;
  while (text->count > 0 && is_trimmed(text->items[text->count - 1])) text->count--;
  while (first < text->count && is_trimmed(text->items[first])) first++;
  text->count -= first;
  for (int i = 0; i < text->count; i++) {
    const int32_t code = text->items[i] = text->items[first + i];
    if (breaks_line(code)) return FAIL(err, "it holds more than one line of text");
    if (code != '\t' && utf8proc_category(code) == UTF8PROC_CATEGORY_CC)
      return FAIL(err, "it holds the control character U+%04X", (unsigned)code);
  }
  return true;
}

static void reduce_spaces(code_points *text, bool leaves_one) {
  int kept = 0;
  for (int i = 0; i < text->count; i++) {
    if (!is_space(text->items[i]))
      text->items[kept++] = text->items[i];
    else if (leaves_one && kept > 0 && text->items[kept - 1] != ' ')
      text->items[kept++] = ' ';
  }
  text->count = kept;
}

bool transcription_clean(error_state *err, const char *utf8, const line_settings *settings, code_points *text) {
  char *normal = normalize_utf8(err, utf8, settings->normalization);
  char *replaced = normal && settings->replace ? replace_in(err, normal, settings) : NULL;
  const char *clean = settings->replace ? replaced : normal;
  text->count = 0;
  if (clean && decode_utf8(err, clean, strlen(clean), text) && trim(err, text) &&
      settings->whitespace != WHITESPACE_KEPT)
    reduce_spaces(text, settings->whitespace == WHITESPACE_COLLAPSED);
  free(normal);
  free(replaced);
  return !err->failed;
}

bool transcription_read(error_state *err, const char *path, const line_settings *settings, code_points *text,
                        bool *guessed) {
  text_file file;
  if (!text_file_read(err, path, LARGEST_DESCRIPTION, settings->saved_as, &file)) return false;
  *guessed = file.guessed;
  const bool is_read = transcription_clean(err, file.utf8, settings, text);
  free(file.utf8);
  return is_read || FAIL_WITHIN(err, "%s", path);
}
