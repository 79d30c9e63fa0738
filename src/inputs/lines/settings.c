#include "inputs/lines/settings.h"

#include "base/options.h"
#include "base/text.h"
#include "inputs/lines/augment.h"

static const char *const scaling_names[] = {"area", "kraken", "kraken_boxes", NULL};
static const char *const form_names[] = {"NFC", "NFD", "NFKC", "NFKD", "none", NULL};
static const char *const whitespace_names[] = {"keep", "collapse", "remove", NULL};
static const char *const alphabet_names[] = {"new", "keep", NULL};

static const option line_options[] = {
    INT_OPTION(line_settings, height, 0, BETWEEN(1, TALLEST_LINE)),
    WORD_OPTION(line_settings, scaling, scaling_names),
    FLAG_OPTION(line_settings, contrast, false),
    WORD_OPTION(line_settings, normalization, form_names),
    WORD_OPTION(line_settings, whitespace, whitespace_names),
    WORD_OPTION(line_settings, alphabet, alphabet_names),
};
static const option_table line_option_table = OPTION_TABLE("lines", line_settings, line_options);

const tree *line_paths_of(const tree *entry) { return tree_get(entry, tree_get(entry, "pages") ? "pages" : "lines"); }

line_settings settings_for(const tree *entry) {
  return (line_settings){.height = tree_get(entry, "pages") ? DEFAULT_PAGE_LINE_HEIGHT : DEFAULT_LINE_HEIGHT};
}

static bool read_augmentation(error_state *err, const tree *given, line_settings *settings) {
  static const char *const kinds[] = {"print", "handwriting", NULL};
  static const augmentation *const augmentations[] = {&print_augmentation, &handwriting_augmentation};
  if (!given || !tree_expect(err, given, TREE_SCALAR)) return !given;
  const int kind = find_word(kinds, given->text);
  bool augments = true;
  if (kind < 0 && !read_flag(&(error_state){0}, given, &augments))
    return FAIL_AT(err, given, "augment must be true, false, print or handwriting, not \"%s\"", given->text);
  settings->augmentation = augments ? augmentations[kind < 0 ? 0 : kind] : NULL;
  return true;
}

static bool read_replacements(error_state *err, const tree *given, line_settings *settings) {
  if (!given || !tree_expect(err, given, TREE_MAPPING)) return !given;
  for (int i = 0; i < given->children.count; i++) {
    const tree *replacement = given->children.items[i];
    if (!*replacement->key) return FAIL_AT(err, replacement, "replace cannot replace an empty text");
    if (!tree_expect(err, replacement, TREE_SCALAR)) return false;
  }
  settings->replace = given;
  return true;
}

bool settings_read(error_state *err, const tree *entry, line_settings *settings) {
  static const char *const others[] = {"lines", "pages", "encoding", "augment", "replace", NULL};
  if (!options_read(err, &line_option_table, settings, entry, others) || !check_entry_encoding(err, entry))
    return false;
  if (tree_get(entry, "lines") && tree_get(entry, "pages"))
    return FAIL_AT(err, tree_get(entry, "pages"), "give lines or pages, not both; either one reads both kinds of file");
  if (tree_get(entry, "encoding")) settings->saved_as.given = tree_get(entry, "encoding")->text;
  settings->prefers_pages = tree_get(entry, "pages") != NULL;
  return read_augmentation(err, tree_get(entry, "augment"), settings) &&
         read_replacements(err, tree_get(entry, "replace"), settings);
}

bool settings_of_model(error_state *err, const encoding *input, line_settings *settings) {
  const tree *kept = tree_get(input->kept, "lines");
  *settings = (line_settings){.saved_as.fallback = input->text_encoding};
  if (kept && !settings_read(err, kept, settings)) return false;
  settings->height = input->example.dims[1];
  return settings->height <= TALLEST_LINE || FAIL_AT(err, input->kept, "a line is at most %d high", TALLEST_LINE);
}

void copy_kept_settings(error_state *err, const tree *from, tree *to) {
  static const char *const keys[] = {"scaling", "contrast", "normalization", "whitespace", "replace"};
  for (int i = 0; i < COUNT_OF(keys); i++)
    if (tree_get(from, keys[i])) tree_add(err, to, keys[i], tree_copy(err, tree_get(from, keys[i])));
}
