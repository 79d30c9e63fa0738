#include "inputs/lines/alphabet.h"

#include "base/text.h"

#include <utf8proc.h>

char *alphabet_collect(error_state *err, const field *texts, int count) {
  enum { CODE_POINTS = 0x110000 };
  bool *seen = NEW(err, bool, CODE_POINTS);
  if (!seen) return NULL;
  for (int example = 0; example < count; example++)
    for (int i = 0; i < texts->lengths[example]; i++) seen[field_integers(texts, example)[i]] = true;
  code_points found = {0};
  for (int32_t code = 0; code < CODE_POINTS; code++)
    if (seen[code] && !APPEND(err, found, code)) break;
  if (found.count == 0) error_set(err, "%s: every transcription is empty", texts->source);
  char *utf8 = err->failed ? NULL : encode_utf8(err, found.items, found.count);
  free(found.items);
  free(seen);
  return utf8;
}

bool alphabet_of(error_state *err, const tree *description, alphabet *known) {
  *known = (alphabet){0};
  const tree *stored = tree_get(description, "alphabet"), *loss = tree_get(description, "loss");
  objective goal;
  if (!stored || !loss) return true;
  if (!tree_expect(err, stored, TREE_SCALAR) || !objective_read(err, loss, &goal) ||
      !decode_utf8(err, stored->text, strlen(stored->text), &known->characters))
    return false;
  known->first_class = goal.ctc.blank == CLEAT_BLANK_FIRST;
  for (int i = 1; i < known->characters.count; i++)
    if (known->characters.items[i - 1] >= known->characters.items[i])
      return FAIL_AT(err, stored, "the alphabet is out of order");
  return true;
}

static int by_code(const void *a, const void *b) { return *(const int32_t *)a - *(const int32_t *)b; }

int alphabet_class(const alphabet *known, int32_t character) {
  const int32_t *all = known->characters.items;
  const int32_t *found = all ? bsearch(&character, all, (size_t)known->characters.count, sizeof *all, by_code) : NULL;
  return found ? (int)(found - all) + known->first_class : -1;
}

character_label label_character(int32_t character) {
  character_label label;
  uint8_t utf8[5] = {0};
  utf8proc_encode_char(character, utf8);
  format_text(label.text, sizeof label.text, "\"%s\" (U+%04X)", (const char *)utf8, (unsigned)character);
  return label;
}
