#include "base/text.h"

#include "base/memory.h"
#include "base/numeric.h"

#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

static locale_t enter_c_locale(void) { return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0)); }

static void leave_c_locale(locale_t previous) {
  const locale_t ours = uselocale(previous);
  if (ours != previous) freelocale(ours);
}

size_t format_list(char *out, size_t capacity, const char *format, va_list arguments) {
  const locale_t previous = enter_c_locale();
  const int length = vsnprintf(out, capacity, format, arguments);
  leave_c_locale(previous);
  return (size_t)max_int(length, 0);
}

size_t format_text(char *out, size_t capacity, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const size_t length = format_list(out, capacity, format, arguments);
  va_end(arguments);
  return length;
}

void append_text(char *out, size_t capacity, const char *format, ...) {
  const size_t used = strlen(out);
  va_list arguments;
  va_start(arguments, format);
  format_list(out + used, capacity - used, format, arguments);
  va_end(arguments);
}

char *new_text(error_state *err, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const size_t capacity = format_list(NULL, 0, format, arguments) + 1;
  va_end(arguments);
  char *text = NEW(err, char, capacity);
  va_start(arguments, format);
  if (text) format_list(text, capacity, format, arguments);
  va_end(arguments);
  return text;
}

void text_add(error_state *err, growing_text *text, const char *added) {
  const size_t length = added ? strlen(added) : 0;
  if (!RESERVE(err, *text, length + 1)) return;
  memcpy(text->items + text->count, added ? added : "", length + 1);
  text->count += (int)length;
}

bool parse_number(const char *text, double *value) {
  if (text[strspn(text, "0123456789+-.eE")] != '\0') return false;
  char *end;
  const locale_t previous = enter_c_locale();
  *value = strtod(text, &end);
  leave_c_locale(previous);
  return end != text && *end == '\0' && isfinite(*value);
}

bool ends_with(const char *text, const char *end) {
  const size_t length = strlen(text);
  const size_t end_length = strlen(end);
  return length >= end_length && same_text(text + length - end_length, end);
}

int find_word(const char *const *words, const char *word) {
  for (int i = 0; words[i]; i++)
    if (same_text(words[i], word)) return i;
  return -1;
}

enum { LONGEST_COMPARED = 40 };

static bool same_letter(char a, char b) { return tolower((unsigned char)a) == tolower((unsigned char)b); }

/* The letters to add, drop, change or swap with a neighbour, whatever their case. */
static int spelling_distance(const char *a, const char *b) {
  const int a_length = (int)strnlen(a, LONGEST_COMPARED);
  const int b_length = (int)strnlen(b, LONGEST_COMPARED);
  int edits[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
  for (int i = 0; i <= a_length; i++)
    for (int j = 0; j <= b_length; j++) {
      edits[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      const int changed = edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
      edits[i][j] = min_int(changed, min_int(edits[i - 1][j], edits[i][j - 1]) + 1);
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
        edits[i][j] = min_int(edits[i][j], edits[i - 2][j - 2] + 1);
    }
  return edits[a_length][b_length];
}

/* A slip in every four letters, or a longer form of the same word, as maxpool2d is. */
static bool is_near(const char *word, const char *known) {
  enum { SHORTEST_STEM = 4 };
  const size_t length = strlen(word);
  const size_t stem = length < strlen(known) ? length : strlen(known);
  return (size_t)spelling_distance(word, known) <= length / 4 ||
         (stem >= SHORTEST_STEM && strncasecmp(word, known, stem) == 0);
}

/* Between equally near words, the one with the same first letter wins. */
static int rank_as_suggestion(const char *word, const char *known) {
  return 2 * spelling_distance(word, known) + !same_letter(*word, *known);
}

bool fail_unknown(error_state *err, const char *kind, const char *word, const char *const *known) {
  if (!known[0]) return FAIL(err, "unknown %s \"%s\"; none is taken here", kind, word);
  const char *nearest = NULL;
  char all[ERROR_CAPACITY / 2] = "";
  for (int i = 0; known[i]; i++) {
    if (is_near(word, known[i]) && (!nearest || rank_as_suggestion(word, known[i]) < rank_as_suggestion(word, nearest)))
      nearest = known[i];
    append_text(all, sizeof all, "%s%s", i ? ", " : "", known[i]);
  }
  if (!nearest) return FAIL(err, "unknown %s \"%s\" (known: %s)", kind, word, all);
  return FAIL(err, "unknown %s \"%s\"; did you mean \"%s\"? (known: %s)", kind, word, nearest, all);
}
