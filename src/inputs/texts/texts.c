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

bool is_declared_table(const cleat_source *source) {
  if (source->form != CLEAT_FILE) return source->form != CLEAT_TEXT;
  return has_extension(source->name, ".csv") || has_extension(source->name, ".tsv");
}

static bool heads_most_rows(const table *t, const sheet_row *header) {
  const sheet_row *end = t->cells.rows.items + t->cells.rows.count;
  int alike = 0;
  for (const sheet_row *row = header + 1; row < end; row++) alike += row->count == header->count;
  return alike > 0 && 2 * alike >= end - (header + 1);
}

bool begins_with_header(const cleat_source *source, const table_schema *schema) {
  if (!schema->has_header) return false;
  table t;
  const bool is_open = table_open(&t, &(error_state){0}, source, (text_encoding){0}, false, NULL);
  const sheet_row *header = is_open ? table_row_naming(&t, schema->inputs.items[0].name) : NULL;
  const bool begins = header && header == table_first_full_row(&t) && heads_most_rows(&t, header);
  table_close(&t);
  return begins;
}

void drop_final_blank_lines(text_file *file) {
  while (file->size > 0 && strchr(" \t\n", file->utf8[file->size - 1])) file->size--;
  file->utf8[file->size] = '\0';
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

cleat_dataset *read_plain_lines(cleat_context *ctx, const char *name, text_file *file, text_reader *reader) {
  const int count = count_lines(file);
  if (count == 0) error_set(&ctx->error, "%s: it is empty", name);
  cleat_dataset *set = dataset_create(ctx);
  if (set && field_begin_ragged(&ctx->error, &set->inputs, name, HOLDS_INTEGERS, SHAPE(1), count)) {
    set->count = count;
    take_lines(set, file->utf8, reader);
  }
  return dataset_if_healthy(set);
}
