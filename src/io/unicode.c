#include "io/unicode.h"

#include <fribidi.h>
#include <string.h>
#include <utf8proc.h>

enum { BYTE_ORDER_MARK = 0xfeff, LONGEST_SEQUENCE = 4 };

bool decode_utf8(error_state *err, const char *utf8, size_t size, code_points *text) {
  for (size_t at = 0; at < size;) {
    int32_t code;
    const utf8proc_ssize_t used = utf8proc_iterate((const uint8_t *)utf8 + at, (utf8proc_ssize_t)(size - at), &code);
    if (used <= 0 || code == 0) return FAIL(err, "it is not UTF-8 text, from byte %zu; iconv can convert it", at);
    if (!APPEND(err, *text, code)) return false;
    at += (size_t)used;
  }
  return true;
}

char *encode_utf8(error_state *err, const int32_t *text, int length) {
  char *utf8 = allocate(err, (size_t)length + 1, LONGEST_SEQUENCE);
  char *end = utf8;
  for (int i = 0; utf8 && i < length; i++) end += utf8proc_encode_char(text[i], (uint8_t *)end);
  return utf8;
}

static bool breaks_line(int32_t code) {
  return (code >= '\n' && code <= '\r') || code == 0x85 || code == 0x2028 || code == 0x2029;
}

static bool is_blank(int32_t code) {
  return code == '\t' || code == BYTE_ORDER_MARK || breaks_line(code) ||
         utf8proc_category(code) == UTF8PROC_CATEGORY_ZS;
}

static bool trim(error_state *err, code_points *text) {
  int first = 0;
  while (text->count > 0 && is_blank(text->items[text->count - 1])) text->count--;
  while (first < text->count && is_blank(text->items[first])) first++;
  text->count -= first;
  for (int i = 0; i < text->count; i++) {
    const int32_t code = text->items[i] = text->items[first + i];
    if (breaks_line(code)) return FAIL(err, "it holds more than one line of text");
    if (code != '\t' && utf8proc_category(code) == UTF8PROC_CATEGORY_CC)
      return FAIL(err, "it holds the control character U+%04X", (unsigned)code);
  }
  return true;
}

bool transcription_read(error_state *err, const char *path, text_encoding encoding, code_points *text, bool *guessed) {
  text_file file;
  if (!text_file_read(err, path, LARGEST_DESCRIPTION, encoding, &file)) return false;
  *guessed = file.guessed;
  char *composed = (char *)utf8proc_NFC((const uint8_t *)file.utf8);
  if (!composed) error_set(err, "out of host memory");
  text->count = 0;
  const bool read = composed && decode_utf8(err, composed, strlen(composed), text) && trim(err, text);
  free(composed);
  free(file.utf8);
  return read || FAIL_WITHIN(err, "%s", path);
}

bool swap_visual_order(error_state *err, int32_t *text, int length) {
  FriBidiChar *characters = (FriBidiChar *)text;
  int right_to_left = 0;
  int left_to_right = 0;
  for (int i = 0; i < length; i++) {
    const FriBidiCharType type = fribidi_get_bidi_type(characters[i]);
    if (FRIBIDI_IS_LETTER(type)) ++*(FRIBIDI_IS_RTL(type) ? &right_to_left : &left_to_right);
  }
  if (right_to_left == 0) return true;

  /* Unicode goes by the first letter, which reordering moves. The majority is the same both ways. */
  FriBidiParType base = right_to_left >= left_to_right ? FRIBIDI_PAR_RTL : FRIBIDI_PAR_LTR;
  FriBidiCharType *types = NEW(err, FriBidiCharType, length);
  FriBidiBracketType *brackets = NEW(err, FriBidiBracketType, length);
  FriBidiLevel *levels = NEW(err, FriBidiLevel, length);
  if (!err->failed) {
    fribidi_get_bidi_types(characters, length, types);
    fribidi_get_bracket_types(characters, length, types, brackets);
    const bool levelled = fribidi_get_par_embedding_levels_ex(types, brackets, length, &base, levels);
    if (levelled) fribidi_shape_mirroring(levels, length, characters);
    if (!levelled || !fribidi_reorder_line(0, types, length, 0, base, levels, characters, NULL))
      error_set(err, "the text cannot be reordered");
  }
  free(types);
  free(brackets);
  free(levels);
  return !err->failed;
}

int utf8_prefix_size(const char *utf8, int characters) {
  int size = 0;
  for (; utf8[size]; size++) {
    const bool continues = ((uint8_t)utf8[size] & 0xc0) == 0x80;
    if (!continues && characters-- == 0) break;
  }
  return size;
}

int display_width(const char *utf8) {
  int width = 0;
  while (*utf8) {
    int32_t code;
    const utf8proc_ssize_t used = utf8proc_iterate((const uint8_t *)utf8, -1, &code);
    width += used > 0 ? utf8proc_charwidth(code) : 1;
    utf8 += used > 0 ? used : 1;
  }
  return width;
}
