#include "train/saved_model.h"

#include "io/description.h"
#include "train/weights.h"

enum { FORMAT_VERSION = 1 };
static const char version_key[] = "cleat_format", description_key[] = "cleat_model";

bool model_save(const model *m, const char *path) {
  error_state *err = &m->ctx->error;
  tree *metadata = tree_create(err, TREE_MAPPING, NULL, path);
  char *description = tree_to_json(err, m->description);
  const bool saved = description && tree_add_int(err, metadata, version_key, FORMAT_VERSION) &&
                     tree_add_text(err, metadata, description_key, description) &&
                     weights_save(m->params, path, metadata);
  free(description);
  tree_destroy(metadata);
  return saved;
}

bool holds_model(const safetensors *file) { return tree_get(file->metadata, description_key) != NULL; }

tree *stored_description(error_state *err, const safetensors *file) {
  const tree *metadata = file->metadata;
  const tree *version = tree_get(metadata, version_key), *description = tree_get(metadata, description_key);
  int number = 0;
  if (!version || !description)
    FAIL_AT(err, metadata, "it holds weights but no cleat model; give it to cleat train --init with a model file");
  else if (read_int(err, version, version_key, 1, &number) && number > FORMAT_VERSION)
    FAIL_AT(err, metadata, "it is in format %d, and this release reads up to %d; upgrade cleat", number,
            FORMAT_VERSION);
  else if (!err->failed)
    return tree_from_json(err, description->text, metadata->origin);
  return NULL;
}

/* An `init` would only be overwritten, and can take seconds. */
static void drop_initializers(const tree *description) {
  const tree *layers = tree_get(description, "model");
  for (int i = 0; layers && i < layers->children.count; i++) tree_remove(layers->children.items[i], "init");
}

model *model_open(cleat_context *ctx, const char *path) {
  safetensors file;
  tree *description = safetensors_read(&ctx->error, path, &file) ? stored_description(&ctx->error, &file) : NULL;
  drop_initializers(description);
  model *m = model_create(ctx, description, NULL);
  if (m && !weights_load_all(m->params, &file)) {
    model_destroy(m);
    m = NULL;
  }
  safetensors_close(&file);
  return m;
}
