#include "corpus.h"

#include "../example.h"

#include <string.h>
#include <utf8proc.h>

static void *resized_or_exit(void *memory, size_t size) {
  memory = realloc(memory, size);
  if (memory) return memory;
  fputs("out of memory\n", stderr);
  exit(EXIT_FAILURE);
}

static char *read_all(const char *path, size_t *size) {
  FILE *stream = open_or_exit(path, "rb");
  char *text = NULL;
  *size = 0;
  for (size_t capacity = 1 << 16; !text || (!feof(stream) && !ferror(stream)); capacity *= 2) {
    text = resized_or_exit(text, capacity + 1);
    *size += fread(text + *size, 1, capacity - *size, stream);
    text[*size] = '\0';
  }
  close_or_exit(stream, path);
  return text;
}

/* Makes letters lower-case and everything else NUL, in place. */
static void keep_letters(char *text, size_t size, const char *path) {
  size_t line = 1;
  size_t kept = 0;
  size_t stray_bytes = 0;
  size_t first_stray_line = 0;
  for (size_t at = 0; at < size;) {
    int32_t code;
    utf8proc_ssize_t length = utf8proc_iterate((uint8_t *)text + at, (utf8proc_ssize_t)(size - at), &code);
    if (length < 1 || code == 0) {
      if (stray_bytes++ == 0) first_stray_line = line;
      length = 1;
      code = ' ';
    }
    at += (size_t)length;
    line += code == '\n';
    const utf8proc_category_t category = utf8proc_category(code);
    const int32_t lower =
        category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ME ? utf8proc_tolower(code) : 0;
    /* A few letters are longer in lower case, and stay as they are. */
    const bool fits = utf8proc_encode_char(lower, (uint8_t[4]){0}) <= length;
    kept += (size_t)utf8proc_encode_char(fits ? lower : code, (uint8_t *)text + kept);
  }
  memset(text + kept, 0, size - kept);

  /* Large corpora often have a few stray bytes. Many mean another encoding. */
  if (stray_bytes > size / 100000) {
    fprintf(stderr, "%s:%zu: it is not UTF-8 text; iconv can convert it\n", path, first_stray_line);
    exit(EXIT_FAILURE);
  }
  if (stray_bytes)
    fprintf(stderr, "%s:%zu: the first of %zu bytes that are not UTF-8, which are read as spaces\n", path,
            first_stray_line, stray_bytes);
}

typedef struct {
  const char *word;
  size_t position; /* in the text, for a token; of its first token when sorted, for a word */
  size_t count;
} entry;

static entry *split(const char *text, size_t size, size_t *count) {
  *count = 0;
  for (size_t i = 0; i < size; i++) *count += text[i] && (i == 0 || !text[i - 1]);
  entry *tokens = zeroed_or_exit(*count, sizeof *tokens);
  for (size_t i = 0, found = 0; i < size; i++)
    if (text[i] && (i == 0 || !text[i - 1])) {
      tokens[found] = (entry){.word = text + i, .position = found};
      found++;
    }
  return tokens;
}

static int commonest_first(const void *a, const void *b) {
  const entry *first = a;
  const entry *second = b;
  return first->count != second->count ? (first->count < second->count) * 2 - 1 : strcmp(first->word, second->word);
}

corpus corpus_read(const char *path, int least_count) {
  size_t size;
  size_t token_count;
  corpus c = {.text = read_all(path, &size)};
  keep_letters(c.text, size, path);
  entry *tokens = split(c.text, size, &token_count);
  entry *words = zeroed_or_exit(token_count / (size_t)least_count, sizeof *words);
  qsort(tokens, token_count, sizeof *tokens, commonest_first);
  for (size_t first = 0, end = 0; first < token_count; first = end) {
    while (end < token_count && strcmp(tokens[end].word, tokens[first].word) == 0) end++;
    if (end - first >= (size_t)least_count) words[c.word_count++] = (entry){tokens[first].word, first, end - first};
  }
  if (c.word_count < 2) {
    fprintf(stderr, "%s: of its %zu words, fewer than two occur %d times; it must be plain text, and longer\n", path,
            token_count, least_count);
    exit(EXIT_FAILURE);
  }
  qsort(words, (size_t)c.word_count, sizeof *words, commonest_first);

  c.words = zeroed_or_exit((size_t)c.word_count, sizeof *c.words);
  c.tokens = zeroed_or_exit(token_count, sizeof *c.tokens);
  for (int w = 0; w < c.word_count; w++) {
    c.words[w] = words[w].word;
    for (size_t i = 0; i < words[w].count; i++) c.tokens[tokens[words[w].position + i].position] = w + 1;
  }
  for (size_t i = 0; i < token_count; i++)
    if (c.tokens[i]) c.tokens[c.token_count++] = c.tokens[i] - 1;
  free(tokens);
  free(words);
  return c;
}

void corpus_free(corpus *c) {
  free(c->text);
  free(c->words);
  free(c->tokens);
}

/* One word's counts at a time, which needs no hash table. */
typedef struct {
  pair *pairs;
  size_t count, capacity;
  size_t *place; /* of each context's latest pair */
} tally;

static void add_count(tally *t, int32_t word, int32_t context, float amount) {
  size_t *place = &t->place[context];
  if (*place >= t->count || t->pairs[*place].word != word || t->pairs[*place].context != context) {
    if (t->count == t->capacity)
      t->pairs = resized_or_exit(t->pairs, (t->capacity = 2 * t->capacity + 1024) * sizeof(pair));
    t->pairs[ *place = t->count++] = (pair){word, context, 0};
  }
  t->pairs[*place].count += amount;
}

pair *count_pairs(const corpus *c, int window, size_t *pair_count) {
  /* Each word's positions form a chain, counted from 1. */
  size_t *last = zeroed_or_exit((size_t)c->word_count, sizeof *last);
  size_t *earlier = zeroed_or_exit(c->token_count, sizeof *earlier);
  for (size_t i = 0; i < c->token_count; i++) {
    earlier[i] = last[c->tokens[i]];
    last[c->tokens[i]] = i + 1;
  }
  tally t = {.place = zeroed_or_exit((size_t)c->word_count, sizeof *t.place)};
  for (int32_t word = 0; word < c->word_count; word++)
    for (size_t at = last[word]; at > 0; at = earlier[at - 1])
      for (size_t d = 1, i = at - 1; d <= (size_t)window; d++) {
        if (i >= d) add_count(&t, word, c->tokens[i - d], 1 / (float)d);
        if (i + d < c->token_count) add_count(&t, word, c->tokens[i + d], 1 / (float)d);
      }
  free(last);
  free(earlier);
  free(t.place);
  *pair_count = t.count;
  return t.pairs;
}
