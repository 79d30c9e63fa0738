/* The characters that a recogniser knows, and the classes that stand for them. */
#pragma once

#include "data/field.h"
#include "io/unicode.h"
#include "model/model.h"

typedef struct {
  code_points characters; /* rising; the caller frees the items */
  int first_class;        /* 1 after a blank that comes first, and otherwise 0 */
} alphabet;

/* The distinct code points of a field of texts, as UTF-8 that the caller frees. */
char *alphabet_collect(error_state *err, const field *texts, int count);

/* From a model's description. It has no characters if the model does not read lines. */
bool alphabet_of(error_state *err, const tree *description, alphabet *known);

/* -1 for a character that it lacks. */
int alphabet_class(const alphabet *known, int32_t character);

static inline int32_t alphabet_character(const alphabet *known, int label) {
  return known->characters.items[label - known->first_class];
}

/* Such as `"é" (U+00E9)`; lives until the end of the calling statement. */
typedef struct {
  char text[24];
} character_label;
character_label label_character(int32_t character);
