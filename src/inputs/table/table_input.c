/* Tables as a kind of input. What is learnt of one is its schema. */
#include "base/options.h"
#include "base/text.h"
#include "inputs/table/carry.h"
#include "inputs/table/encode.h"
#include "inputs/table/entry.h"
#include "inputs/table/fit.h"

static const char *const keys[] = {"table",  "target",   "ignore",  "categorical", "missing", "not_missing",
                                   "header", "encoding", "decimal", "dates",       NULL};

static cleat_dataset *fit(cleat_context *ctx, const fit_request *request, tree **learnt, const listener *notices) {
  error_state *err = &ctx->error;
  const table_schema *before = request->before ? request->before->learnt : NULL;
  if (!check_keys(err, request->entry, keys)) return NULL;
  table t;
  named_sources files;
  if (table_open_source(&t, err, training_source(request), "table", before, true, &files, notices))
    *learnt = table_fit(&t, request, ctx->seed, before, (column_names){0});
  table_schema schema = {0};
  cleat_dataset *dataset = NULL;
  if (*learnt && schema_read(err, *learnt, &schema)) dataset = table_encode(ctx, &t, &schema, FOR_TRAINING, NULL);
  schema_clear(&schema);
  table_close(&t);
  named_sources_clear(&files);
  return dataset;
}

static bool read_learnt(error_state *err, const tree *learnt, encoding *input) {
  table_schema *schema = input->learnt = NEW(err, table_schema, 1);
  if (!schema || !schema_read(err, learnt, schema)) return false;
  if (!same_shape(input->example, SHAPE(schema->features)))
    return FAIL_AT(err, learnt, "its columns make %d features, but its input is %s", schema->features,
                   SHAPE_TEXT(input->example));
  encoding_take_target(input, &schema->target);
  return true;
}

static void destroy(void *learnt) {
  schema_clear(learnt);
  free(learnt);
}

/* A file to predict from may be a single column, whose spaces are then part of its cells. */
static bool may_be_one_column_with_spaces(const table_schema *schema, bool with_targets) {
  const table_column *only = &schema->inputs.items[0];
  return !with_targets && schema->inputs.count == 1 &&
         (only->values || only->holds_dates || *only->unit || strchr(only->name, ' '));
}

static cleat_dataset *load(cleat_context *ctx, const encoding *input, input_source source, const listener *notices) {
  error_state *err = &ctx->error;
  table_schema schema = *(const table_schema *)input->learnt;
  if (source.targets)
    error_set(err, "%s: the model was trained on a table; give it one table, with the targets in it",
              source_name(source.targets));
  if (source.entry && check_keys(err, source.entry, keys)) rename_column(err, source.entry, "target", &schema.target);
  if (err->failed) return NULL;
  const bool spaces_may_separate = !may_be_one_column_with_spaces(&schema, source.with_targets);
  table t;
  named_sources files;
  cleat_dataset *dataset = NULL;
  if (table_open_source(&t, err, source, "table", &schema, spaces_may_separate, &files, notices) &&
      table_locate(&t, &schema, source.with_targets))
    dataset = table_encode(ctx, &t, &schema, source.with_targets ? FOR_MEASURING : FOR_PREDICTING, NULL);
  table_close(&t);
  named_sources_clear(&files);
  return dataset;
}

static char *describe(error_state *err, const encoding *input, const double *classes, int count) {
  const table_schema *schema = input->learnt;
  return describe_target(err, input, &schema->target, classes, count);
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
