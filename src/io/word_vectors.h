/* Word vectors in the text formats of GloVe, word2vec and fastText, which may be gzipped: a word and its numbers on
 * each line, perhaps after a line of two counts. */
#pragma once

#include "base/error.h"

typedef struct word_vectors word_vectors;

/* NULL after an error. */
word_vectors *word_vectors_open(error_state *err, const char *path);
void word_vectors_close(word_vectors *file);

int word_vectors_width(const word_vectors *file);

/* The next word, which lasts until the next call; NULL at the end, or after an error. */
const char *word_vectors_next(word_vectors *file);

/* That word's numbers, which are parsed only if they are asked for. */
bool word_vectors_read(word_vectors *file, float *vector);
