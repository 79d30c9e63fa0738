#include "inputs/table/schema.h"

#include "base/options.h"

bool check_word_list(error_state *err, const tree *list) {
  for (int i = 0; list && tree_expect(err, list, TREE_LIST) && i < list->children.count; i++)
    tree_expect(err, list->children.items[i], TREE_SCALAR);
  return !err->failed;
}

static bool read_column(error_state *err, const tree *entry, table_column *column) {
  static const option rows[] = {INT_OPTION(table_column, usual, 0, AT_LEAST(0)),
                                REAL_OPTION(table_column, mean, 0, BETWEEN(-DBL_MAX, DBL_MAX)),
                                REAL_OPTION(table_column, deviation, 1, BETWEEN(DBL_MIN, DBL_MAX))};
  const tree *name = tree_require(err, entry, "name", TREE_SCALAR);
  if (!name) return false;
  *column = (table_column){.name = name->text, .values = tree_get(entry, "values"), .deviation = 1};
  return options_read(err, &(option_table)OPTION_TABLE("a column", table_column, rows), column, entry,
                      (const char *[]){"name", "values", NULL}) &&
         check_word_list(err, column->values) &&
         (!column->values || column->usual < column->values->children.count ||
          FAIL_AT(err, entry, "the column \"%s\" has too few values", column->name));
}

bool schema_read(error_state *err, const tree *stored, table_schema *schema) {
  *schema = (table_schema){.missing = tree_get(stored, "missing"), .target.deviation = 1};
  const tree *header = tree_require(err, stored, "header", TREE_SCALAR);
  if (!header || !read_flag(err, header, &schema->has_header)) return false;
  const tree *width = tree_require(err, stored, "width", TREE_SCALAR);
  if (!width || !read_int(err, width, "width", 1, &schema->width)) return false;
  if (!check_word_list(err, schema->missing)) return false;
  const tree *target = tree_require(err, stored, "target", TREE_MAPPING);
  if (!target || !read_column(err, target, &schema->target)) return false;
  const tree *inputs = tree_require(err, stored, "inputs", TREE_LIST);
  if (!inputs) return false;
  for (int i = 0; i < inputs->children.count; i++) {
    table_column column;
    if (!read_column(err, inputs->children.items[i], &column) || !APPEND(err, schema->inputs, column)) return false;
    schema->features += column.values ? column.values->children.count : 1;
  }
  return schema->features > 0 || FAIL_AT(err, inputs, "the table has no input columns");
}
