/* Starting from another model's weights, whose alphabet may differ. */
#include "base/text.h"
#include "inputs/lines/alphabet.h"
#include "model/saved.h"
#include "store/weights.h"

typedef struct {
  alphabet before, after;
  float *tensors[2]; /* the last layer's weight and bias, with the rows rearranged */
} translation;

static int blank_of(const alphabet *known) { return known->first_class ? 0 : known->characters.count; }

/* The old class for a new one, or -1. */
static int old_class(const translation *t, int label) {
  return label == blank_of(&t->after) ? blank_of(&t->before)
                                      : alphabet_class(&t->before, alphabet_character(&t->after, label));
}

/* Puts in the file's place a tensor whose rows are the old ones where a class existed, and fresh ones elsewhere. */
static float *translate_rows(const translation *t, const cleat_tensor *fresh, array *stored) {
  const int classes = t->after.characters.count + 1, length = fresh->count / classes;
  if (!stored || fresh->shape.dims[0] != classes ||
      !same_shape(stored->shape, with_dim(fresh->shape, 0, t->before.characters.count + 1)))
    return NULL;
  float *rows = tensor_download(fresh);
  for (int label = 0; rows && label < classes; label++)
    for (int i = 0, old = old_class(t, label); old >= 0 && i < length; i++)
      rows[label * length + i] = (float)array_get(stored, (size_t)(old * length + i));
  if (rows) *stored = array_over_floats(fresh->shape, rows);
  return rows;
}

static void translate_last_layer(const model *m, translation *t, safetensors *file, const listener *notices) {
  int last = m->layers.count - 1;
  while (last > 0 && !(m->layers.items[last] && m->layers.items[last]->type == &dense_layer)) last--;
  const cleat_layer *layer = m->layers.items[last];
  if (!layer || layer->type != &dense_layer) return;
  for (int i = 0; i < layer->param_count; i++) {
    const parameter *p = &m->params->all.items[layer->first_param + i];
    t->tensors[i] = translate_rows(t, p->tensor, safetensors_find(file, p->name));
  }
  int shared = 0;
  for (int i = 0; i < t->after.characters.count; i++)
    shared += alphabet_class(&t->before, t->after.characters.items[i]) >= 0;
  const int added = t->after.characters.count - shared, dropped = t->before.characters.count - shared;
  if (t->tensors[0] && (added || dropped))
    notify(notices, "%s: keeping %d shared characters, adding %d, and dropping %d that the training text lacks",
           file->metadata->origin, shared, added, dropped);
}

bool model_start_from(model *m, const char *path, const listener *notices) {
  error_state *err = &m->ctx->error;
  safetensors file;
  translation t = {0};
  tree *description = safetensors_read(err, path, &file) && holds_model(&file) ? stored_description(err, &file) : NULL;
  if (description && alphabet_of(err, description, &t.before) && alphabet_of(err, m->description, &t.after) &&
      t.before.characters.count && t.after.characters.count)
    translate_last_layer(m, &t, &file, notices);
  const tree *sizes = t.before.characters.count ? tree_get(tree_get(description, "input"), "shape") : NULL;
  shape input;
  if (sizes && m->line_height && read_shape(err, sizes, 1, &input) && input.dims[1] != m->line_height)
    notify(notices, "%s was trained on lines %d pixels high, and these are %d", path, input.dims[1], m->line_height);
  const bool loaded = !err->failed && weights_load_shared(m->params, &file, notices);
  for (int i = 0; i < COUNT_OF(t.tensors); i++) free(t.tensors[i]);
  free(t.before.characters.items);
  free(t.after.characters.items);
  tree_destroy(description);
  safetensors_close(&file);
  return loaded;
}
