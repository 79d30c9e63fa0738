#include "inputs/input.h"

#include "base/options.h"
#include "base/text.h"
#include "io/description.h"
#include "io/text_file.h"

#define INPUT_TYPE_ROW(name) &name##_input,
static const input_type *const input_types[] = {INPUT_TYPES(INPUT_TYPE_ROW)};
enum { DEFAULT_TYPE = COUNT_OF(input_types) - 1 };

static bool selects(const tree *entry, const input_type *type) {
  return tree_get(entry, type->key) || (type->other_key && tree_get(entry, type->other_key));
}

static const input_type *type_selected(const tree *entry) {
  for (int i = 0; i < DEFAULT_TYPE; i++)
    if (selects(entry, input_types[i])) return input_types[i];
  return input_types[DEFAULT_TYPE];
}

bool entry_names_data(const tree *entry) { return selects(entry, type_selected(entry)); }

const input_type *input_type_described(const tree *description) {
  for (int i = 0; i < DEFAULT_TYPE; i++)
    if (tree_get(description, input_types[i]->learnt_key)) return input_types[i];
  return input_types[DEFAULT_TYPE];
}

bool check_default_keys(error_state *err, const tree *entry, const char *const *own) {
  enum { MOST_OWN_KEYS = 8 };
  const char *keys[MOST_OWN_KEYS + 2 * COUNT_OF(input_types)] = {0};
  int count = 0;
  for (; own[count]; count++) keys[count] = own[count];
  for (int i = 0; i < DEFAULT_TYPE; i++) {
    keys[count++] = input_types[i]->key;
    if (input_types[i]->other_key) keys[count++] = input_types[i]->other_key;
  }
  return check_keys(err, entry, keys);
}

bool check_entry_encoding(error_state *err, const tree *entry) {
  const tree *name = tree_get(entry, "encoding");
  if (!name) return true;
  return tree_expect(err, name, TREE_SCALAR) &&
         (check_encoding(err, name->text) || FAIL_WITHIN(err, "%s", name->origin));
}

bool named_sources_read(error_state *err, input_source source, const char *key, named_sources *found) {
  *found = (named_sources){0};
  if (source.targets)
    return FAIL(err, "%s: the model's data holds its own targets, so it needs no file of them",
                source_name(source.targets));
  if (source.entry && !tree_paths(err, tree_get(source.entry, key), &found->paths)) return false;
  const int count = source.entry ? found->paths.count : source.more_inputs + 1;
  for (int i = 0; i < count; i++)
    if (!APPEND(err, found->each, source.entry ? source_at(source.in_memory, found->paths.items[i]) : source.inputs[i]))
      return false;
  found->name = name_paths(err, source_name(found->each.items), count);
  return found->name != NULL;
}

void named_sources_clear(named_sources *found) {
  free(found->each.items);
  path_list_clear(&found->paths);
  free(found->name);
}

text_encoding source_encoding(input_source source, const encoding *input) {
  const tree *named = tree_get(source.entry, "encoding");
  return (text_encoding){named ? named->text : source.encoding, input ? input->text_encoding : NULL};
}

void keep_encoding(error_state *err, const fit_request *request) {
  const text_encoding saved_as = source_encoding(training_source(request), request->before);
  const char *name = saved_as.given ? saved_as.given : saved_as.fallback;
  if (name) tree_add_text(err, request->kept, "encoding", name);
}

static void describe_example(error_state *err, const field *inputs, tree *input) {
  tree *sizes = tree_add_branch(err, input, "shape", TREE_LIST);
  tree_add_text(err, input, "bytes", inputs->contents == HOLDS_PIXELS ? "true" : "false");
  for (int axis = 0; axis < inputs->example.rank; axis++) tree_add_int(err, sizes, NULL, inputs->example.dims[axis]);
}

cleat_dataset *input_fit(cleat_context *ctx, const fit_request *request, tree *description, const listener *notices) {
  const input_type *type = type_selected(request->entry);
  fit_request own = *request;
  if (own.before && own.before->type != type) own.before = NULL;
  tree *learnt = NULL;
  cleat_dataset *dataset = type->fit(ctx, &own, &learnt, notices);
  if (learnt) tree_add(&ctx->error, description, type->learnt_key, learnt);
  if (dataset) describe_example(&ctx->error, &dataset->inputs, request->kept);
  return dataset_if_healthy(dataset);
}

cleat_dataset *input_reload(cleat_context *ctx, const fit_request *request, const tree *saved, tree *description,
                            const listener *notices) {
  error_state *err = &ctx->error;
  encoding input;
  cleat_dataset *dataset = NULL;
  if (encoding_read(err, saved, request->needs, &input)) {
    const char *key = input.type->learnt_key;
    tree_add(err, description, "input", tree_copy(err, tree_get(saved, "input")));
    if (key) tree_add(err, description, key, tree_copy(err, tree_get(saved, key)));
    input_source source = training_source(request);
    source.resumes = true;
    dataset = input_load(ctx, &input, source, notices);
  }
  encoding_clear(&input);
  return dataset;
}

char *input_describe_options(error_state *err, const tree *entry) {
  static const char *const of_the_files[] = {"pages", "targets", "lengths", "target_lengths", "encoding", "augment"};
  tree *options = tree_copy(err, entry);
  if (!options) return NULL;
  tree_remove(options, type_selected(entry)->key);
  for (int i = 0; i < COUNT_OF(of_the_files); i++) tree_remove(options, of_the_files[i]);
  char *text = tree_to_json(err, options);
  tree_destroy(options);
  return text;
}

static bool read_optional_flag(error_state *err, const tree *mapping, const char *key, bool *flag) {
  const tree *entry = tree_get(mapping, key);
  return !entry || read_flag(err, entry, flag);
}

bool encoding_read(error_state *err, const tree *description, input_needs needs, encoding *input) {
  const input_type *type = input_type_described(description);
  *input = (encoding){.type = type, .needs = needs, .target_deviation = 1};
  const tree *entry = tree_require(err, description, "input", TREE_MAPPING);
  const tree *sizes = entry ? tree_require(err, entry, "shape", TREE_LIST) : NULL;
  if (!sizes || !read_shape(err, sizes, 1, &input->example)) return false;
  if (!read_optional_flag(err, entry, "bytes", &input->from_bytes) ||
      !read_optional_flag(err, entry, "lengths", &input->has_lengths) ||
      !read_optional_flag(err, entry, "channels_last", &input->channels_last) ||
      !read_optional_flag(err, entry, "dark", &input->is_dark))
    return false;
  input->kept = entry;
  const tree *saved_as = tree_get(entry, "encoding");
  input->text_encoding = saved_as ? saved_as->text : NULL;
  return type->read(err, type->learnt_key ? tree_get(description, type->learnt_key) : NULL, input);
}

void encoding_clear(encoding *input) {
  if (input->learnt) input->type->destroy(input->learnt);
}

static bool takes_form(const input_type *type, cleat_source_form form) {
  return form == CLEAT_FILE || type->memory_forms & FORM_BIT(form);
}

bool check_source_form(error_state *err, const encoding *input, const cleat_source *source) {
  if (takes_form(input->type, source->form)) return true;
  if (!input->type->memory_forms)
    return FAIL(err, "%s: %s are read from files, so give their paths", source_name(source), input->type->noun);
  int taker = 0;
  while (taker < DEFAULT_TYPE && !takes_form(input_types[taker], source->form)) taker++;
  return FAIL(err, "%s: the model was not trained on %s", source_name(source), input_types[taker]->noun);
}

/* The model's own type or its stand-in, or NULL after an error. */
static const input_type *reader_for(error_state *err, const encoding *input, input_source source) {
  const input_type *own = input->type;
  if (!source.inputs) {
    const input_type *selected = type_selected(source.entry);
    if (selected == own || selected == own->stand_in) return selected;
    FAIL_AT(err, source.entry, "the model is trained on %s, so this data cannot be %s", own->noun, selected->noun);
    return NULL;
  }
  if (source.targets && own->stand_in && takes_form(own->stand_in, source.inputs->form)) return own->stand_in;
  return check_source_form(err, input, source.inputs) ? own : NULL;
}

void report_unused_lengths(const input_type *reader, const cleat_source *lengths, const listener *notices) {
  if (lengths && !reader->takes_lengths)
    notify(notices, "%s is not used, since lengths do not apply to %s", source_name(lengths), reader->noun);
}

cleat_dataset *input_load(cleat_context *ctx, const encoding *input, input_source source, const listener *notices) {
  const input_type *reader = reader_for(&ctx->error, input, source);
  if (reader && source.more_inputs && !reader->takes_several)
    error_set(&ctx->error, "%s: %s are measured one set at a time", source_name(&source.inputs[1]), reader->noun);
  if (!reader || !healthy(ctx)) return NULL;
  report_unused_lengths(reader, source.lengths, notices);
  report_unused_lengths(reader, source.target_lengths, notices);
  return reader->load(ctx, input, source, notices);
}

char *encoding_describe(error_state *err, const encoding *input, const double *values, int count) {
  enum { NUMBER_WIDTH = 17 };
  if (input->names_classes) return input->type->describe(err, input, values, count);
  char *text = allocate(err, (size_t)count + 1, NUMBER_WIDTH);
  char *end = text;
  for (int i = 0; text && i < count; i++) end += format_text(end, NUMBER_WIDTH + 1, "%s%.8g", i ? " " : "", values[i]);
  return text;
}

int32_t encoding_symbol_of(const encoding *input, int32_t label) {
  return input->type->symbol_of ? input->type->symbol_of(input, label) : label;
}

char *encoding_describe_symbol(error_state *err, const encoding *input, int32_t symbol) {
  return input->type->describe_symbol ? input->type->describe_symbol(err, symbol) : new_text(err, "%d", symbol);
}
