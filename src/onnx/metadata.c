#include "onnx/metadata.h"

#include "io/description.h"

/* Takes the tree. */
static void add_json(onnx_writer *w, const char *key, tree *value) {
  if (value && !w->err->failed) add_metadata(w, key, writer_keep(w, tree_to_json(w->err, value)));
  tree_destroy(value);
}

/* By position among the outputs. A blank's is empty. */
static tree *list_names(error_state *err, const model *m) {
  const int blank = m->input.needs.blank_first ? 0 : m->input.classes - 1;
  tree *names = tree_create(err, TREE_LIST, NULL, "");
  for (int label = 0; label < m->input.classes && !err->failed; label++) {
    const bool is_blank = m->goal.type->transcribes && label == blank;
    char *name = encoding_describe(err, &m->input, &(double){label}, is_blank ? 0 : 1);
    if (name) tree_add_text(err, names, NULL, name);
    free(name);
  }
  return names;
}

void describe_model(onnx_writer *w, const model *m) {
  add_metadata(w, "loss", m->goal.type->name);
  if (m->goal.type->transcribes) add_metadata(w, "blank", m->input.needs.blank_first ? "first" : "last");
  if (m->input.names_classes) add_json(w, m->goal.type->transcribes ? "alphabet" : "classes", list_names(w->err, m));
  tree *preprocessing = tree_copy(w->err, m->description);
  tree_remove(preprocessing, "model");
  tree_remove(preprocessing, "loss");
  add_json(w, "preprocessing", preprocessing);
}
