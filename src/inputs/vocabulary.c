#include "inputs/vocabulary.h"

#include "base/numeric.h"

/* No text has it for a token, since it splits into several. */
static const char unknown_name[] = "<unk>";

const char *const token_kind_names[] = {"words", "characters", NULL};

int vocabulary_find(const vocabulary *known, const char *token) {
  const int found = token_find(&known->table, token, strlen(token));
  return found < 0 ? UNKNOWN_TOKEN : found;
}

void vocabulary_spell(error_state *err, const vocabulary *known, const char *before, const char *token,
                      growing_text *text) {
  if (before && known->settings.tokens == WORDS && needs_space_between(before, token)) text_add(err, text, " ");
  text_add(err, text, token);
}

bool vocabulary_write(error_state *err, const vocabulary *known, const option_table *options, tree *learnt) {
  write_settings(err, options, &known->settings, learnt);
  tree *tokens = tree_add_branch(err, learnt, "vocabulary", TREE_LIST);
  for (int i = 0; i < vocabulary_size(known) && !err->failed; i++)
    tree_add_text(err, tokens, NULL, vocabulary_token(known, i));
  return !err->failed;
}

static int add_token(error_state *err, token_table *table, const char *token) {
  return token_add(err, table, token, strlen(token));
}

bool vocabulary_read(error_state *err, const tree *learnt, const option_table *options, vocabulary *known) {
  const tree *tokens = tree_require(err, learnt, "vocabulary", TREE_LIST);
  if (!tokens || !read_kept_settings(err, options, &known->settings, learnt)) return false;
  if (tokens->children.count < 2) return FAIL_AT(err, tokens, "the vocabulary is empty");
  for (int i = 0; i < tokens->children.count; i++) {
    const tree *token = tokens->children.items[i];
    if (!tree_expect(err, token, TREE_SCALAR)) return false;
    if (!*token->text || add_token(err, &known->table, token->text) != i)
      return FAIL_AT(err, token, "token %d of the vocabulary is empty, or is there twice", i);
  }
  return true;
}

void vocabulary_clear(vocabulary *known) { token_table_clear(&known->table); }

bool token_reader_open(error_state *err, const token_settings *settings, token_reader *reader) {
  *reader = (token_reader){.err = err, .splitter = splitter_open(err, rules_of(settings))};
  return reader->splitter && add_token(err, &reader->seen, unknown_name) == UNKNOWN_TOKEN;
}

void token_reader_close(token_reader *reader) {
  splitter_close(reader->splitter);
  token_table_clear(&reader->seen);
  free(reader->numbers.items);
}

static bool take_token(void *user, const char *token, int size) {
  token_reader *reader = user;
  const int number = size > LONGEST_TOKEN ? UNKNOWN_TOKEN : token_add(reader->err, &reader->seen, token, (size_t)size);
  return number >= 0 && APPEND(reader->err, reader->numbers, number) && reader->numbers.count < reader->most;
}

bool read_tokens(token_reader *reader, const char *utf8, int most) {
  reader->numbers.count = 0;
  reader->most = most;
  return split_text(reader->splitter, utf8, take_token, reader);
}

typedef struct {
  const char *token;
  int64_t count;
} token_count;

static int commonest_first(const void *a, const void *b) {
  const token_count *first = a;
  const token_count *second = b;
  if (first->count != second->count) return first->count > second->count ? -1 : 1;
  return strcmp(first->token, second->token);
}

/* One for each token that the reader has seen. The caller frees them. */
static token_count *count_trained_tokens(const token_reader *reader, const cleat_dataset *set, double held_out) {
  bool *is_held_out = choose_held_out(reader->err, set->ctx->seed, set->count, held_out);
  token_count *counts = is_held_out ? NEW(reader->err, token_count, reader->seen.tokens.count) : NULL;
  for (int i = 0; counts && i < reader->seen.tokens.count; i++) counts[i].token = reader->seen.tokens.items[i];
  for (int example = 0; counts && example < set->count; example++) {
    if (is_held_out[example]) continue;
    const int32_t *tokens = field_integers(&set->inputs, example);
    for (int i = 0; i < set->inputs.lengths[example]; i++) counts[tokens[i]].count++;
  }
  /* The last token of a window may be no input anywhere. */
  for (int example = 0; counts && set->targets.lengths && example < set->count; example++) {
    token_count *last = &counts[field_integers(&set->targets, example)[set->targets.lengths[example] - 1]];
    if (!is_held_out[example] && last->count == 0) last->count = 1;
  }
  free(is_held_out);
  return counts;
}

static void keep_earlier_tokens(error_state *err, vocabulary *known, const encoding *before) {
  if (!before || before->vocabulary->settings.tokens != known->settings.tokens) return;
  const int kept = min_int(vocabulary_size(before->vocabulary), known->settings.max_vocabulary);
  for (int i = 0; i < kept && !err->failed; i++) add_token(err, &known->table, vocabulary_token(before->vocabulary, i));
}

bool vocabulary_fit(vocabulary *known, const token_reader *reader, const cleat_dataset *set, const fit_request *request,
                    const listener *notices) {
  error_state *err = reader->err;
  const token_settings *settings = &known->settings;
  const int seen = reader->seen.tokens.count;
  token_count *counts = count_trained_tokens(reader, set, request->held_out);
  if (!counts) return false;
  qsort(counts, (size_t)seen, sizeof *counts, commonest_first);
  add_token(err, &known->table, unknown_name);
  keep_earlier_tokens(err, known, request->before);
  for (int i = 0; i < seen && counts[i].count >= settings->min_count && !err->failed; i++)
    if (vocabulary_size(known) < settings->max_vocabulary) add_token(err, &known->table, counts[i].token);
  free(counts);
  if (vocabulary_size(known) < 2)
    return FAIL(err, "%s: no token occurs %d times, so the vocabulary is empty; lower `min_count`", set->inputs.source,
                settings->min_count);
  inform(notices, "%s: the vocabulary has %d %s, and the unknown token", set->inputs.source, vocabulary_size(known) - 1,
         token_kind_names[settings->tokens]);
  return !err->failed;
}

size_t vocabulary_translate(const vocabulary *known, const token_reader *reader, int32_t *numbers, size_t count) {
  int32_t *own = NEW(reader->err, int32_t, reader->seen.tokens.count);
  if (!own) return 0;
  for (int i = 0; i < reader->seen.tokens.count; i++) own[i] = vocabulary_find(known, reader->seen.tokens.items[i]);
  size_t unknown = 0;
  for (size_t i = 0; i < count; i++) {
    numbers[i] = own[numbers[i]];
    unknown += numbers[i] == UNKNOWN_TOKEN;
  }
  free(own);
  return unknown;
}

bool vocabulary_translate_set(const vocabulary *known, const token_reader *reader, cleat_dataset *set,
                              const listener *notices) {
  enum { FEWEST_TO_TELL = 20 };
  const size_t count = set->inputs.starts[set->count];
  const size_t unknown = vocabulary_translate(known, reader, set->inputs.values, count);
  if (set->targets.lengths) vocabulary_translate(known, reader, set->targets.values, count);
  if (unknown >= FEWEST_TO_TELL && 4 * unknown > count)
    notify(notices, "%s: %.0f%% of its %s are not in the vocabulary; check its language and encoding",
           set->inputs.source, 100.0 * (double)unknown / (double)count, token_kind_names[known->settings.tokens]);
  return !reader->err->failed;
}

int *match_vocabularies(error_state *err, const vocabulary *before, const vocabulary *now) {
  int *earlier = NEW(err, int, vocabulary_size(now));
  for (int i = 0; earlier && i < vocabulary_size(now); i++) {
    const char *token = vocabulary_token(now, i);
    earlier[i] = token_find(&before->table, token, strlen(token));
  }
  return earlier;
}

bool check_takes_tokens(error_state *err, const fit_request *request, const char *noun) {
  return request->needs.layout == TAKES_INDICES ||
         FAIL_AT(err, request->layers, "a model of %s must begin with an embedding, as in {type: embedding, units: 64}",
                 noun);
}
