/* A model file made from a saved model, so that it can be fine-tuned without one. */
#include "job/job.h"

#include "base/text.h"
#include "io/description.h"
#include "model/fine_tune.h"
#include "model/saved.h"
#include "model/token_layers.h"

static const char gentle_training[] = "data: {train: {}, valid: 0.1}\n"
                                      "optimizer: {lr: 0.0005, cosine_steps: all, clip_global_norm: 5}\n"
                                      "batch_size: 8\n"
                                      "monitor: metric\n";

/* The classes and tokens may now be others, so the last layer and any embeddings are sized afresh. */
static tree *layers_to_train(error_state *err, const tree *description, const encoding *input) {
  const tree *saved = tree_require(err, description, "model", TREE_LIST);
  tree *layers = saved ? tree_copy(err, saved) : NULL;
  if (!layers || layers->children.count == 0) return layers;
  tree *last = layers->children.items[layers->children.count - 1];
  const tree *type = tree_get(last, "type");
  if (input->names_classes && type && type->text && same_text(type->text, "dense")) tree_remove(last, "units");
  for (int i = 0; input->vocabulary && i < layers->children.count; i++)
    if (is_embedding_entry(layers->children.items[i])) tree_remove(layers->children.items[i], "rows");
  return layers;
}

static tree *describe_training(error_state *err, const char *path, const starting_point *start) {
  if (!start->description) return stored_description(err, &start->file); /* which says that there is none */
  tree *file = yaml_parse(err, path, gentle_training);
  if (!file) return NULL;
  const encoding *input = &start->input;
  tree_add(err, file, "model", layers_to_train(err, start->description, input));
  tree_add(err, file, "loss", tree_copy(err, tree_get(start->description, "loss")));
  if (input->type->continue_entry) input->type->continue_entry(err, input, tree_get(tree_get(file, "data"), "train"));
  return file;
}

tree *model_file_from_saved(error_state *err, const char *path, const char *const *overrides) {
  starting_point start;
  tree *file = starting_point_open(err, path, TAKES_ANYTHING, &start) ? describe_training(err, path, &start) : NULL;
  const input_type *type = start.input.type;
  const char *key = !type ? "inputs" : type->other_key ? type->other_key : type->key;
  starting_point_close(&start);
  if (file && tree_override(err, file, overrides) && !entry_names_data(tree_get(tree_get(file, "data"), "train")))
    error_set(err, "%s: name the data to fine-tune it on, as in --set data.train.%s=PATH", path, key);
  if (!err->failed) return file;
  tree_destroy(file);
  return NULL;
}
