/* Lines of text as code points. */
#pragma once

#include "base/memory.h"
#include "io/text_file.h"

#include <stdint.h>

typedef LIST(int32_t) code_points;

/* Each appends to `text`, whose items the caller frees. */
bool decode_utf8(error_state *err, const char *utf8, size_t size, code_points *text);

/* One line, trimmed and normalised to NFC. `guessed` is as for a text_file. */
bool transcription_read(error_state *err, const char *path, text_encoding encoding, code_points *text, bool *guessed);

/* The caller frees the string. */
char *encode_utf8(error_state *err, const int32_t *text, int length);

/* Turns reading order into the left-to-right order of the page, or back. Left-to-right text stays as it is. */
bool swap_visual_order(error_state *err, int32_t *text, int length);

/* The bytes of a text's first characters. */
int utf8_prefix_size(const char *utf8, int characters);

/* The columns that it takes in a terminal. */
int display_width(const char *utf8);
