/* Starting from another model's weights, whose classes may differ. */
#include "model/saved.h"
#include "store/weights.h"

enum { HEAD_TENSORS = 2 }; /* its weight and bias */

/* Puts in the file's place a tensor whose rows are the old ones where a class existed, and fresh ones elsewhere. The
 * caller frees those rows, which are NULL if the shapes do not allow it. */
static float *carry_rows(const encoding *before, const encoding *now, const cleat_tensor *fresh, array *stored) {
  const shape shape_before = with_dim(fresh->shape, 0, before->classes);
  if (!stored || fresh->shape.dims[0] != now->classes || !same_shape(stored->shape, shape_before)) return NULL;
  float *rows = tensor_download(fresh);
  if (!rows) return NULL;
  const int length = fresh->count / now->classes;
  for (int label = 0; label < now->classes; label++) {
    const int old_label = now->type->class_before(before, now, label);
    for (int i = 0; old_label >= 0 && i < length; i++)
      rows[label * length + i] = (float)array_get(stored, (size_t)(old_label * length + i));
  }
  *stored = array_over_floats(fresh->shape, rows);
  return rows;
}

static void carry_head(const model *m, const encoding *before, safetensors *file, float *rows[HEAD_TENSORS]) {
  const graph_node *head = graph_head(&m->net);
  for (int i = 0; head && i < head->layer->param_count; i++) {
    const parameter *p = layer_param(head->layer, i);
    rows[i] = carry_rows(before, &m->input, p->tensor, safetensors_find(file, p->name));
  }
}

static void carry_classes(const model *m, const tree *description, safetensors *file, float *rows[HEAD_TENSORS],
                          const listener *notices) {
  error_state *err = &m->ctx->error;
  const input_type *type = m->input.type;
  if (!type->class_before || input_type_described(description) != type) return;
  objective goal;
  encoding before = {0};
  if (read_described_loss(err, description, &goal) &&
      encoding_read(err, description, objective_needs(&goal, m->net.takes), &before)) {
    carry_head(m, &before, file, rows);
    type->report_changes(&before, &m->input, rows[0] != NULL, file->metadata->origin, notices);
  }
  encoding_clear(&before);
  objective_clear(&goal);
}

bool model_start_from(model *m, const char *path, const listener *notices) {
  error_state *err = &m->ctx->error;
  safetensors file;
  tree *description = NULL;
  if (safetensors_read(err, path, &file) && holds_model(&file)) description = stored_description(err, &file);
  float *rows[HEAD_TENSORS] = {0};
  if (description) carry_classes(m, description, &file, rows, notices);
  const bool loaded = !err->failed && weights_load_shared(m->params, &file, notices);
  for (int i = 0; i < HEAD_TENSORS; i++) free(rows[i]);
  tree_destroy(description);
  safetensors_close(&file);
  return loaded;
}
