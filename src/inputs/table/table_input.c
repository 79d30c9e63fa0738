/* Tables as a kind of input. What is learnt of one is its schema. */
#include "inputs/table/table.h"

#include "base/options.h"
#include "base/text.h"

/* Checks the entry's keys too. The caller frees the path. */
static char *path_in(error_state *err, const tree *entry) {
  static const char *const keys[] = {"table", "target", "ignore", "categorical", "missing", "header", NULL};
  return check_keys(err, entry, keys) ? tree_path(err, tree_require(err, entry, "table", TREE_SCALAR)) : NULL;
}

static cleat_dataset *fit(cleat_context *ctx, const fit_request *request, tree **learnt, const listener *notices) {
  error_state *err = &ctx->error;
  char *path = path_in(err, request->entry);
  if (!path) return NULL;
  table t;
  if (table_open(&t, err, path, NULL, notices))
    *learnt = table_fit(&t, request->entry, request->needs, ctx->seed, request->held_out);
  table_schema schema = {0};
  cleat_dataset *dataset = NULL;
  if (*learnt && schema_read(err, *learnt, &schema)) dataset = table_encode(ctx, &t, &schema, true);
  free(schema.inputs.items);
  table_close(&t);
  free(path);
  return dataset;
}

static bool read_learnt(error_state *err, const tree *learnt, encoding *input) {
  table_schema *schema = input->learnt = NEW(err, table_schema, 1);
  if (!schema || !schema_read(err, learnt, schema)) return false;
  const table_column *target = &schema->target;
  input->names_classes = target->values != NULL;
  input->classes = target->values ? target->values->children.count : 0;
  input->target_mean = target->mean;
  input->target_deviation = target->deviation;
  return true;
}

static void destroy(void *learnt) {
  table_schema *schema = learnt;
  free(schema->inputs.items);
  free(schema);
}

/* Validation data may have its own name for the target, and its own words for a missing value. */
static cleat_dataset *load_entry(cleat_context *ctx, table_schema schema, const tree *entry, const listener *notices) {
  error_state *err = &ctx->error;
  char *path = path_in(err, entry);
  const tree *target = tree_get(entry, "target");
  if (target && tree_expect(err, target, TREE_SCALAR)) schema.target.name = target->text;
  const tree *missing = tree_get(entry, "missing");
  if (missing && check_word_list(err, missing)) schema.missing = missing;
  cleat_dataset *dataset = err->failed ? NULL : dataset_from_table(ctx, path, NULL, &schema, true, notices);
  free(path);
  return dataset;
}

static cleat_dataset *load(cleat_context *ctx, const encoding *input, input_source source, const listener *notices) {
  const table_schema *schema = input->learnt;
  if (source.entry) return load_entry(ctx, *schema, source.entry, notices);
  if (source.targets) {
    error_set(&ctx->error, "%s: the model was trained on a table; give it one table, with the targets in it",
              source_name(source.targets));
    return NULL;
  }
  const char *text = source.inputs->data;
  return dataset_from_table(ctx, source_name(source.inputs), text, schema, source.with_targets, notices);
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
};
