/* The characters that a recogniser knows, and the classes that stand for them. */
#pragma once

#include "inputs/input.h"
#include "io/unicode.h"

struct alphabet {
  code_points characters; /* rising; the caller frees the items */
  int first_class;        /* 1 after a blank that comes first, and otherwise 0 */
  bool is_in_page_order;  /* as its transcriptions are, and not in reading order */
};

/* Drops from a set's texts what leaves no ink and shapes no neighbour, and makes every other blank a plain space. It
 * spares the characters of `known`, which may be empty. */
bool remove_inkless(const alphabet *known, cleat_dataset *lines, const listener *notices);

/* Whether a report must give its code point, since it would show as nothing or as a space. */
bool is_invisible(int32_t character);

/* The distinct code points of a set's texts, and those of `kept`. */
bool alphabet_collect(const cleat_dataset *lines, const alphabet *kept, code_points *characters);

/* As a scalar that holds them in order, which the caller owns. */
tree *alphabet_to_tree(error_state *err, const alphabet *known, const char *origin);

/* From such a scalar, for an encoding that then points to it. The caller frees its characters even after a failure. */
bool alphabet_read(error_state *err, const tree *stored, alphabet *known, encoding *input);

static inline int alphabet_blank(const alphabet *known) { return known->first_class ? 0 : known->characters.count; }

/* -1 for a character that it lacks. */
int alphabet_class(const alphabet *known, int32_t character);

static inline int32_t alphabet_character(const alphabet *known, int label) {
  return known->characters.items[label - known->first_class];
}

/* Gives a set the classes of its texts as targets. A character outside the alphabet has no class, so the loss leaves it
 * out. The error rate does not. */
bool encode_texts(const alphabet *known, cleat_dataset *lines, const listener *notices);

/* Members of an input type, or parts of them, for an encoding that has an alphabet. */
bool check_alphabet_outputs(error_state *err, const encoding *input, shape output);
bool report_untrained_characters(const encoding *input, const selection *train, const listener *notices);
char *describe_transcript(error_state *err, const encoding *input, const double *labels, int count);
int32_t character_of_label(const encoding *input, int32_t label);
char *describe_character(error_state *err, int32_t character);
bool plan_alphabet_carry(error_state *err, const encoding *before, const encoding *now, const char *path,
                         const listener *notices, carry_plan *plan);
