#include "inputs/alphabet.h"

#include "base/text.h"

#include <utf8proc.h>

bool alphabet_collect(const cleat_dataset *lines, const alphabet *kept, code_points *characters) {
  enum { CODE_POINTS = 0x110000 };
  error_state *err = &lines->ctx->error;
  const field *texts = &lines->texts;
  bool *seen = NEW(err, bool, CODE_POINTS);
  if (!seen) return false;
  for (int line = 0; line < lines->count; line++)
    for (int i = 0; i < texts->lengths[line]; i++) seen[field_integers(texts, line)[i]] = true;
  for (int i = 0; i < kept->characters.count; i++) seen[kept->characters.items[i]] = true;
  for (int32_t code = 0; code < CODE_POINTS; code++)
    if (seen[code] && !APPEND(err, *characters, code)) break;
  free(seen);
  if (characters->count == 0) error_set(err, "%s: every transcription is empty", texts->source);
  return !err->failed;
}

tree *alphabet_to_tree(error_state *err, const alphabet *known, const char *origin) {
  char *characters = encode_utf8(err, known->characters.items, known->characters.count);
  tree *stored = characters ? tree_create(err, TREE_SCALAR, characters, origin) : NULL;
  free(characters);
  return stored;
}

bool alphabet_read(error_state *err, const tree *stored, alphabet *known, encoding *input) {
  code_points *characters = &known->characters;
  if (!tree_expect(err, stored, TREE_SCALAR)) return false;
  if (!decode_utf8(err, stored->text, strlen(stored->text), characters)) return false;
  for (int i = 1; i < characters->count; i++)
    if (characters->items[i - 1] >= characters->items[i]) return FAIL_AT(err, stored, "the alphabet is out of order");
  known->first_class = input->needs.blank_first;
  input->alphabet = known;
  input->names_classes = true;
  input->classes = characters->count + 1;
  return true;
}

static int by_code(const void *a, const void *b) { return *(const int32_t *)a - *(const int32_t *)b; }

int alphabet_class(const alphabet *known, int32_t character) {
  const int32_t *all = known->characters.items;
  const int32_t *found = all ? bsearch(&character, all, (size_t)known->characters.count, sizeof *all, by_code) : NULL;
  return found ? (int)(found - all) + known->first_class : -1;
}

static bool is_blank(int32_t character) {
  return character == '\t' || utf8proc_category(character) == UTF8PROC_CATEGORY_ZS;
}

bool is_invisible(int32_t character) {
  return character != ' ' && (is_blank(character) || utf8proc_get_property(character)->ignorable);
}

/* The joiners, and the selectors of a letter's variant. */
static bool shapes_its_neighbours(int32_t c) {
  return c == 0x200c || c == 0x200d || (c >= 0x180b && c <= 0x180f) || (c >= 0xfe00 && c <= 0xfe0f) ||
         (c >= 0xe0100 && c <= 0xe01ef);
}

enum { NOTHING = -1 };

/* A soft hyphen is printed where it ends a line. */
static int32_t inked_form(int32_t character, bool is_at_an_end) {
  enum { SOFT_HYPHEN = 0xad };
  if (!is_invisible(character) || shapes_its_neighbours(character)) return character;
  if (character == SOFT_HYPHEN && is_at_an_end) return character;
  return is_blank(character) ? ' ' : NOTHING;
}

static bool add_once(error_state *err, code_points *characters, int32_t character) {
  for (int i = 0; i < characters->count; i++)
    if (characters->items[i] == character) return true;
  return APPEND(err, *characters, character);
}

typedef struct {
  char text[ERROR_CAPACITY / 2];
} character_list;

/* As many as fit, each like ` "é" (U+00E9)`. */
static character_list list_characters(const code_points *characters) {
  enum { ROOM_FOR_ONE = 48 };
  character_list list = {""};
  for (int i = 0; i < characters->count && strlen(list.text) + ROOM_FOR_ONE < sizeof list.text; i++) {
    uint8_t utf8[5] = {0};
    utf8proc_encode_char(characters->items[i], utf8);
    const unsigned code = (unsigned)characters->items[i];
    if (is_invisible(characters->items[i]))
      append_text(list.text, sizeof list.text, " U+%04X", code);
    else
      append_text(list.text, sizeof list.text, " \"%s\" (U+%04X)", (const char *)utf8, code);
  }
  return list;
}

/* Returns the new length. Spaces that come to stand at an end go too. */
static int keep_inked(error_state *err, const alphabet *known, int32_t *text, int length, code_points *changed) {
  int kept = 0;
  for (int i = 0; i < length; i++) {
    const bool is_known = alphabet_class(known, text[i]) >= 0;
    const int32_t form = is_known ? text[i] : inked_form(text[i], i == 0 || i == length - 1);
    if (form != text[i]) add_once(err, changed, text[i]);
    if (form != NOTHING && (form != ' ' || kept > 0 || i == 0)) text[kept++] = form;
  }
  while (kept > 0 && kept < length && text[kept - 1] == ' ') kept--;
  return kept;
}

bool remove_inkless(const alphabet *known, cleat_dataset *lines, const listener *notices) {
  error_state *err = &lines->ctx->error;
  field *texts = &lines->texts;
  lines->texts_checksum = field_checksum(err, texts, lines->count);
  code_points changed = {0};
  for (int line = 0; line < lines->count; line++) {
    int32_t *text = (int32_t *)texts->values + texts->starts[line];
    texts->lengths[line] = keep_inked(err, known, text, texts->lengths[line], &changed);
  }
  if (changed.count)
    notify(notices, "%s: these leave no ink, so they are dropped, or if blank become a space:%s", texts->source,
           list_characters(&changed).text);
  free(changed.items);
  return !err->failed;
}

bool encode_texts(const alphabet *known, cleat_dataset *lines, const listener *notices) {
  error_state *err = &lines->ctx->error;
  const field *texts = &lines->texts;
  code_points unknown = {0};
  int unknown_uses = 0;
  field_begin_ragged(err, &lines->targets, texts->source, HOLDS_INTEGERS, SHAPE(1), lines->count);
  for (int line = 0; line < lines->count && !err->failed; line++) {
    const int32_t *text = field_integers(texts, line);
    int32_t *labels = field_append(err, &lines->targets, line, texts->lengths[line]);
    int count = 0;
    for (int i = 0; labels && i < texts->lengths[line]; i++) {
      const int label = alphabet_class(known, text[i]);
      if (label >= 0)
        labels[count++] = label;
      else if (add_once(err, &unknown, text[i]))
        unknown_uses++;
    }
    lines->targets.lengths[line] = count;
  }
  if (unknown.count)
    notify(notices, "%s: the alphabet lacks %d of its characters, and their %d uses count as errors:%s", texts->source,
           unknown.count, unknown_uses, list_characters(&unknown).text);
  free(unknown.items);
  return !err->failed;
}

bool check_alphabet_outputs(error_state *err, const encoding *input, shape output) {
  return last_dim(output) == input->classes ||
         FAIL(err,
              "the model has %d outputs, but ctc needs %d for the alphabet and the blank; end it with a dense layer "
              "without units",
              last_dim(output), input->classes);
}

int32_t character_of_label(const encoding *input, int32_t label) { return alphabet_character(input->alphabet, label); }

char *describe_character(error_state *err, int32_t character) {
  return is_invisible(character) ? new_text(err, "U+%04X", (unsigned)character) : encode_utf8(err, &character, 1);
}

char *describe_transcript(error_state *err, const encoding *input, const double *labels, int count) {
  const alphabet *known = input->alphabet;
  int32_t *characters = NEW(err, int32_t, count);
  if (!characters) return NULL;
  for (int i = 0; i < count; i++) characters[i] = alphabet_character(known, (int)labels[i]);
  const bool is_in_order = !known->is_in_page_order || swap_visual_order(err, characters, count);
  char *text = is_in_order ? encode_utf8(err, characters, count) : NULL;
  free(characters);
  return text;
}

static void mark_labels(const field *targets, int line, bool *marks, bool value) {
  for (int i = 0; i < targets->lengths[line]; i++) marks[field_integers(targets, line)[i]] = value;
}

bool report_untrained_characters(const encoding *input, const selection *train, const listener *notices) {
  const alphabet *known = input->alphabet;
  error_state *err = &train->dataset->ctx->error;
  const field *targets = &train->dataset->targets;
  bool *is_untrained = NEW(err, bool, known->characters.count + 1);
  if (!is_untrained) return false;
  for (int line = 0; line < train->dataset->count; line++) mark_labels(targets, line, is_untrained, true);
  for (int i = 0; i < train->count; i++) mark_labels(targets, train->examples[i], is_untrained, false);
  code_points untrained = {0};
  for (int i = 0; i < known->characters.count; i++)
    if (is_untrained[i + known->first_class] && !APPEND(err, untrained, known->characters.items[i])) break;
  if (untrained.count)
    notify(notices, "%s: these characters occur only in %s that are not trained on, so this run cannot teach them:%s",
           targets->source, known->is_in_page_order ? "lines" : "examples", list_characters(&untrained).text);
  free(is_untrained);
  free(untrained.items);
  return !err->failed;
}

static int class_before(const encoding *before, const encoding *now, int label) {
  if (label == alphabet_blank(now->alphabet)) return alphabet_blank(before->alphabet);
  return alphabet_class(before->alphabet, alphabet_character(now->alphabet, label));
}

bool plan_alphabet_carry(error_state *err, const encoding *before, const encoding *now, const char *path,
                         const listener *notices, carry_plan *plan) {
  plan->classes = NEW(err, int, now->classes);
  if (!plan->classes) return false;
  int kept = 0;
  for (int label = 0; label < now->classes; label++) {
    plan->classes[label] = class_before(before, now, label);
    kept += plan->classes[label] >= 0;
  }
  const int added = now->classes - kept;
  const int dropped = before->classes - kept;
  const int kept_characters = kept - 1; /* without the blank */
  if (added || dropped)
    notify(notices, "%s: keeping %d shared characters, adding %d, and dropping %d that the training text lacks", path,
           kept_characters, added, dropped);
  return true;
}
