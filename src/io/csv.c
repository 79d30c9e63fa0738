#include "io/csv.h"

#include "base/text.h"
#include "io/unicode.h"

#include <csv.h>

/* Decimal commas can make the others look comma-separated, so they win a tie. */
static const char delimiters[] = "\t;,|";
enum { SAMPLE_SIZE = 1 << 20, SAMPLE_ROWS = 200 };

typedef struct {
  error_state *err;
  sheet *sheet;
  sheet_row row;
  int line;
  bool keeps_blank_rows;
} sheet_reader;

void sheet_clear(sheet *s) {
  free(s->rows.items);
  free(s->cells.items);
  free(s->text);
  *s = (sheet){0};
}

static void add_cell(void *data, size_t size, void *user) {
  sheet_reader *reader = user;
  sheet *s = reader->sheet;
  if (!data && s->delimiter == ' ') return; /* between two spaces */
  if (++reader->row.count > MOST_COLUMNS)
    error_set(reader->err, "line %d has more than %d columns", reader->row.line, MOST_COLUMNS);
  if (reader->err->failed || !APPEND(reader->err, s->cells, (uint32_t)s->used)) return;
  const size_t length = collapse_blanks(data, data ? size : 0, s->text + s->used);
  reader->row.filled += length > 0;
  s->used += length + 1;
}

static void end_row(int terminator, void *user) {
  (void)terminator;
  sheet_reader *reader = user;
  sheet *s = reader->sheet;
  if (reader->row.filled || (reader->keeps_blank_rows && s->rows.count > 0))
    (void)APPEND(reader->err, s->rows, reader->row);
  else if (reader->row.count > 0 && s->empty_rows++ == 0)
    s->first_empty_line = reader->row.line;
  reader->row = (sheet_row){.line = reader->line + 1, .first = s->cells.count};
}

static int is_plain_space(unsigned char c) { return c == ' '; }

static int is_nothing(unsigned char c) {
  (void)c;
  return false;
}

/* A line at a time, so that each row knows its own. A sample may end within a quoted cell. */
static void split(error_state *err, const char *text, size_t size, bool sample, sheet *s) {
  struct csv_parser parser;
  sheet_reader reader = {.err = err, .sheet = s, .row.line = 1, .keeps_blank_rows = !sample && s->width == 1};
  if (!(s->text = NEW(err, char, size + 2))) return;
  const unsigned char options = CSV_REPALL_NL | CSV_EMPTY_IS_NULL | (sample ? 0 : CSV_STRICT_FINI);
  csv_init(&parser, options);
  csv_set_delim(&parser, (unsigned char)s->delimiter);
  if (s->quotes_are_text) csv_set_quote(&parser, '\0');
  csv_set_space_func(&parser, s->delimiter == ' ' ? is_nothing : is_plain_space);
  csv_set_blk_size(&parser, SAMPLE_SIZE);
  for (size_t at = 0, length; at < size && !err->failed && !(sample && s->rows.count == SAMPLE_ROWS); at += length) {
    const char *end = memchr(text + at, '\n', size - at);
    length = end ? (size_t)(end - text) + 1 - at : size - at;
    reader.line++;
    /* A loose quote within a line is harmless, but one that closes a cell begun on another would swallow rows. */
    const bool continues = !sample && reader.row.line < reader.line;
    if (continues && !s->open_line) s->open_line = reader.row.line;
    csv_set_opts(&parser, (unsigned char)(options | (continues ? CSV_STRICT : 0)));
    if (csv_parse(&parser, text + at, length, add_cell, end_row, &reader) == length) continue;
    if (csv_error(&parser) == CSV_EPARSE)
      error_set(err, "line %d opens a quotation that is never closed properly", reader.row.line);
    error_set(err, "out of host memory");
  }
  csv_set_opts(&parser, (unsigned char)(options | CSV_STRICT));
  if (!err->failed && csv_fini(&parser, add_cell, end_row, &reader) != 0) {
    if (!s->open_line) s->open_line = reader.row.line;
    error_set(err, "line %d opens a quotation that is never closed", reader.row.line);
  }
  csv_free(&parser);
  while (s->rows.count > 0 && !s->rows.items[s->rows.count - 1].filled) s->rows.count--;
}

/* Whether rows of several cells are strays among those of one, and not a table below its titles. */
static bool is_one_column(const sheet *s, int rows) {
  int several = 0;
  int single_after_those = 0;
  for (int i = 0; i < rows; i++) {
    several += s->rows.items[i].count > 1;
    single_after_those += several > 0 && s->rows.items[i].count <= 1;
  }
  const bool begins_with_one = rows > 0 && s->rows.items[0].count == 1;
  return begins_with_one && (single_after_those >= several || (several == 1 && rows > 2));
}

/* Sets the width, and returns how many of the first rows have it. Rows of one cell, such as titles, have no say. */
static int find_width(sheet *s) {
  const int rows = s->rows.count < SAMPLE_ROWS ? s->rows.count : SAMPLE_ROWS;
  int most = 0;
  s->width = 1;
  if (is_one_column(s, rows)) return 0;
  for (int i = 0; i < rows; i++) {
    int alike = 0;
    for (int j = 0; j < rows; j++) alike += s->rows.items[j].count == s->rows.items[i].count;
    if (alike > most && s->rows.items[i].count > 1) {
      most = alike;
      s->width = s->rows.items[i].count;
    }
  }
  return most;
}

/* Takes a delimiter if more of the first rows are alike under it than under the `best` so far. */
static void try_delimiter(error_state *err, const char *utf8, size_t size, char delimiter, int *best, sheet *s) {
  sheet sample = {.delimiter = delimiter};
  split(err, utf8, size < SAMPLE_SIZE ? size : SAMPLE_SIZE, true, &sample);
  const int regular = find_width(&sample);
  if (regular > *best) {
    *best = regular;
    s->delimiter = delimiter;
    s->width = sample.width;
  }
  sheet_clear(&sample);
}

static bool lines_have_equal_tabs(const char *utf8) {
  int wanted = 0;
  for (const char *line = utf8; *line; line += strspn(line, "\r\n")) {
    int tabs = 0;
    for (; *line && *line != '\n'; line++) tabs += *line == '\t';
    if (tabs == 0 || (wanted && tabs != wanted)) return false;
    wanted = tabs;
  }
  return wanted > 0;
}

static bool first_line_is_quoted(const char *utf8) { return *utf8 == '"' && utf8[strcspn(utf8, "\r\n") - 1] == '"'; }

/* Tab-separated files are often written without quoting. That shows where quoting would join lines that are whole rows.
 * Returns the first such line, or 0. */
static int find_stray_quote(const char *utf8, size_t size) {
  if (!strchr(utf8, '"') || first_line_is_quoted(utf8) || !lines_have_equal_tabs(utf8)) return 0;
  sheet quoted = {.delimiter = '\t'};
  split(&(error_state){0}, utf8, size, false, &quoted);
  const int line = quoted.open_line;
  sheet_clear(&quoted);
  return line;
}

static void find_delimiter(error_state *err, const char *utf8, size_t size, bool spaces_may_separate, sheet *s) {
  int best = 0;
  for (const char *delimiter = delimiters; *delimiter; delimiter++)
    try_delimiter(err, utf8, size, *delimiter, &best, s);
  /* One row with a delimiter may be a title. */
  if (spaces_may_separate && best <= 1) try_delimiter(err, utf8, size, ' ', &best, s);
}

static bool find_cells(error_state *err, const char *utf8, size_t size, bool spaces_may_separate, sheet *s) {
  const int stray_quote = find_stray_quote(utf8, size);
  if (stray_quote)
    *s = (sheet){.delimiter = '\t', .open_line = stray_quote, .quotes_are_text = true};
  else
    find_delimiter(err, utf8, size, spaces_may_separate, s);
  split(err, utf8, size, false, s);
  find_width(s);
  return !err->failed && (s->rows.count > 0 || FAIL(err, "it is empty"));
}

/* Composing takes four times the text's memory, and changes nothing below U+0300. */
bool sheet_from_text(error_state *err, const char *utf8, size_t size, bool spaces_may_separate, sheet *s) {
  *s = (sheet){.delimiter = ',', .width = 1};
  size_t plain = 0;
  while (plain < size && (uint8_t)utf8[plain] < 0xcc) plain++;
  if (plain == size) return find_cells(err, utf8, size, spaces_may_separate, s);
  char *composed = normalize_utf8(err, utf8, COMPOSED);
  const bool found = composed && find_cells(err, composed, strlen(composed), spaces_may_separate, s);
  free(composed);
  return found;
}

bool sheet_read(error_state *err, const char *path, text_encoding encoding, bool spaces_may_separate, sheet *s) {
  *s = (sheet){0};
  text_file file;
  if (!text_file_read(err, path, LARGEST_TABLE, encoding, &file)) return false;
  const bool parsed = sheet_from_text(err, file.utf8, file.size, spaces_may_separate, s);
  s->guessed_encoding = file.guessed;
  free(file.utf8);
  return parsed || FAIL_WITHIN(err, "%s", path);
}

bool sheet_append(error_state *err, sheet *s, const sheet *other, const sheet_row *first, const int *positions,
                  int width) {
  const size_t empty_cell = s->used + other->used;
  if (empty_cell >= LARGEST_TABLE) return FAIL(err, "with the files before it, the table is over the limit of 1 GiB");
  char *text = realloc(s->text, empty_cell + 1);
  if (!text) return FAIL(err, "out of host memory");
  s->text = text;
  memcpy(text + s->used, other->text, other->used);
  text[empty_cell] = '\0';
  for (const sheet_row *row = first; row < other->rows.items + other->rows.count; row++) {
    const sheet_row added = {.line = row->line, .first = s->cells.count, .count = width, .filled = row->filled};
    if (!APPEND(err, s->rows, added) || !RESERVE(err, s->cells, width)) return false;
    for (int i = 0; i < width; i++) {
      const bool is_there = positions[i] < row->count;
      const size_t start = is_there ? s->used + other->cells.items[row->first + positions[i]] : empty_cell;
      s->cells.items[s->cells.count++] = (uint32_t)start;
    }
  }
  s->used = empty_cell + 1;
  return true;
}
