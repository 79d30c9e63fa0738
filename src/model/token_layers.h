/* What a model of tokens asks of its layers. */
#pragma once

#include "model/model.h"

bool is_embedding_entry(const tree *entry);

/* Gives each embedding that leaves out its rows one for each token. Fewer are an error. */
bool size_embeddings(error_state *err, tree *layers, const encoding *input);

/* A layer that sees the tokens to be predicted would learn to copy them. */
bool check_sees_no_later_tokens(const model *m);
