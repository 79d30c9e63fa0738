/* Running text as a kind of input. Its classes are the tokens of its vocabulary. */
#include "inputs/corpus/windows.h"

static const option corpus_options[] = {
    VOCABULARY_OPTIONS,
    INT_OPTION(token_settings, window, 128, BETWEEN(1, LONGEST_TEXT)),
};
static const option_table corpus_option_table = OPTION_TABLE("corpus", token_settings, corpus_options);

static const char *const other_keys[] = {"corpus", "encoding", NULL};

static bool check_loss(error_state *err, input_needs needs, const tree *place) {
  return needs.targets == TARGET_CLASSES || FAIL_AT(err, place, "a corpus needs the loss cross_entropy");
}

static bool read_settings(error_state *err, const fit_request *request, token_settings *settings) {
  options_init(&corpus_option_table, settings, sizeof *settings);
  settings->tokens = CHARACTERS;
  if (request->before) *settings = request->before->vocabulary->settings;
  return options_read(err, &corpus_option_table, settings, request->entry, other_keys) &&
         check_entry_encoding(err, request->entry);
}

static cleat_dataset *fit(cleat_context *ctx, const fit_request *request, tree **learnt, const listener *notices) {
  error_state *err = &ctx->error;
  vocabulary known = {0};
  if (!check_takes_tokens(err, request, "a corpus") || !check_loss(err, request->needs, request->loss)) return NULL;
  if (!read_settings(err, request, &known.settings)) return NULL;
  keep_encoding(err, request);
  *learnt = tree_create(err, TREE_MAPPING, NULL, request->entry->origin);
  const input_source source = training_source(request);
  token_reader reader;
  cleat_dataset *set = NULL;
  if (token_reader_open(err, &known.settings, &reader) && !err->failed)
    set = read_windows(ctx, source, source_encoding(source, request->before), known.settings.window, &reader, notices);
  if (set && vocabulary_fit(&known, &reader, set, request, notices) &&
      vocabulary_translate_set(&known, &reader, set, notices))
    vocabulary_write(err, &known, &corpus_option_table, *learnt);
  token_reader_close(&reader);
  vocabulary_clear(&known);
  return dataset_if_healthy(set);
}

static bool read_learnt(error_state *err, const tree *learnt, encoding *input) {
  if (!check_loss(err, input->needs, learnt)) return false;
  vocabulary *known = input->learnt = NEW(err, vocabulary, 1);
  if (!known || !vocabulary_read(err, learnt, &corpus_option_table, known)) return false;
  input->vocabulary = known;
  input->names_classes = true;
  input->classes = vocabulary_size(known);
  return true;
}

static void destroy(void *learnt) {
  vocabulary_clear(learnt);
  free(learnt);
}

static cleat_dataset *load(cleat_context *ctx, const encoding *input, input_source source, const listener *notices) {
  error_state *err = &ctx->error;
  const token_settings *settings = &input->vocabulary->settings;
  if (!check_same_settings(err, &corpus_option_table, settings, source, other_keys)) return NULL;
  token_reader reader;
  cleat_dataset *set = NULL;
  if (token_reader_open(err, settings, &reader) && check_entry_encoding(err, source.entry))
    set = read_windows(ctx, source, source_encoding(source, input), settings->window, &reader, notices);
  if (set) vocabulary_translate_set(input->vocabulary, &reader, set, notices);
  token_reader_close(&reader);
  return dataset_if_healthy(set);
}

static bool check_output(error_state *err, const encoding *input, shape output) {
  return last_dim(output) == input->classes ||
         FAIL(err, "the model has %d outputs, but its vocabulary needs %d; end it with a dense layer without units",
              last_dim(output), input->classes);
}

/* A window's answer is one line, so a line end among several tokens is written as \n. */
static char *describe(error_state *err, const encoding *input, const double *classes, int count) {
  growing_text text = {0};
  text_add(err, &text, "");
  const char *before = NULL;
  for (int i = 0; i < count; i++) {
    const char *token = vocabulary_token(input->vocabulary, (int)classes[i]);
    if (count > 1 && same_text(token, "\n"))
      text_add(err, &text, "\\n");
    else
      vocabulary_spell(err, input->vocabulary, before, token, &text);
    before = token;
  }
  return text.items;
}

static bool plan_carry(error_state *err, const encoding *before, const encoding *now, const char *path,
                       const listener *notices, carry_plan *plan) {
  (void)path, (void)notices;
  plan->tokens = match_vocabularies(err, before->vocabulary, now->vocabulary);
  plan->classes = match_vocabularies(err, before->vocabulary, now->vocabulary);
  return !err->failed;
}

const input_type corpus_input = {
    .key = "corpus",
    .noun = "a corpus",
    .learnt_key = "corpus",
    .memory_forms = FORM_BIT(CLEAT_TEXT),
    .takes_several = true,
    .is_running_text = true,
    .fit = fit,
    .read = read_learnt,
    .destroy = destroy,
    .load = load,
    .check_output = check_output,
    .describe = describe,
    .plan_carry = plan_carry,
};
