/* Lines of text as code points. */
#pragma once

#include "base/memory.h"
#include "io/text_file.h"

#include <stdint.h>

typedef LIST(int32_t) code_points;

/* Appends to `text`, whose items the caller frees. */
bool decode_utf8(error_state *err, const char *utf8, size_t size, code_points *text);

/* The caller frees the string. */
char *encode_utf8(error_state *err, const int32_t *text, int length);

/* NFC, NFD, NFKC and NFKD. The caller frees the string. */
typedef enum { COMPOSED, DECOMPOSED, COMPATIBLY_COMPOSED, COMPATIBLY_DECOMPOSED, AS_WRITTEN } normal_form;
char *normalize_utf8(error_state *err, const char *utf8, normal_form form);

/* By the rules that no language changes. The caller frees the string. */
char *lowercase_utf8(error_state *err, const char *utf8);

/* Trims a text, and makes each run of spaces or control characters in it one space. The result, which may replace the
 * text, ends with a NUL. Returns its length. */
size_t collapse_blanks(const char *utf8, size_t size, char *collapsed);

bool reads_from_the_right(const int32_t *text, int length);

/* Such as ")" for "(", or else the character itself. */
int32_t mirror_image_of(int32_t character);

/* Turns reading order into the left-to-right order of the page, or back. Left-to-right text stays as it is. */
bool swap_visual_order(error_state *err, int32_t *text, int length);

/* The same, with a number for each character that moves with it. */
bool swap_visual_order_of(error_state *err, int32_t *text, int *followers, int length);

/* The bytes of a text's first characters. */
int utf8_prefix_size(const char *utf8, int characters);

/* The columns that it takes in a terminal. */
int display_width(const char *utf8);
