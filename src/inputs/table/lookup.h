/* Finding a column's name or a category among many, exactly or as someone else might type it. */
#pragma once

#include "base/tree.h"

/* What two texts have in common if they are taken for the same. The caller frees it. */
typedef char *fold_function(error_state *err, const char *text);

/* Drops letter case, Unicode form, spaces, underscores, hyphens and full stops. */
fold_function fold_name;

/* Keeps A- apart from A, and 1-2 from 12. A number is its value, with every digit of a whole one. */
fold_function fold_value;

/* How models of format 1 match a value: as a name, or as a double. */
fold_function fold_value_as_released;

bool names_match(error_state *err, const char *a, const char *b);

typedef struct {
  const char *text;
  int position;
} lookup_entry;

typedef LIST(lookup_entry) lookup_entries;

/* Zeroed but for `fold`, it is empty. Add the texts, which must outlive it, and then sort it. */
typedef struct {
  fold_function *fold;
  lookup_entries exact, folded;
} lookup;

bool lookup_add(error_state *err, lookup *index, const char *text);
void lookup_sort(lookup *index);
void lookup_clear(lookup *index);

/* Of a list of scalars. Clear it even after a failure. */
bool lookup_of_list(error_state *err, const tree *list, fold_function *fold, lookup *index);

typedef struct {
  int position; /* or -1 */
  int rival;    /* another that matches as well, or -1 */
  bool is_exact;
} lookup_match;

lookup_match lookup_find(error_state *err, const lookup *index, const char *text);

/* The position of the one text that matches, or -1. */
static inline int only_match(lookup_match match) { return match.rival < 0 ? match.position : -1; }

/* Two texts that fold alike, if there are any. */
lookup_match lookup_find_twins(const lookup *index);
