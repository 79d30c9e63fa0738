#include "model/token_layers.h"

#include "inputs/vocabulary.h"

bool is_embedding_entry(const tree *entry) {
  const tree *type = tree_get(entry, "type");
  return type && type->text && same_text(type->text, embedding_layer.name);
}

static bool size_embedding(error_state *err, tree *entry, int tokens) {
  const tree *given = tree_get(entry, "rows");
  if (!given) return tree_add_int(err, entry, "rows", tokens);
  int rows;
  if (!read_int(err, given, "rows", 1, &rows)) return false;
  return rows >= tokens ||
         FAIL_AT(err, given,
                 "the vocabulary needs %d rows, not %d; leave out `rows`, or set the data's `max_vocabulary`", tokens,
                 rows);
}

bool size_embeddings(error_state *err, tree *layers, const encoding *input) {
  for (int i = 0; input->vocabulary && i < layers->children.count && !err->failed; i++) {
    tree *entry = layers->children.items[i];
    if (is_embedding_entry(entry)) size_embedding(err, entry, vocabulary_size(input->vocabulary));
  }
  return !err->failed;
}

bool check_sees_no_later_tokens(const model *m) {
  const graph_node *node;
  if (!m->input.type->is_running_text || graph_view(&m->net, &node) != SEES_ANY_FRAME) return true;
  return FAIL_AT(&m->ctx->error, node->entry,
                 "%s \"%s\" would show the model the tokens that it is to predict; a corpus takes an lstm or gru that "
                 "runs forward and gives all its outputs, or attention with `causal: true`",
                 node->layer->type->name, node->layer->name);
}
