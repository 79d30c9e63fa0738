#include "io/unicode.h"

#include <fribidi.h>
#include <string.h>
#include <unicode/ucasemap.h>
#include <utf8proc.h>

enum { LONGEST_SEQUENCE = 4 };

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

char *normalize_utf8(error_state *err, const char *utf8, normal_form form) {
  static utf8proc_uint8_t *(*const normalizers[])(const utf8proc_uint8_t *) = {utf8proc_NFC, utf8proc_NFD,
                                                                               utf8proc_NFKC, utf8proc_NFKD};
  char *normal = form == AS_WRITTEN ? strdup(utf8) : (char *)normalizers[form]((const uint8_t *)utf8);
  if (normal) return normal;
  code_points text = {0};
  if (decode_utf8(err, utf8, strlen(utf8), &text)) error_set(err, "out of host memory");
  free(text.items);
  return NULL;
}

char *lowercase_utf8(error_state *err, const char *utf8) {
  enum { GREATEST_GROWTH = 2 };
  const size_t room = GREATEST_GROWTH * strlen(utf8) + 1;
  char *lower = NEW(err, char, room);
  if (!lower) return NULL;
  UErrorCode status = U_ZERO_ERROR;
  UCaseMap *map = ucasemap_open("", 0, &status);
  ucasemap_utf8ToLower(map, lower, (int32_t)room, utf8, -1, &status);
  ucasemap_close(map);
  if (U_SUCCESS(status)) return lower;
  error_set(err, "the text cannot be put in lower case: %s", u_errorName(status));
  free(lower);
  return NULL;
}

static int count_letters(const int32_t *text, int length, bool right_to_left) {
  int count = 0;
  for (int i = 0; i < length; i++) {
    const FriBidiCharType type = fribidi_get_bidi_type((FriBidiChar)text[i]);
    count += FRIBIDI_IS_LETTER(type) && (FRIBIDI_IS_RTL(type) != 0) == right_to_left;
  }
  return count;
}

/* Unicode goes by the first letter, which reordering moves. The majority is the same both ways. */
bool reads_from_the_right(const int32_t *text, int length) {
  const int right_to_left = count_letters(text, length, true);
  return right_to_left > 0 && right_to_left >= count_letters(text, length, false);
}

int32_t mirror_image_of(int32_t character) {
  FriBidiChar mirrored;
  fribidi_get_mirror_char((FriBidiChar)character, &mirrored);
  return (int32_t)mirrored;
}

bool swap_visual_order(error_state *err, int32_t *text, int length) {
  return swap_visual_order_of(err, text, NULL, length);
}

bool swap_visual_order_of(error_state *err, int32_t *text, int *followers, int length) {
  FriBidiChar *characters = (FriBidiChar *)text;
  if (count_letters(text, length, true) == 0) return true;
  FriBidiParType base = reads_from_the_right(text, length) ? FRIBIDI_PAR_RTL : FRIBIDI_PAR_LTR;
  FriBidiCharType *types = NEW(err, FriBidiCharType, length);
  FriBidiBracketType *brackets = NEW(err, FriBidiBracketType, length);
  FriBidiLevel *levels = NEW(err, FriBidiLevel, length);
  if (!err->failed) {
    fribidi_get_bidi_types(characters, length, types);
    fribidi_get_bracket_types(characters, length, types, brackets);
    const bool levelled = fribidi_get_par_embedding_levels_ex(types, brackets, length, &base, levels);
    if (levelled) fribidi_shape_mirroring(levels, length, characters);
    if (!levelled || !fribidi_reorder_line(0, types, length, 0, base, levels, characters, followers))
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

/* The length of a space, a control character or a no-break space; otherwise 0. */
static size_t blank_size(const uint8_t *at, size_t left) {
  return *at <= ' ' || *at == 0x7f ? 1 : left >= 2 && at[0] == 0xc2 && at[1] <= 0xa0 ? 2 : 0;
}

size_t collapse_blanks(const char *utf8, size_t size, char *collapsed) {
  size_t length = 0;
  for (size_t at = 0; at < size;) {
    const size_t blank = blank_size((const uint8_t *)utf8 + at, size - at);
    if (!blank)
      collapsed[length++] = utf8[at];
    else if (length > 0 && collapsed[length - 1] != ' ')
      collapsed[length++] = ' ';
    at += blank ? blank : 1;
  }
  if (length > 0 && collapsed[length - 1] == ' ') length--;
  collapsed[length] = '\0';
  return length;
}
