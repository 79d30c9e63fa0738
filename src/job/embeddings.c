/* The first values of a model's embeddings of tokens. */
#include "job/job.h"

#include "base/file.h"
#include "inputs/vocabulary.h"
#include "io/word_vectors.h"
#include "model/token_layers.h"

#include <math.h>

static bool size_by_vectors(error_state *err, tree *entry, const tree *vectors) {
  char *path = tree_path(err, vectors);
  if (path && file_exists(path) && !is_plain_file(path))
    FAIL_AT(err, vectors, "%s: vectors must be in a file, not a pipe or a folder", path);
  word_vectors *file = err->failed ? NULL : word_vectors_open(err, path);
  const tree *given = tree_get(entry, "units");
  int units;
  if (file && !given) tree_add_int(err, entry, "units", word_vectors_width(file));
  if (file && given && read_int(err, given, "units", 1, &units) && units != word_vectors_width(file))
    FAIL_AT(err, given, "units is %d, but the vectors of %s have %d numbers", units, path, word_vectors_width(file));
  word_vectors_close(file);
  free(path);
  return !err->failed;
}

static const tree *resumed_units(const tree *layers, int position) {
  return layers && position < layers->children.count ? tree_get(layers->children.items[position], "units") : NULL;
}

bool describe_embeddings(error_state *err, tree *layers, const tree *resumed) {
  for (int i = 0; layers && i < layers->children.count && !err->failed; i++) {
    tree *entry = layers->children.items[i];
    const tree *vectors = is_embedding_entry(entry) ? tree_get(entry, "vectors") : NULL;
    if (!vectors) continue;
    const tree *units = resumed_units(resumed, i);
    if (!units)
      size_by_vectors(err, entry, vectors);
    else if (!tree_get(entry, "units"))
      tree_add(err, entry, "units", tree_copy(err, units));
    tree_remove(entry, "vectors");
  }
  return !err->failed;
}

typedef enum { NOT_FOUND, FOUND_OTHERWISE_SPELT, FOUND_EXACTLY } match;

typedef struct {
  error_state *err;
  const vocabulary *known;
  float *weights;
  size_t units;
  match *matches; /* of each token */
} embedding_table;

/* A word as it stands comes before one in another letter case, and otherwise the first does. */
static void take_vector(const embedding_table *table, word_vectors *file, const char *word) {
  char *spelt = spell_as_tokens(&(error_state){0}, rules_of(&table->known->settings), word);
  const int token = spelt ? vocabulary_find(table->known, spelt) : UNKNOWN_TOKEN;
  const match found = spelt && same_text(spelt, word) ? FOUND_EXACTLY : FOUND_OTHERWISE_SPELT;
  free(spelt);
  if (token == UNKNOWN_TOKEN || found <= table->matches[token]) return;
  table->matches[token] = found;
  word_vectors_read(file, table->weights + (size_t)token * table->units);
}

/* Of the rows that have a vector, or of the others. */
static double root_mean_square(const embedding_table *table, bool of_found) {
  double squares = 0;
  double count = 0;
  for (size_t token = UNKNOWN_TOKEN + 1; token < (size_t)vocabulary_size(table->known); token++) {
    if ((table->matches[token] != NOT_FOUND) != of_found) continue;
    for (size_t i = token * table->units; i < (token + 1) * table->units; i++) squares += pow(table->weights[i], 2);
    count += (double)table->units;
  }
  return count > 0 ? sqrt(squares / count) : 0;
}

/* The other rows stay random, but are scaled so that they do not drown the vectors (Kim, 2014). */
static void scale_other_rows(const embedding_table *table) {
  const double of_others = root_mean_square(table, false);
  const float factor = of_others > 0 ? (float)(root_mean_square(table, true) / of_others) : 1;
  for (size_t token = 0; token < (size_t)vocabulary_size(table->known); token++)
    for (size_t i = 0; table->matches[token] == NOT_FOUND && i < table->units; i++)
      table->weights[token * table->units + i] *= factor;
}

static void read_vectors(const embedding_table *table, const char *path, const listener *notices) {
  word_vectors *file = word_vectors_open(table->err, path);
  if (file && (size_t)word_vectors_width(file) != table->units) error_set(table->err, "%s: it has changed", path);
  for (const char *word; !table->err->failed && (word = word_vectors_next(file));) take_vector(table, file, word);
  word_vectors_close(file);
  const int tokens = vocabulary_size(table->known);
  int found = 0;
  for (int token = 0; token < tokens; token++) found += table->matches[token] != NOT_FOUND;
  if (found == 0) error_set(table->err, "%s: it has a vector for none of the %d tokens", path, tokens - 1);
  if (table->err->failed) return;
  inform(notices, "%s: it has vectors for %d of the %d tokens", path, found, tokens - 1);
  scale_other_rows(table);
}

/* Training may never meet the unknown token, so its row starts as zeros, which mislead least. */
static void start_embedding(const model *m, const cleat_layer *layer, const tree *vectors, const listener *notices) {
  error_state *err = &m->ctx->error;
  cleat_tensor *weight = layer_param(layer, 0)->tensor;
  const embedding_table table = {err, m->input.vocabulary, tensor_download(weight), (size_t)layer->units,
                                 NEW(err, match, layer->fan_in)};
  char *path = vectors ? tree_path(err, vectors) : NULL;
  if (!err->failed) memset(table.weights + UNKNOWN_TOKEN * table.units, 0, table.units * sizeof(float));
  if (!err->failed && path) read_vectors(&table, path, notices);
  if (!err->failed) cleat_write(weight, table.weights, (size_t)weight->count);
  free(path);
  free(table.weights);
  free(table.matches);
}

bool job_start_embeddings(const job *j, const listener *notices) {
  const model *m = j->model;
  for (int i = 0; i < m->net.nodes.count && healthy(j->ctx); i++) {
    const cleat_layer *layer = m->net.nodes.items[i].layer;
    if (layer->type != &embedding_layer) continue;
    const tree *vectors = tree_get(tree_get(j->file, "model")->children.items[i], "vectors");
    if (m->input.vocabulary)
      start_embedding(m, layer, vectors, notices);
    else if (vectors)
      FAIL_AT(&j->ctx->error, vectors, "vectors go by words, so the data must be texts or a corpus, not %s",
              m->input.type->noun);
  }
  return healthy(j->ctx);
}
