/* The characters that a recogniser knows, and the classes that stand for them. */
#pragma once

#include "base/notice.h"
#include "base/tree.h"
#include "data/batches.h"
#include "io/unicode.h"

typedef struct {
  code_points characters; /* rising; the caller frees the items */
  int first_class;        /* 1 after a blank that comes first, and otherwise 0 */
} alphabet;

/* Drops from a set's texts what leaves no ink and shapes no neighbour, and makes every other blank a plain space. It
 * spares the characters of `known`, which may be empty. */
bool remove_inkless(const alphabet *known, cleat_dataset *lines, const listener *notices);

/* Whether a report must give its code point, since it would show as nothing or as a space. */
bool is_invisible(int32_t character);

/* The distinct code points of a set's texts, and those of `kept`. */
bool alphabet_collect(const cleat_dataset *lines, const alphabet *kept, code_points *characters);

/* From a scalar that holds them in order. */
bool alphabet_read(error_state *err, const tree *stored, code_points *characters);

static inline int alphabet_blank(const alphabet *known) { return known->first_class ? 0 : known->characters.count; }

/* -1 for a character that it lacks. */
int alphabet_class(const alphabet *known, int32_t character);

static inline int32_t alphabet_character(const alphabet *known, int label) {
  return known->characters.items[label - known->first_class];
}

/* Gives a set the classes of its texts as targets. A character outside the alphabet has no class, so the loss leaves it
 * out. The error rate does not. */
bool encode_texts(const alphabet *known, cleat_dataset *lines, const listener *notices);

/* Classes as text in reading order, which the caller frees. */
char *labels_to_text(error_state *err, const alphabet *known, const double *labels, int count);

/* Tells of characters that are in the alphabet only through lines that were skipped or held out. */
bool report_untrained_characters(const alphabet *known, const selection *train, const listener *notices);
