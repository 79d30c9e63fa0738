#include "model/saved.h"

#include "io/description.h"
#include "store/format.h"
#include "store/weights.h"

enum { FORMAT_VERSION = 2 };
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
  const tree *description = tree_get(metadata, description_key);
  if (!description && tree_get(metadata, "kraken_meta"))
    FAIL_AT(err, metadata, "it is one of Kraken's models; convert it with cleat import");
  else if (!description)
    FAIL_AT(err, metadata, "it holds weights but no cleat model; give it to cleat train --init with a model file");
  return description && check_format(err, metadata, version_key, FORMAT_VERSION)
             ? tree_from_json(err, description->text, metadata->origin)
             : NULL;
}

/* An `init` would only be overwritten, and can take seconds. */
static void drop_initializers(const tree *description) {
  const tree *layers = tree_get(description, "model");
  for (int i = 0; layers && i < layers->children.count; i++) tree_remove(layers->children.items[i], "init");
}

model *model_from(cleat_context *ctx, const safetensors *file) {
  tree *description = stored_description(&ctx->error, file);
  drop_initializers(description);
  model *m = model_create(ctx, description, NULL);
  if (!m || weights_load_all(m->params, file)) return m;
  model_destroy(m);
  return NULL;
}

model *model_open(cleat_context *ctx, const char *path) {
  safetensors file;
  model *m = safetensors_read(&ctx->error, path, &file) ? model_from(ctx, &file) : NULL;
  safetensors_close(&file);
  return m;
}
