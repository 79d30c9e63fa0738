#include "inputs/settings.h"

#include <string.h>

static const void *address_of(const option *row, const void *settings) { return (const char *)settings + row->offset; }

static void write_setting(error_state *err, const option *row, const void *settings, tree *mapping) {
  const double value = option_get(row, settings);
  const int *pair = address_of(row, settings);
  switch (row->type) {
  case OPTION_FLAG: tree_add_text(err, mapping, row->name, value != 0 ? "true" : "false"); break;
  case OPTION_WORD: tree_add_text(err, mapping, row->name, row->words[(int)value]); break;
  case OPTION_PAIR: tree_add_reals(err, mapping, row->name, (double[]){pair[0], pair[1]}, 2); break;
  default: tree_add_real(err, mapping, row->name, value);
  }
}

bool write_settings(error_state *err, const option_table *table, const void *settings, tree *mapping) {
  for (int i = 0; i < table->count; i++) write_setting(err, &table->rows[i], settings, mapping);
  return !err->failed;
}

bool read_kept_settings(error_state *err, const option_table *table, void *settings, const tree *mapping) {
  options_init(table, settings, table->size);
  for (const option *row = table->rows; row < table->rows + table->count; row++) {
    const tree *value = tree_get(mapping, row->name);
    if (!value) return FAIL_AT(err, mapping, "the key \"%s\" is missing", row->name);
    if (!option_read(err, row, settings, value)) return false;
  }
  return true;
}

static bool is_same(const option *row, const void *first, const void *second) {
  if (row->type == OPTION_PAIR) return memcmp(address_of(row, first), address_of(row, second), sizeof(int[2])) == 0;
  return option_get(row, first) == option_get(row, second);
}

bool fail_other_setting(error_state *err, const tree *given) {
  return FAIL_AT(err, given, "all of a model's data is read alike, so give `%s` only for the training data",
                 given->key);
}

/* A resumed run goes on as it began, and says so itself. */
bool check_same_settings(error_state *err, const option_table *table, const void *settings, input_source source,
                         const char *const *others) {
  if (!source.entry) return true;
  void *given = allocate(err, 1, table->size);
  if (given && options_read(err, table, memcpy(given, settings, table->size), source.entry, others))
    for (const option *row = table->rows; row < table->rows + table->count && !source.resumes && !err->failed; row++)
      if (!is_same(row, given, settings)) fail_other_setting(err, tree_get(source.entry, row->name));
  free(given);
  return !err->failed;
}

cleat_dataset *augment_if_asked(cleat_dataset *set, const tree *entry, const augmentation *how) {
  const tree *asked = set ? tree_get(entry, "augment") : NULL;
  bool augments;
  if (asked && read_flag(&set->ctx->error, asked, &augments) && augments) set->augmentation = how;
  return dataset_if_healthy(set);
}

void continue_with_augmentation(error_state *err, const encoding *input, tree *entry) {
  (void)input;
  tree_add_text(err, entry, "augment", "true");
}
