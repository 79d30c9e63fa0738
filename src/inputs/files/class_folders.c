/* Files whose targets are the names of their folders. */
#include "inputs/files/file_kind.h"

#include "base/text.h"
#include "base/token_table.h"
#include "inputs/table/lookup.h"

#include <strings.h>

typedef struct {
  const file_list *list;
  token_table names; /* of the examples that could be read */
  float *numbers;    /* of each one's name there */
} found_classes;

static void add_class(void *user, cleat_dataset *set, int position, error_state *problem) {
  (void)problem;
  found_classes *found = user;
  const char *name = found->list->classes.items[position];
  found->numbers[set->count] = (float)token_add(&set->ctx->error, &found->names, name, strlen(name));
}

/* The set takes the numbers for its targets. The caller clears the names. */
static cleat_dataset *gather_classed(cleat_context *ctx, file_format format, const file_list *list,
                                     found_classes *found, const listener *notices) {
  error_state *err = &ctx->error;
  *found = (found_classes){.list = list, .numbers = NEW(err, float, list->paths.count)};
  cleat_dataset *set = gather_files(ctx, format, list, (target_reader){add_class, found}, notices);
  if (!set) {
    free(found->numbers);
    return NULL;
  }
  set->targets = (field){.source = new_text(err, "%s", list->name), .contents = HOLDS_FLOATS, .values = found->numbers};
  if (set->unreadable)
    notify(notices, "%s: skipped %d of %d %s", list->name, set->unreadable, set->count + set->unreadable,
           format.kind->noun);
  return dataset_if_healthy(set);
}

static bool renumber(cleat_dataset *set, const token_table *found, const tree *classes) {
  error_state *err = &set->ctx->error;
  lookup index;
  int *labels = lookup_of_list(err, classes, fold_value, &index) ? NEW(err, int, found->tokens.count) : NULL;
  for (int i = 0; labels && i < found->tokens.count; i++)
    labels[i] = only_match(lookup_find(err, &index, found->tokens.items[i]));
  float *targets = set->targets.values;
  for (int i = 0; labels && i < set->count && !err->failed; i++) {
    const int number = (int)targets[i];
    if (labels[number] < 0)
      error_set(err, "%s: its folder makes it a \"%s\", which is no class of the training data", set->files.items[i],
                found->tokens.items[number]);
    targets[i] = (float)labels[number];
  }
  free(labels);
  lookup_clear(&index);
  return !err->failed;
}

static int by_text(const void *a, const void *b) {
  return strcmp((*(const tree *const *)a)->text, (*(const tree *const *)b)->text);
}

static bool names_a_split(const char *name) {
  static const char *const splits[] = {"train", "training", "test", "testing", "val", "valid", "validation", "dev"};
  for (int i = 0; i < COUNT_OF(splits); i++)
    if (strcasecmp(name, splits[i]) == 0) return true;
  return false;
}

static bool check_classes(error_state *err, const cleat_dataset *set, const token_table *found, const char *noun,
                          const listener *notices) {
  const char *source = set->inputs.source;
  const int count = found->tokens.count;
  if (count < 2)
    return FAIL(err, "%s: all of its %s are of the class \"%s\"; give each class a subfolder", source, noun,
                found->tokens.items[0]);
  if (count > MOST_CATEGORIES) return FAIL(err, "%s: it has over %d classes", source, MOST_CATEGORIES);
  if (names_a_split(found->tokens.items[0]) && names_a_split(found->tokens.items[1]))
    notify(notices,
           "%s: its subfolders \"%s\" and \"%s\" are taken for classes; if they hold the classes, name one of them",
           source, found->tokens.items[0], found->tokens.items[1]);
  return true;
}

static void describe_found(const cleat_dataset *set, const token_table *found, const char *noun,
                           const listener *notices) {
  enum { MOST_NAMED = 12 };
  char names[ERROR_CAPACITY / 2] = "";
  for (int i = 0; i < found->tokens.count && i <= MOST_NAMED; i++)
    append_text(names, sizeof names, "%s%s", i ? ", " : "", i < MOST_NAMED ? found->tokens.items[i] : "...");
  inform(notices, "%s: %d %s in %d classes (%s)", set->inputs.source, set->count, noun, found->tokens.count, names);
}

cleat_dataset *fit_classes(cleat_context *ctx, file_format format, const file_list *list, const fit_request *request,
                           const listener *notices) {
  error_state *err = &ctx->error;
  found_classes found;
  cleat_dataset *set = gather_classed(ctx, format, list, &found, notices);
  if (set && check_classes(err, set, &found.names, format.kind->noun, notices)) {
    describe_found(set, &found.names, format.kind->noun, notices);
    tree *classes = tree_add_branch(err, request->kept, "classes", TREE_LIST);
    for (int i = 0; i < found.names.tokens.count; i++) tree_add_text(err, classes, NULL, found.names.tokens.items[i]);
    if (!err->failed) qsort(classes->children.items, (size_t)classes->children.count, sizeof(tree *), by_text);
    if (!err->failed) renumber(set, &found.names, classes);
  }
  token_table_clear(&found.names);
  return dataset_if_healthy(set);
}

cleat_dataset *load_classes(cleat_context *ctx, file_format format, const file_list *list, const encoding *input,
                            const listener *notices) {
  found_classes found;
  cleat_dataset *set = gather_classed(ctx, format, list, &found, notices);
  if (set) renumber(set, &found.names, tree_get(input->kept, "classes"));
  token_table_clear(&found.names);
  return dataset_if_healthy(set);
}
