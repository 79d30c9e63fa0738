#include "base/text.h"

#include "base/memory.h"
#include "base/numeric.h"

#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>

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

/* Ranks suggestions: by edit distance, and then by sharing the first letter. */
static int spelling_distance(const char *a, const char *b) {
  enum { LONGEST = 40 };
  const int a_length = (int)strnlen(a, LONGEST);
  const int b_length = (int)strnlen(b, LONGEST);
  int row[LONGEST + 1];
  for (int j = 0; j <= LONGEST; j++) row[j] = j;
  for (int i = 1; i <= a_length; i++) {
    int diagonal = row[0]++;
    for (int j = 1; j <= b_length; j++) {
      const int substituted = diagonal + (a[i - 1] != b[j - 1]);
      diagonal = row[j];
      row[j] = min_int(substituted, min_int(row[j], row[j - 1]) + 1);
    }
  }
  return 2 * row[b_length] + (a[0] != b[0]);
}

bool fail_unknown(error_state *err, const char *kind, const char *word, const char *const *known) {
  if (!known[0]) return FAIL(err, "unknown %s \"%s\"; none is taken here", kind, word);
  const char *nearest = known[0];
  char all[ERROR_CAPACITY / 2] = "";
  for (int i = 0; known[i]; i++) {
    if (spelling_distance(word, known[i]) < spelling_distance(word, nearest)) nearest = known[i];
    append_text(all, sizeof all, "%s%s", i ? ", " : "", known[i]);
  }
  return FAIL(err, "unknown %s \"%s\"; did you mean \"%s\"? (known: %s)", kind, word, nearest, all);
}
