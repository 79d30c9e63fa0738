#include "inputs/table/schema.h"

#include "base/options.h"
#include "base/text.h"

#include <strings.h>

bool check_word_list(error_state *err, const tree *list) {
  for (int i = 0; list && tree_expect(err, list, TREE_LIST) && i < list->children.count; i++)
    tree_expect(err, list->children.items[i], TREE_SCALAR);
  return !err->failed;
}

static const char *const decimal_names[] = {"auto", "point", "comma", NULL};

/* Leaves `*text` alone if the key is absent. */
static bool read_text(error_state *err, const tree *mapping, const char *key, const char **text) {
  const tree *entry = tree_get(mapping, key);
  if (entry && tree_expect(err, entry, TREE_SCALAR)) *text = entry->text;
  return !err->failed;
}

static bool read_words(error_state *err, const tree *mapping, const char *key, const tree **list) {
  const tree *entry = tree_get(mapping, key);
  if (entry && check_word_list(err, entry)) *list = entry;
  return !err->failed;
}

bool conventions_read(error_state *err, const tree *mapping, table_conventions *conventions) {
  static const option rows[] = {WORD_OPTION(table_conventions, decimal, decimal_names),
                                WORD_OPTION(table_conventions, dates, date_order_names)};
  for (int i = 0; i < COUNT_OF(rows); i++) {
    const tree *entry = tree_get(mapping, rows[i].name);
    if (entry && !option_read(err, &rows[i], conventions, entry)) return false;
  }
  return read_words(err, mapping, "missing", &conventions->missing) &&
         read_words(err, mapping, "not_missing", &conventions->not_missing) &&
         read_text(err, mapping, "encoding", &conventions->encoding);
}

bool conventions_write(error_state *err, const table_conventions *conventions, tree *mapping) {
  if (conventions->missing) tree_add(err, mapping, "missing", tree_copy(err, conventions->missing));
  if (conventions->not_missing) tree_add(err, mapping, "not_missing", tree_copy(err, conventions->not_missing));
  if (conventions->encoding) tree_add_text(err, mapping, "encoding", conventions->encoding);
  tree_add_text(err, mapping, "decimal", decimal_names[conventions->decimal]);
  return !err->failed;
}

bool is_missing(const table_conventions *conventions, const char *cell, bool is_text) {
  const tree *kept = is_text ? conventions->not_missing : NULL;
  for (int i = 0; kept && i < kept->children.count; i++)
    if (strcasecmp(cell, kept->children.items[i]->text) == 0) return false;
  return cell_is_missing(cell, conventions->missing);
}

static bool read_column(error_state *err, const tree *entry, table_column *column) {
  static const option rows[] = {INT_OPTION(table_column, usual, 0, AT_LEAST(0)),
                                REAL_OPTION(table_column, mean, 0, BETWEEN(-DBL_MAX, DBL_MAX)),
                                REAL_OPTION(table_column, deviation, 1, BETWEEN(DBL_MIN, DBL_MAX)),
                                WORD_OPTION(table_column, dates, date_order_names)};
  static const option_table column_options = OPTION_TABLE("a column", table_column, rows);
  const tree *name = tree_require(err, entry, "name", TREE_SCALAR);
  if (!name) return false;
  *column = (table_column){.name = name->text, .deviation = 1, .unit = "", .holds_dates = tree_get(entry, "dates")};
  if (!options_read(err, &column_options, column, entry, (const char *[]){"name", "values", "unit", NULL}))
    return false;
  if (!read_words(err, entry, "values", &column->values) || !read_text(err, entry, "unit", &column->unit)) return false;
  return !column->values || column->usual < column->values->children.count ||
         FAIL_AT(err, entry, "the column \"%s\" has too few values", column->name);
}

bool schema_read(error_state *err, const tree *stored, table_schema *schema) {
  *schema = (table_schema){.target.deviation = 1, .names.fold = fold_name};
  const tree *header = tree_require(err, stored, "header", TREE_SCALAR);
  if (!header || !read_flag(err, header, &schema->has_header)) return false;
  const tree *width = tree_require(err, stored, "width", TREE_SCALAR);
  if (!width || !read_int(err, width, "width", 1, &schema->width)) return false;
  if (!conventions_read(err, stored, &schema->conventions) || !read_text(err, stored, "marks", &schema->marks))
    return false;
  const tree *target = tree_require(err, stored, "target", TREE_MAPPING);
  if (!target || !read_column(err, target, &schema->target)) return false;
  const tree *inputs = tree_require(err, stored, "inputs", TREE_LIST);
  if (!inputs) return false;
  for (int i = 0; i < inputs->children.count; i++) {
    table_column column;
    if (!read_column(err, inputs->children.items[i], &column)) return false;
    column.first_feature = schema->features;
    if (!APPEND(err, schema->inputs, column) || !lookup_add(err, &schema->names, column.name)) return false;
    schema->features += count_features(&column);
  }
  lookup_sort(&schema->names);
  return schema->features > 0 || FAIL_AT(err, inputs, "the table has no input columns");
}

void schema_clear(table_schema *schema) {
  free(schema->inputs.items);
  lookup_clear(&schema->names);
}

const table_column *schema_find(error_state *err, const table_schema *schema, const char *name) {
  const int position = only_match(lookup_find(err, &schema->names, name));
  return position < 0 ? NULL : &schema->inputs.items[position];
}

bool same_kind(const table_column *a, const table_column *b) {
  const bool units_agree = !*a->unit || !*b->unit || same_text(a->unit, b->unit);
  return !a->values == !b->values && a->holds_dates == b->holds_dates && units_agree;
}
