#include "inputs/table/entry.h"

#include "base/text.h"

/* What a model keeps for later files, but for what only tells how its training table was saved. */
static table_conventions lasting_conventions(const table_schema *schema) {
  if (!schema) return (table_conventions){0};
  return (table_conventions){.missing = schema->conventions.missing, .not_missing = schema->conventions.not_missing};
}

bool table_open_source(table *t, error_state *err, input_source source, const char *key, const table_schema *known,
                       bool spaces_may_separate, named_sources *files, const listener *notices) {
  *t = (table){0};
  if (!named_sources_read(err, source, key, files)) return false;
  table_conventions conventions = lasting_conventions(known);
  conventions.encoding = source.encoding;
  if (!conventions_read(err, source.entry, &conventions) || !check_entry_encoding(err, source.entry)) return false;
  const text_encoding saved_as = {conventions.encoding, known ? known->conventions.encoding : NULL};
  if (!table_open(t, err, files->each.items, saved_as, spaces_may_separate, notices)) return false;
  for (int i = 1; i < files->each.count; i++)
    if (!APPEND(err, t->parts, (table_part){.source = files->each.items[i]})) return false;
  t->conventions = conventions;
  if (!conventions.encoding) t->conventions.encoding = saved_as.fallback;
  return true;
}

bool rename_column(error_state *err, const tree *entry, const char *key, table_column *column) {
  const tree *name = tree_get(entry, key);
  if (name && tree_expect(err, name, TREE_SCALAR)) column->name = name->text;
  return !err->failed;
}

void encoding_take_target(encoding *input, const table_column *target) {
  input->names_classes = target->values != NULL;
  input->classes = target->values ? target->values->children.count : 0;
  input->target_mean = target->mean;
  input->target_deviation = target->deviation;
}

char *describe_target(error_state *err, const encoding *input, const table_column *target, const double *classes,
                      int count) {
  const tree *names = target->values;
  if (count == 1 && input->needs.targets != TARGET_QUANTITIES && classes[0] < input->classes)
    return new_text(err, "%s", names->children.items[(int)classes[0]]->text);
  FAIL_AT(err, names, "the model's outputs do not match its %d classes", input->classes);
  return NULL;
}
