/* From a text to its vocabulary and co-occurrence counts. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
  char *text;         /* which the words point into */
  const char **words; /* the commonest first */
  int word_count;
  int32_t *tokens; /* the text as word numbers, without the rare words */
  size_t token_count;
} corpus;

typedef struct {
  int32_t word, context;
  float count;
} pair;

/* Words are runs of letters, made lower-case. Exits if the text is not UTF-8, or too few occur `least_count` times. */
corpus corpus_read(const char *path, int least_count);
void corpus_free(corpus *c);

/* Two words `d` apart, up to `window`, count 1 / d. The caller frees the pairs. */
pair *count_pairs(const corpus *c, int window, size_t *pair_count);
