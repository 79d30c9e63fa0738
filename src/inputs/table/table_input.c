/* Tables as a kind of input. What is learnt of one is its schema. */
#include "base/options.h"
#include "base/text.h"
#include "inputs/table/carry.h"
#include "inputs/table/encode.h"
#include "inputs/table/fit.h"

/* What a model keeps for later files, but for what only tells how its training table was saved. */
static table_conventions lasting_conventions(const table_schema *schema) {
  if (!schema) return (table_conventions){0};
  return (table_conventions){.missing = schema->conventions.missing, .not_missing = schema->conventions.not_missing};
}

/* Opens the table that a model file names. `known` may be NULL. The caller clears the paths, after closing the table.
 */
static bool open_entry(table *t, error_state *err, const tree *entry, source_list in_memory, const table_schema *known,
                       path_list *paths, const listener *notices) {
  static const char *const keys[] = {"table",  "target",   "ignore",  "categorical", "missing", "not_missing",
                                     "header", "encoding", "decimal", "dates",       NULL};
  table_conventions conventions = lasting_conventions(known);
  if (!check_keys(err, entry, keys) || !conventions_read(err, entry, &conventions)) return false;
  if (!check_entry_encoding(err, entry)) return false;
  if (!tree_paths(err, tree_get(entry, "table"), paths)) return false;
  const text_encoding saved_as = {conventions.encoding, known ? known->conventions.encoding : NULL};
  const cleat_source first = source_at(in_memory, paths->items[0]);
  if (!table_open(t, err, &first, saved_as, true, notices)) return false;
  for (int i = 1; i < paths->count; i++)
    if (!APPEND(err, t->parts, (table_part){.source = source_at(in_memory, paths->items[i])})) return false;
  t->conventions = conventions;
  if (!conventions.encoding) t->conventions.encoding = saved_as.fallback;
  return true;
}

static cleat_dataset *fit(cleat_context *ctx, const fit_request *request, tree **learnt, const listener *notices) {
  error_state *err = &ctx->error;
  const table_schema *before = request->before ? request->before->learnt : NULL;
  table t = {0};
  path_list paths = {0};
  if (open_entry(&t, err, request->entry, request->in_memory, before, &paths, notices))
    *learnt = table_fit(&t, request, ctx->seed, before);
  table_schema schema = {0};
  cleat_dataset *dataset = NULL;
  if (*learnt && schema_read(err, *learnt, &schema)) dataset = table_encode(ctx, &t, &schema, FOR_TRAINING);
  schema_clear(&schema);
  table_close(&t);
  path_list_clear(&paths);
  return dataset;
}

static bool read_learnt(error_state *err, const tree *learnt, encoding *input) {
  table_schema *schema = input->learnt = NEW(err, table_schema, 1);
  if (!schema || !schema_read(err, learnt, schema)) return false;
  if (!same_shape(input->example, SHAPE(schema->features)))
    return FAIL_AT(err, learnt, "its columns make %d features, but its input is %s", schema->features,
                   SHAPE_TEXT(input->example));
  const table_column *target = &schema->target;
  input->names_classes = target->values != NULL;
  input->classes = target->values ? target->values->children.count : 0;
  input->target_mean = target->mean;
  input->target_deviation = target->deviation;
  return true;
}

static void destroy(void *learnt) {
  schema_clear(learnt);
  free(learnt);
}

/* Validation data may have its own name for the target. */
static cleat_dataset *load_entry(cleat_context *ctx, table_schema schema, input_source source,
                                 const listener *notices) {
  const tree *target = tree_get(source.entry, "target");
  if (target && tree_expect(&ctx->error, target, TREE_SCALAR)) schema.target.name = target->text;
  table t = {0};
  path_list paths = {0};
  cleat_dataset *dataset = NULL;
  if (open_entry(&t, &ctx->error, source.entry, source.in_memory, &schema, &paths, notices) &&
      table_locate(&t, &schema, true))
    dataset = table_encode(ctx, &t, &schema, FOR_MEASURING);
  table_close(&t);
  path_list_clear(&paths);
  return dataset;
}

/* A file to predict from may be a single column, whose spaces are then part of its cells. */
static bool may_be_one_column_with_spaces(const table_schema *schema, bool with_targets) {
  const table_column *only = &schema->inputs.items[0];
  return !with_targets && schema->inputs.count == 1 &&
         (only->values || only->holds_dates || *only->unit || strchr(only->name, ' '));
}

static cleat_dataset *load(cleat_context *ctx, const encoding *input, input_source source, const listener *notices) {
  const table_schema *schema = input->learnt;
  if (source.entry) return load_entry(ctx, *schema, source, notices);
  if (source.targets) {
    error_set(&ctx->error, "%s: the model was trained on a table; give it one table, with the targets in it",
              source_name(source.targets));
    return NULL;
  }
  const text_encoding saved_as = {source.encoding, schema->conventions.encoding};
  const bool spaces_may_separate = !may_be_one_column_with_spaces(schema, source.with_targets);
  table t;
  cleat_dataset *dataset = NULL;
  if (table_open(&t, &ctx->error, source.inputs, saved_as, spaces_may_separate, notices)) {
    t.conventions = lasting_conventions(schema);
    if (table_locate(&t, schema, source.with_targets))
      dataset = table_encode(ctx, &t, schema, source.with_targets ? FOR_MEASURING : FOR_PREDICTING);
  }
  table_close(&t);
  return dataset;
}

static char *describe(error_state *err, const encoding *input, const double *classes, int count) {
  const table_schema *schema = input->learnt;
  const tree *names = schema->target.values;
  if (count == 1 && input->needs.targets != TARGET_QUANTITIES && classes[0] < input->classes)
    return new_text(err, "%s", names->children.items[(int)classes[0]]->text);
  FAIL_AT(err, names, "the model's outputs do not match its %d classes", input->classes);
  return NULL;
}

const input_type table_input = {
    .key = "table",
    .noun = "a table",
    .learnt_key = "table",
    .memory_forms = FORM_BIT(CLEAT_TABLE_TEXT),
    .fit = fit,
    .read = read_learnt,
    .destroy = destroy,
    .load = load,
    .describe = describe,
    .plan_carry = plan_table_carry,
};
