/* Recordings, each beside its transcription. */
#include "inputs/audio/recordings.h"

#include "base/text.h"
#include "io/tokens.h"
#include "io/unicode.h"

typedef struct {
  const audio_settings *settings;
  const file_list *list;
  text_encoding saved_as;
  const listener *notices;
  bool has_guessed;
  code_points text;
} transcript_reader;

/* The caller frees the path. */
static char *find_transcription(error_state *problem, const char *recording) {
  static const char *const endings[] = {".txt", ".TXT", ".gt.txt"};
  for (int i = 0; i < COUNT_OF(endings); i++) {
    char *path = new_text(problem, "%.*s%s", stem_length(recording), recording, endings[i]);
    if (!path || file_exists(path)) return path;
    free(path);
  }
  error_set(problem, "%s: it has no transcription %.*s.txt", recording, stem_length(recording), recording);
  return NULL;
}

static bool read_transcription(transcript_reader *reader, const char *path, error_state *problem) {
  text_file file;
  if (!text_file_read(problem, path, LARGEST_DESCRIPTION, reader->saved_as, &file)) return false;
  if (file.guessed && !reader->has_guessed) report_guessed_encoding(reader->notices, path);
  reader->has_guessed |= file.guessed;
  collapse_blanks(file.utf8, file.size, file.utf8);
  char *text = spell_as_tokens(problem, (token_rules){WORDS, reader->settings->lowercase}, file.utf8);
  reader->text.count = 0;
  if (text && decode_utf8(problem, text, strlen(text), &reader->text) && !*text) error_set(problem, "it is empty");
  free(text);
  free(file.utf8);
  return !problem->failed || FAIL_WITHIN(problem, "%s", path);
}

static void add_transcription(void *user, cleat_dataset *set, int position, error_state *problem) {
  error_state *err = &set->ctx->error;
  transcript_reader *reader = user;
  const file_list *list = reader->list;
  if (!field_is_present(&set->texts) &&
      !field_begin_ragged(err, &set->texts, list->name, HOLDS_INTEGERS, SHAPE(1), list->paths.count))
    return;
  char *path = find_transcription(problem, list->paths.items[position]);
  const bool is_read = path && read_transcription(reader, path, problem);
  int32_t *stored = is_read ? field_append(err, &set->texts, set->count, reader->text.count) : NULL;
  if (stored) memcpy(stored, reader->text.items, size_of_elements(reader->text.count));
  free(path);
}

cleat_dataset *gather_transcribed(cleat_context *ctx, const audio_settings *settings, const file_list *list,
                                  text_encoding saved_as, const listener *notices) {
  transcript_reader reader = {settings, list, saved_as, notices, false, {0}};
  const file_format format = {&audio_files, settings};
  cleat_dataset *set = gather_files(ctx, format, list, (target_reader){add_transcription, &reader}, notices);
  free(reader.text.items);
  return set;
}
