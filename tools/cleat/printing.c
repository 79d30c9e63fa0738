#include "printing.h"

#include <math.h>
#include <stdbool.h>
#include <utf8proc.h>

/* Control characters, and those that reorder the rest of a line. */
static bool steers_a_terminal(int32_t code) {
  return utf8proc_category(code) == UTF8PROC_CATEGORY_CC || (code >= 0x202a && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

void print_as_plain_text(FILE *stream, const char *text) {
  for (utf8proc_ssize_t size; *text; text += size > 0 ? size : 1) {
    utf8proc_int32_t code;
    size = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &code);
    if (size > 0 && (code == '\t' || code == '\n' || !steers_a_terminal(code)))
      fwrite(text, 1, (size_t)size, stream);
    else if (size > 1)
      fprintf(stream, "\\u%04x", (unsigned)code);
    else
      fprintf(stream, "\\x%02x", (unsigned char)*text);
  }
}

void print_json_number(double value) {
  if (isfinite(value))
    printf("%.9g", value);
  else
    fputs("null", stdout);
}

void print_json_text(const char *text) {
  putchar('"');
  for (utf8proc_ssize_t size; *text; text += size > 0 ? size : 1) {
    utf8proc_int32_t code;
    size = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &code);
    if (size < 0 || steers_a_terminal(code) || code == '"' || code == '\\')
      printf("\\u%04x", size < 0 ? 0xfffdU : (unsigned)code);
    else
      fwrite(text, 1, (size_t)size, stdout);
  }
  putchar('"');
}
