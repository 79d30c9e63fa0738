/* Strings. Numbers are printed and parsed the same way in every locale. */
#pragma once

#include "base/memory.h"

#include <stdarg.h>
#include <stddef.h>
#include <string.h>

/* As snprintf and vsnprintf. */
PRINTF_LIKE(3) size_t format_text(char *out, size_t capacity, const char *format, ...);
size_t format_list(char *out, size_t capacity, const char *format, va_list arguments);
PRINTF_LIKE(3) void append_text(char *out, size_t capacity, const char *format, ...);

/* A string that the caller frees. */
PRINTF_LIKE(2) char *new_text(error_state *err, const char *format, ...);

/* Text that grows. Its owner frees the items, which end with a NUL once anything has been added. NULL adds nothing. */
typedef LIST(char) growing_text;
void text_add(error_state *err, growing_text *text, const char *added);

/* False unless the whole text is one finite decimal number. */
bool parse_number(const char *text, double *value);

static inline bool same_text(const char *a, const char *b) { return strcmp(a, b) == 0; }
static inline bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }
bool ends_with(const char *text, const char *end);

/* Word lists end with NULL. Returns the word's position, or -1. */
int find_word(const char *const *words, const char *word);

/* Reports that `word` is not a known `kind`, with the nearest of `known` if that is near. */
bool fail_unknown(error_state *err, const char *kind, const char *word, const char *const *known);
