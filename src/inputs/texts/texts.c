#include "inputs/texts/texts.h"

#include "io/unicode.h"

bool text_reader_open(error_state *err, const token_settings *settings, text_reader *reader) {
  reader->max_length = settings->max_length;
  return token_reader_open(err, settings, &reader->tokens);
}

void take_text(void *user, cleat_dataset *set, int example, const char *text, error_state *problem) {
  text_reader *reader = user;
  token_reader *tokens = &reader->tokens;
  if (!read_tokens(tokens, text, reader->max_length ? reader->max_length : LONGEST_TEXT + 1)) {
    error_prefix(tokens->err, "%s", set->inputs.source);
    return;
  }
  if (!*text) error_set(problem, "the text is empty");
  if (tokens->numbers.count > LONGEST_TEXT)
    error_set(problem, "the text has over %d tokens; a model with `max_length` reads only the first ones",
              LONGEST_TEXT);
  const bool has_tokens = tokens->numbers.count > 0 && !problem->failed;
  const int length = has_tokens ? tokens->numbers.count : 1;
  int32_t *stored = field_append(tokens->err, &set->inputs, example, length);
  for (int i = 0; stored && i < length; i++) stored[i] = has_tokens ? tokens->numbers.items[i] : UNKNOWN_TOKEN;
}

/* Spreadsheets save their tables as .txt too. */
static bool has_header(const cleat_source *source, text_encoding saved_as, const table_schema *schema) {
  table t;
  const bool is_open = table_open(&t, &(error_state){0}, source, saved_as, false, NULL);
  const sheet_row *header = is_open ? table_row_naming(&t, schema->inputs.items[0].name) : NULL;
  const bool is_first = header && header == table_first_full_row(&t);
  table_close(&t);
  return is_first;
}

bool holds_plain_lines(const cleat_source *source, text_encoding saved_as, const table_schema *schema) {
  if (source->form != CLEAT_FILE) return source->form == CLEAT_TEXT;
  if (has_extension(source->name, ".csv") || has_extension(source->name, ".tsv")) return false;
  /* A pipe cannot be read twice. */
  return !schema->has_header || !is_plain_file(source->name) || !has_header(source, saved_as, schema);
}

static int count_lines(const text_file *file) {
  int count = file->size > 0 && file->utf8[file->size - 1] != '\n';
  for (size_t i = 0; i < file->size; i++) count += file->utf8[i] == '\n';
  return count;
}

static void take_lines(cleat_dataset *set, char *line, text_reader *reader) {
  for (int i = 0; i < set->count && healthy(set->ctx); i++) {
    const size_t size = strcspn(line, "\n");
    collapse_blanks(line, size, line);
    error_state problem = {0};
    take_text(reader, set, i, line, &problem);
    error_prefix(&problem, "%s:%d", set->inputs.source, i + 1);
    if (problem.failed) dataset_set_problem(set, i, problem.message);
    line += size + 1;
  }
}

cleat_dataset *read_plain_lines(cleat_context *ctx, const cleat_source *source, text_encoding saved_as,
                                text_reader *reader, const listener *notices) {
  error_state *err = &ctx->error;
  text_file file;
  if (!source_read_text(err, source, LARGEST_CORPUS, saved_as, notices, &file)) return NULL;
  const int count = count_lines(&file);
  if (count == 0) error_set(err, "%s: it is empty", source_name(source));
  cleat_dataset *set = dataset_create(ctx);
  if (set && field_begin_ragged(err, &set->inputs, source_name(source), HOLDS_INTEGERS, SHAPE(1), count)) {
    set->count = count;
    take_lines(set, file.utf8, reader);
  }
  free(file.utf8);
  return dataset_if_healthy(set);
}
