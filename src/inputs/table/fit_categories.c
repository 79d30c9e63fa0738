/* A column of categories or classes. */
#include "inputs/table/column.h"

#include "base/numeric.h"
#include "base/text.h"
#include "io/unicode.h"

#include <math.h>

typedef struct {
  const char *text;
  int length;
  double number; /* by which numbered classes are sorted; 0 for others */
  int uses;
} category;

typedef LIST(category) category_list;

static int in_order(const void *a, const void *b) {
  const category *first = a;
  const category *second = b;
  if (first->number != second->number) return first->number < second->number ? -1 : 1;
  const int order = memcmp(first->text, second->text, (size_t)min_int(first->length, second->length));
  return order ? order : first->length - second->length;
}

static void sort_and_merge(category_list *all) {
  if (all->count == 0) return;
  qsort(all->items, (size_t)all->count, sizeof(category), in_order);
  int last = 0;
  for (int i = 1; i < all->count; i++)
    if (in_order(&all->items[last], &all->items[i]) == 0)
      all->items[last].uses += all->items[i].uses;
    else
      all->items[++last] = all->items[i];
  all->count = last + 1;
}

static bool add_category(error_state *err, category_list *all, const char *text, int uses) {
  return APPEND(err, *all, (category){.text = text, .length = (int)strlen(text), .uses = uses});
}

/* Numbered classes keep their text, and are only sorted as numbers. */
static bool number_classes(const column_fit *c, category_list *all) {
  const table *t = c->table;
  double number;
  for (int i = 0; i < all->count; i++)
    if (!cell_number(all->items[i].text, t->decimal, &number)) return true;
  for (int i = 0; i < all->count; i++) {
    category *one = &all->items[i];
    cell_number(one->text, t->decimal, &one->number);
    one->length = class_name_length(one->text, t->decimal);
    if (one->number != floor(one->number))
      return FAIL(t->err,
                  "%s:%d: the target %s is no class; for quantities, use the loss mse, and for codes, list the "
                  "column under `categorical`",
                  row_source(t, fitted_row(c, i)), fitted_row(c, i)->line, one->text);
  }
  return true;
}

/* A model that is fine-tuned keeps the categories that the new table lacks. */
static void add_earlier_categories(const column_fit *c, category_list *all) {
  error_state *err = c->table->err;
  const tree *earlier = c->before->values;
  for (int i = 0; i < earlier->children.count && !err->failed; i++)
    add_category(err, all, earlier->children.items[i]->text, 0);
  sort_and_merge(all);
}

static tree *write_values(const column_fit *c, const category_list *all) {
  const table *t = c->table;
  if (all->count > MOST_CATEGORIES)
    error_set(t->err, "%s: the column \"%s\" has more than %d different values; %s", t->source, c->name,
              MOST_CATEGORIES,
              c->is_target ? "for quantities, use the loss mse" : "if it names the rows, list it under `ignore`");
  tree *values = tree_add_branch(t->err, c->entry, "values", TREE_LIST);
  for (int i = 0; i < all->count && !t->err->failed; i++) {
    char *text = new_text(t->err, "%.*s", all->items[i].length, all->items[i].text);
    if (text) tree_add_text(t->err, values, NULL, text);
    free(text);
  }
  return t->err->failed ? NULL : values;
}

static int find_usual(const column_fit *c, const category_list *all, const lookup *values) {
  if (c->before && c->before->values && !c->is_target) {
    const char *earlier = c->before->values->children.items[c->before->usual]->text;
    const int kept = only_match(lookup_find(c->table->err, values, earlier));
    if (kept >= 0) return kept;
  }
  int usual = 0;
  for (int i = 1; i < all->count; i++)
    if (all->items[i].uses > all->items[usual].uses) usual = i;
  return usual;
}

static void append_shortened(const column_fit *c, const char *before, const char *value) {
  enum { LONGEST = 20 };
  const int size = utf8_prefix_size(value, LONGEST);
  append_text(c->row->became, SUMMARY_WIDTH, "%s%.*s%s", before, size, value, value[size] ? "\u2026" : "");
}

static void summarize(const column_fit *c, const tree *values, int usual, int missing) {
  enum { SHOWN = 3, MANY = 30 };
  tree *const *all = values->children.items;
  const int count = values->children.count;
  append_text(c->row->became, SUMMARY_WIDTH, "%d %s", count, c->is_target ? "classes" : "categories");
  for (int i = 0; i < count && i < SHOWN; i++) append_shortened(c, i ? ", " : " (", all[i]->text);
  append_text(c->row->became, SUMMARY_WIDTH, "%s)", count > SHOWN ? ", \u2026" : "");
  c->row->is_notable = missing > 0 || count > MANY;
  if (!missing) return;
  append_text(c->row->became, SUMMARY_WIDTH, "; %d missing become ", missing);
  append_shortened(c, "", all[usual]->text);
}

/* Two values that differ only by a mark at the end of one. */
static lookup_match find_punctuated_twins(error_state *err, const tree *values, const lookup *index) {
  for (int i = 0; i < values->children.count; i++) {
    const char *text = values->children.items[i]->text;
    const int length = (int)strlen(text);
    char *bare = length > 1 && strchr(".,;", text[length - 1]) ? new_text(err, "%.*s", length - 1, text) : NULL;
    const int twin = bare ? only_match(lookup_find(err, index, bare)) : -1;
    free(bare);
    if (twin >= 0 && twin != i) return (lookup_match){.position = twin, .rival = i};
  }
  return (lookup_match){.position = -1, .rival = -1};
}

static void report_suspicions(const column_fit *c, const tree *values, const lookup *index, int present) {
  enum { FEWEST_TO_TELL = 20 };
  const table *t = c->table;
  tree *const *all = values->children.items;
  lookup_match twins = lookup_find_twins(index);
  if (twins.rival < 0) twins = find_punctuated_twins(t->err, values, index);
  if (twins.rival >= 0)
    notify(t->notices, "%s: the column \"%s\" has both \"%s\" and \"%s\", which count as different", t->source, c->name,
           all[twins.position]->text, all[twins.rival]->text);
  if (2 * values->children.count > present && present >= FEWEST_TO_TELL && !c->before)
    notify(t->notices, "%s: the column \"%s\" has %d different values in %d rows, too few of each to learn from; %s",
           t->source, c->name, values->children.count, present,
           c->is_target ? "for quantities, use the loss mse" : "`ignore` would drop it");
}

static void report_largely_missing(const column_fit *c, int missing, const char *word, const char *usual) {
  if (4 * missing < c->fitter->rows.count) return;
  notify(c->table->notices,
         "%s: %d of the %d values of \"%s\" are missing, and become \"%s\"; if %s\"%s\"%s is a value, "
         "list it under `not_missing`",
         c->table->source, missing, c->fitter->rows.count, c->name, usual, *word ? "" : "an empty cell, ", word,
         *word ? "" : ",");
}

int fit_categories(const column_fit *c, bool may_be_numbered) {
  const table *t = c->table;
  category_list all = {0};
  const char *missing_word = "";
  for (int i = 0; i < c->fitter->rows.count && !t->err->failed; i++) {
    const char *cell = fitted_cell(c, i);
    if (!is_missing(&t->conventions, cell, true))
      add_category(t->err, &all, cell, 1);
    else if (*cell)
      missing_word = cell;
  }
  const int present = all.count;
  const int missing = c->fitter->rows.count - present;
  if (may_be_numbered) number_classes(c, &all);
  sort_and_merge(&all);
  if (c->before && c->before->values && !c->is_target) add_earlier_categories(c, &all);
  const tree *values = write_values(c, &all);
  lookup index = {0};
  if (values && all.count > 0 && lookup_of_list(t->err, values, fold_value, &index)) {
    const int usual = find_usual(c, &all, &index);
    tree_add_int(t->err, c->entry, "usual", usual);
    summarize(c, values, usual, missing);
    report_suspicions(c, values, &index, present);
    report_largely_missing(c, missing, missing_word, values->children.items[usual]->text);
  }
  lookup_clear(&index);
  free(all.items);
  return all.count;
}
