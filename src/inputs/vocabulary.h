/* The tokens that a model of texts or of a corpus knows. Each one's number is its row in an embedding. */
#pragma once

#include "base/text.h"
#include "base/token_table.h"
#include "inputs/input.h"
#include "inputs/settings.h"
#include "io/tokens.h"

enum { UNKNOWN_TOKEN = 0 };

typedef struct {
  size_t size;
  token_kind tokens;
  bool lowercase;
  int min_count, max_vocabulary;
  int max_length; /* of a text, or 0 */
  int window;     /* of a corpus */
} token_settings;

extern const char *const token_kind_names[];

/* clang-format off */
#define VOCABULARY_OPTIONS \
  WORD_OPTION(token_settings, tokens, token_kind_names), \
  FLAG_OPTION(token_settings, lowercase, false), \
  INT_OPTION(token_settings, min_count, 1, AT_LEAST(1)), \
  INT_OPTION(token_settings, max_vocabulary, 50000, BETWEEN(2, LARGEST_VOCABULARY))
/* clang-format on */

static inline token_rules rules_of(const token_settings *settings) {
  return (token_rules){settings->tokens, settings->lowercase};
}

/* Zeroed but for its settings, it is ready to be fitted. */
struct vocabulary {
  token_settings settings;
  token_table table;
};

static inline int vocabulary_size(const vocabulary *known) { return known->table.tokens.count; }
static inline const char *vocabulary_token(const vocabulary *known, int number) {
  return known->table.tokens.items[number];
}

/* UNKNOWN_TOKEN for one that it lacks. */
int vocabulary_find(const vocabulary *known, const char *token);

/* Adds a token to a text, after a space if the one before it, which may be NULL, calls for that. */
void vocabulary_spell(error_state *err, const vocabulary *known, const char *before, const char *token,
                      growing_text *text);

/* With its settings, in what an input has learnt. Clear it even after a failure. */
bool vocabulary_write(error_state *err, const vocabulary *known, const option_table *options, tree *learnt);
bool vocabulary_read(error_state *err, const tree *learnt, const option_table *options, vocabulary *known);
void vocabulary_clear(vocabulary *known);

/* Numbers the tokens of texts as they come, before it is known which of them a vocabulary has. */
typedef struct {
  error_state *err;
  splitter *splitter;
  token_table seen;
  LIST(int32_t) numbers; /* of the last text */
  int most;
} token_reader;

/* Close it even after a failure. */
bool token_reader_open(error_state *err, const token_settings *settings, token_reader *reader);
void token_reader_close(token_reader *reader);

/* Up to the `most` first. */
bool read_tokens(token_reader *reader, const char *utf8, int most);

/* Takes the commonest tokens of a set's examples that will not be held out, after those of a model to be fine-tuned. */
bool vocabulary_fit(vocabulary *known, const token_reader *reader, const cleat_dataset *set, const fit_request *request,
                    const listener *notices);

/* Turns the reader's numbers into the vocabulary's, and returns how many are unknown. */
size_t vocabulary_translate(const vocabulary *known, const token_reader *reader, int32_t *numbers, size_t count);

/* The same for all the tokens of a set: its inputs, and any targets that have lengths. It tells if many are unknown. */
bool vocabulary_translate_set(const vocabulary *known, const token_reader *reader, cleat_dataset *set,
                              const listener *notices);

/* For fine-tuning: each token's earlier number, or -1. The caller frees them. */
int *match_vocabularies(error_state *err, const vocabulary *before, const vocabulary *now);

/* Tokens are for an embedding. */
bool check_takes_tokens(error_state *err, const fit_request *request, const char *noun);
