/* Texts as a kind of input. Their targets are learnt as a table's are. */
#include "inputs/texts/texts.h"

#include "inputs/table/carry.h"
#include "inputs/table/encode.h"
#include "inputs/table/fit.h"

static const option text_options[] = {
    VOCABULARY_OPTIONS,
    INT_OPTION(token_settings, max_length, 0, BETWEEN(0, LONGEST_TEXT)),
};
static const option_table text_option_table = OPTION_TABLE("texts", token_settings, text_options);

static const char *const other_keys[] = {"texts",       "text",   "target",   "categorical", "missing",
                                         "not_missing", "header", "encoding", "decimal",     NULL};

static bool read_settings(error_state *err, const tree *entry, const text_model *before, token_settings *settings) {
  options_init(&text_option_table, settings, sizeof *settings);
  settings->lowercase = true;
  if (before) *settings = before->known.settings;
  return options_read(err, &text_option_table, settings, entry, other_keys);
}

static const char *name_column(error_state *err, const tree *entry, const char *key, const table_column *earlier) {
  if (earlier && !tree_get(entry, key)) return earlier->name;
  const tree *name = tree_require(err, entry, key, TREE_SCALAR);
  return name ? name->text : NULL;
}

static cleat_dataset *encode_rows(cleat_context *ctx, const table *t, const table_schema *schema, table_use use,
                                  text_reader *reader) {
  return table_encode(ctx, t, schema, use, &(text_consumer){take_text, reader});
}

/* Adds the schema to what is learnt. */
static cleat_dataset *fit_table(cleat_context *ctx, const fit_request *request, const table_schema *before,
                                text_reader *reader, tree *learnt, const listener *notices) {
  error_state *err = &ctx->error;
  const char *text = name_column(err, request->entry, "text", before ? before->inputs.items : NULL);
  if (!text) return NULL;
  const column_names names = {text, name_column(err, request->entry, "target", before ? &before->target : NULL)};
  if (!names.target) return NULL;
  table t;
  named_sources files;
  tree *stored = NULL;
  if (table_open_source(&t, err, training_source(request), "texts", before, false, &files, notices))
    stored = table_fit(&t, request, ctx->seed, before, names);
  table_schema schema = {0};
  cleat_dataset *set = NULL;
  if (stored && tree_add(err, learnt, "table", stored) && schema_read(err, stored, &schema))
    set = encode_rows(ctx, &t, &schema, FOR_TRAINING, reader);
  schema_clear(&schema);
  table_close(&t);
  named_sources_clear(&files);
  return set;
}

static cleat_dataset *fit(cleat_context *ctx, const fit_request *request, tree **learnt, const listener *notices) {
  error_state *err = &ctx->error;
  const text_model *before = request->before ? request->before->learnt : NULL;
  vocabulary known = {0};
  if (!check_takes_tokens(err, request, "texts") || !read_settings(err, request->entry, before, &known.settings))
    return NULL;
  *learnt = tree_create(err, TREE_MAPPING, NULL, request->entry->origin);
  text_reader reader;
  cleat_dataset *set = NULL;
  if (text_reader_open(err, &known.settings, &reader) && *learnt)
    set = fit_table(ctx, request, before ? &before->schema : NULL, &reader, *learnt, notices);
  if (set && vocabulary_fit(&known, &reader.tokens, set, request, notices) &&
      vocabulary_translate_set(&known, &reader.tokens, set, notices))
    vocabulary_write(err, &known, &text_option_table, *learnt);
  if (set && known.settings.max_length) set->inputs.example = SHAPE(known.settings.max_length);
  token_reader_close(&reader.tokens);
  vocabulary_clear(&known);
  return dataset_if_healthy(set);
}

static bool read_learnt(error_state *err, const tree *learnt, encoding *input) {
  text_model *own = input->learnt = NEW(err, text_model, 1);
  const tree *stored = own ? tree_require(err, learnt, "table", TREE_MAPPING) : NULL;
  if (!stored || !schema_read(err, stored, &own->schema)) return false;
  if (!vocabulary_read(err, learnt, &text_option_table, &own->known)) return false;
  input->vocabulary = &own->known;
  encoding_take_target(input, &own->schema.target);
  return true;
}

static void destroy(void *learnt) {
  text_model *own = learnt;
  vocabulary_clear(&own->known);
  schema_clear(&own->schema);
  free(own);
}

static cleat_dataset *load_table(cleat_context *ctx, table_schema schema, input_source source, text_reader *reader,
                                 const listener *notices) {
  error_state *err = &ctx->error;
  table_column text = schema.inputs.items[0];
  schema.inputs.items = &text;
  schema.inputs.count = 1;
  if (!rename_column(err, source.entry, "text", &text) || !rename_column(err, source.entry, "target", &schema.target))
    return NULL;
  table t;
  named_sources files;
  cleat_dataset *set = NULL;
  if (table_open_source(&t, err, source, "texts", &schema, false, &files, notices) &&
      table_locate_texts(&t, &schema, source.with_targets))
    set = encode_rows(ctx, &t, &schema, source.with_targets ? FOR_MEASURING : FOR_PREDICTING, reader);
  table_close(&t);
  named_sources_clear(&files);
  return set;
}

static cleat_dataset *load_lines_or_table(cleat_context *ctx, const table_schema *schema, input_source source,
                                          text_reader *reader, const listener *notices) {
  const text_encoding saved_as = {source.encoding, schema->conventions.encoding};
  text_file file;
  if (!source_read_text(&ctx->error, source.inputs, LARGEST_CORPUS, saved_as, notices, &file)) return NULL;
  const bool is_file = source.inputs->form == CLEAT_FILE;
  const cleat_source as_table = {.name = source_name(source.inputs), .form = CLEAT_TABLE_TEXT, .data = file.utf8};
  cleat_dataset *set;
  if (is_file && begins_with_header(&as_table, schema)) {
    source.inputs = &as_table;
    set = load_table(ctx, *schema, source, reader, notices);
  } else {
    if (is_file) drop_final_blank_lines(&file);
    set = read_plain_lines(ctx, as_table.name, &file, reader);
  }
  free(file.utf8);
  return set;
}

static cleat_dataset *load(cleat_context *ctx, const encoding *input, input_source source, const listener *notices) {
  error_state *err = &ctx->error;
  const text_model *own = input->learnt;
  if (!check_same_settings(err, &text_option_table, &own->known.settings, source, other_keys)) return NULL;
  const bool is_table = source.with_targets || is_declared_table(source.inputs);
  text_reader reader;
  cleat_dataset *set = NULL;
  if (text_reader_open(err, &own->known.settings, &reader))
    set = is_table ? load_table(ctx, own->schema, source, &reader, notices)
                   : load_lines_or_table(ctx, &own->schema, source, &reader, notices);
  if (set) vocabulary_translate_set(&own->known, &reader.tokens, set, notices);
  token_reader_close(&reader.tokens);
  return dataset_if_healthy(set);
}

static char *describe(error_state *err, const encoding *input, const double *classes, int count) {
  const text_model *own = input->learnt;
  return describe_target(err, input, &own->schema.target, classes, count);
}

static void continue_entry(error_state *err, const encoding *input, tree *entry) {
  const text_model *own = input->learnt;
  tree_add_text(err, entry, "header", own->schema.has_header ? "true" : "false");
}

static bool plan_carry(error_state *err, const encoding *before, const encoding *now, const char *path,
                       const listener *notices, carry_plan *plan) {
  const text_model *earlier = before->learnt;
  const text_model *own = now->learnt;
  plan->tokens = match_vocabularies(err, &earlier->known, &own->known);
  return plan_target_carry(err, (carried_table){before, &earlier->schema}, (carried_table){now, &own->schema}, path,
                           notices, plan);
}

const input_type texts_input = {
    .key = "texts",
    .noun = "texts",
    .learnt_key = "texts",
    .memory_forms = FORM_BIT(CLEAT_TABLE_TEXT) | FORM_BIT(CLEAT_TEXT),
    .has_lengths = true,
    .pads_short = true,
    .takes_several = true,
    .fit = fit,
    .read = read_learnt,
    .destroy = destroy,
    .load = load,
    .describe = describe,
    .continue_entry = continue_entry,
    .plan_carry = plan_carry,
};
