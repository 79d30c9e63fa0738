/* Text as words or characters, split by Unicode's rules (UAX #29). */
#pragma once

#include "base/error.h"

typedef enum { WORDS, CHARACTERS } token_kind;

typedef struct {
  token_kind kind;
  bool lowercase;
} token_rules;

/* The text as its tokens spell it, which the caller frees: in NFC, and among words with only plain apostrophes. */
char *spell_as_tokens(error_state *err, token_rules rules, const char *utf8);

typedef struct splitter splitter;

splitter *splitter_open(error_state *err, token_rules rules);
void splitter_close(splitter *s);

/* Returns whether to go on. */
typedef bool token_function(void *user, const char *token, int size);

/* A character is what a reader takes for one, with any accents. Among words, each punctuation mark and each line end
 * is a token too, and spaces are none. */
bool split_text(splitter *s, const char *utf8, token_function *take, void *user);

/* Whether writing two words one after the other calls for a space. */
bool needs_space_between(const char *before, const char *after);
