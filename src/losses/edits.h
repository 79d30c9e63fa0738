/* The edits that turn what was wanted into what was recognised. */
#pragma once

#include "base/memory.h"

#include <stdint.h>

enum { NO_SYMBOL = -1 };

typedef struct {
  int32_t wanted, got; /* NO_SYMBOL for an insertion or a deletion */
  int count;
} edit;

typedef LIST(edit) edit_list;

/* Pairs up all the symbols of both, in order and with the fewest edits (Levenshtein), in place of what `steps` held. */
bool align_symbols(error_state *err, const int32_t *wanted, int wanted_length, const int32_t *got, int got_length,
                   edit_list *steps);

/* Appends the steps that change something. */
bool add_edits(error_state *err, const edit_list *steps, edit_list *edits);

/* Merges equal edits, and puts the commonest first. */
void rank_edits(edit_list *edits);
