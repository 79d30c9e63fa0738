#include "io/word_vectors.h"

#include "base/file_limits.h"
#include "base/text.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <zlib.h>

struct word_vectors {
  error_state *err;
  const char *path;
  gzFile stream;
  int line, width;
  bool holds_unread_word;
  LIST(char *) fields; /* of the line, in `text` */
  char text[LONGEST_LINE_OF_VECTORS + 2];
};

static bool fail_not_text(const word_vectors *file) {
  return FAIL(file->err, "%s:%d: it is not UTF-8 text; word2vec's binary format must be saved as text first",
              file->path, file->line);
}

static bool split_fields(word_vectors *file) {
  static const char blanks[] = " \t\r\n";
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  char *rest = file->text + (file->line == 1 && starts_with(file->text, byte_order_mark) ? strlen(byte_order_mark) : 0);
  file->fields.count = 0;
  for (char *field; (field = strtok_r(rest, blanks, &rest));)
    if (!APPEND(file->err, file->fields, field)) return false;
  return true;
}

/* The next that is not blank. False at the end too. */
static bool read_line(word_vectors *file) {
  do {
    const bool has_line = gzgets(file->stream, file->text, sizeof file->text) != NULL;
    int status;
    const char *cause = gzerror(file->stream, &status);
    if (status != Z_OK) return FAIL(file->err, "%s", cause);
    if (!has_line) return false;
    file->line++;
    if (strlen(file->text) > LONGEST_LINE_OF_VECTORS)
      return FAIL(file->err, "%s:%d: the line is longer than the limit of 1 MiB", file->path, file->line);
    if (!strchr(file->text, '\n') && !gzeof(file->stream)) return fail_not_text(file);
    if (!split_fields(file)) return false;
  } while (file->fields.count == 0);
  return true;
}

static bool is_count(const char *field) { return field[strspn(field, "0123456789")] == '\0'; }

static bool find_width(word_vectors *file) {
  bool has_line = read_line(file);
  if (has_line && file->fields.count == 2 && is_count(file->fields.items[0]) && is_count(file->fields.items[1]))
    has_line = read_line(file);
  if (!has_line) return FAIL(file->err, "%s: it holds no vectors", file->path);
  file->holds_unread_word = true;
  file->width = file->fields.count - 1;
  double number;
  return (file->width > 0 && parse_number(file->fields.items[1], &number)) ||
         FAIL(file->err, "%s:%d: a line must be a word and its numbers as text, with spaces between", file->path,
              file->line);
}

word_vectors *word_vectors_open(error_state *err, const char *path) {
  word_vectors *file = NEW(err, word_vectors, 1);
  if (!file) return NULL;
  file->err = err;
  file->path = path;
  file->stream = gzopen(path, "rbe");
  if (!file->stream) error_set(err, "%s: cannot open it: %s", path, strerror(errno));
  if (file->stream && find_width(file)) return file;
  word_vectors_close(file);
  return NULL;
}

void word_vectors_close(word_vectors *file) {
  if (!file) return;
  if (file->stream) gzclose(file->stream);
  free(file->fields.items);
  free(file);
}

int word_vectors_width(const word_vectors *file) { return file->width; }

/* Some of GloVe's words hold spaces, which no token does. */
static bool is_phrase(const word_vectors *file) {
  double number;
  return file->fields.count > file->width + 1 && !parse_number(file->fields.items[1], &number);
}

const char *word_vectors_next(word_vectors *file) {
  while (file->holds_unread_word || read_line(file)) {
    file->holds_unread_word = false;
    if (file->fields.count == file->width + 1) return file->fields.items[0];
    const bool is_of_a_blank = file->fields.count == file->width && strchr(" \t", file->text[0]);
    if (is_of_a_blank || is_phrase(file)) continue;
    error_set(file->err, "%s:%d: the vector has %d numbers, and the first has %d", file->path, file->line,
              file->fields.count - 1, file->width);
    break;
  }
  return NULL;
}

bool word_vectors_read(word_vectors *file, float *vector) {
  for (int i = 0; i < file->width; i++) {
    const char *field = file->fields.items[i + 1];
    double number;
    if (!parse_number(field, &number) || fabs(number) > FLT_MAX)
      return FAIL(file->err, "%s:%d: \"%.40s\" is not a number that a float can hold", file->path, file->line, field);
    vector[i] = (float)number;
  }
  return true;
}
