/* Texts as examples: a table's column, or the lines of a plain file. */
#pragma once

#include "inputs/table/entry.h"
#include "inputs/vocabulary.h"

/* What is learnt of them. The schema has one input, the column of texts. */
typedef struct {
  vocabulary known;
  table_schema schema;
} text_model;

typedef struct {
  token_reader tokens;
  int max_length; /* or 0 */
} text_reader;

/* Close its tokens even after a failure. */
bool text_reader_open(error_state *err, const token_settings *settings, text_reader *reader);

/* A text_consumer's function, whose user is a text_reader. The tokens have the reader's numbers. */
void take_text(void *user, cleat_dataset *set, int example, const char *text, error_state *problem);

/* By its form or its extension. */
bool is_declared_table(const cleat_source *source);

/* Whether text in memory is a table too, as those that come through a pipe or that spreadsheets save as .txt. */
bool begins_with_header(const cleat_source *source, const table_schema *schema);

void drop_final_blank_lines(text_file *file);

/* Overwrites the file's text. A blank line is an example too, with a problem, so that answers line up with the lines.
 */
cleat_dataset *read_plain_lines(cleat_context *ctx, const char *name, text_file *file, text_reader *reader);
