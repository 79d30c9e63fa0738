#include "import/kraken.h"

#include "base/text.h"
#include "import/kraken_meta.h"
#include "io/unicode.h"
#include "model/saved.h"

#include <utf8proc.h>

/* Kraken does not record it. Combining marks in the codec show that its texts were not composed. */
static const char *guess_normalization(error_state *err, const kraken_meta *meta) {
  bool has_marks = false;
  bool has_composed = false;
  for (int i = 0; i < meta->codec.count; i++) {
    const int32_t character = meta->codec.items[i].character;
    char *text = encode_utf8(err, &character, 1);
    char *decomposed = text ? normalize_utf8(err, text, DECOMPOSED) : NULL;
    has_marks |= utf8proc_category(character) == UTF8PROC_CATEGORY_MN;
    has_composed |= decomposed && !same_text(text, decomposed);
    free(decomposed);
    free(text);
  }
  if (!has_marks) return "NFC";
  return has_composed ? "none" : "NFD";
}

static void describe_input(error_state *err, const kraken_meta *meta, tree *input) {
  enum { USUAL_ASPECT = 16 };
  tree *lines = tree_add_branch(err, input, "lines", TREE_MAPPING);
  tree_add_text(err, lines, "scaling", meta->reads_boxes ? "kraken_boxes" : "kraken");
  tree_add_text(err, lines, "normalization", guess_normalization(err, meta));
  tree_add_text(err, input, "bytes", "true");
  tree *sizes = tree_add_branch(err, input, "shape", TREE_LIST);
  tree_add_int(err, sizes, NULL, 1);
  tree_add_int(err, sizes, NULL, meta->network.height);
  tree_add_int(err, sizes, NULL, USUAL_ASPECT * meta->network.height);
}

/* Labels that stand for no character are left out. */
static tree *describe(error_state *err, const kraken_meta *meta) {
  tree *layers = meta->network.layers;
  tree *description = tree_create(err, TREE_MAPPING, NULL, layers->origin);
  describe_input(err, meta, tree_add_branch(err, description, "input", TREE_MAPPING));
  tree_add_int(err, layers->children.items[layers->children.count - 1], "units", meta->codec.count + 1);
  tree_add(err, description, "model", tree_copy(err, layers));
  tree_add_text(err, description, "loss", "ctc");
  int32_t *characters = NEW(err, int32_t, meta->codec.count);
  for (int i = 0; characters && i < meta->codec.count; i++) characters[i] = meta->codec.items[i].character;
  char *spelt = characters ? encode_utf8(err, characters, meta->codec.count) : NULL;
  if (spelt) tree_add_text(err, description, "alphabet", spelt);
  free(spelt);
  free(characters);
  return description;
}

/* How one of Kraken's tensors differs from ours, besides its name. */
typedef struct {
  const kraken_meta *by_codec; /* its rows are classes, in another order; or NULL */
  int rows_of_image;           /* its columns count an image's [rows, channels], and ours [channels, rows]; or 1 */
} rearrangement;

/* Ours is NAME.weight, and Kraken's has one more word in the middle. */
static const array *find_stored(error_state *err, const safetensors *file, const kraken_meta *meta,
                                const cleat_layer *layer, const parameter *p) {
  const char *type = layer->type->name;
  const char *middle = same_text(type, "conv2d") ? "co" : same_text(type, "dense") ? "lin" : "layer";
  char *name = new_text(err, "%s%s.%s%s", meta->prefix, layer->name, middle, p->name + strlen(layer->name));
  const array *stored = name ? safetensors_find(file, name) : NULL;
  if (!stored) error_set(err, "it lacks the tensor %s", name ? name : "");
  free(name);
  return stored;
}

static bool load_tensor(error_state *err, const array *stored, const parameter *p, rearrangement how) {
  const shape own = p->tensor->shape;
  const int rows = how.by_codec && stored->shape.rank > 0 ? stored->shape.dims[0] : own.dims[0];
  if (!same_shape(stored->shape, with_dim(own, 0, rows)))
    return FAIL(err, "its tensor for %s is %s, but its network needs %s", p->name, SHAPE_TEXT(stored->shape),
                SHAPE_TEXT(own));
  const int length = p->tensor->count / own.dims[0];
  const int channels = length / how.rows_of_image;
  float *values = NEW(err, float, p->tensor->count);
  for (int row = 0; values && row < own.dims[0] && !err->failed; row++) {
    const int from = how.by_codec && row > 0 ? how.by_codec->codec.items[row - 1].label : row;
    if (from >= rows) error_set(err, "its codec has the label %d, but its network only %d outputs", from, rows);
    for (int i = 0; i < length && !err->failed; i++) {
      const int column = i % how.rows_of_image * channels + i / how.rows_of_image;
      values[row * length + i] = (float)array_get(stored, (size_t)from * (size_t)length + (size_t)column);
    }
  }
  if (!err->failed) cleat_write(p->tensor, values, (size_t)p->tensor->count);
  free(values);
  return !err->failed;
}

static bool load_tensors(const model *m, const safetensors *file, const kraken_meta *meta) {
  error_state *err = &m->ctx->error;
  int rows_of_image = 1; /* until a layer has mixed them */
  for (int i = 0; i < m->net.nodes.count; i++) {
    const cleat_layer *layer = m->net.nodes.items[i].layer;
    if (same_text(layer->type->name, "columns")) rows_of_image = m->net.values.items[i].example.dims[1];
    for (int k = 0; k < layer->param_count; k++) {
      const parameter *p = layer_param(layer, k);
      const bool reads_input = ends_with(p->name, ".weight") || strstr(p->name, ".weight_ih_");
      const rearrangement how = {i == m->net.nodes.count - 1 ? meta : NULL, reads_input ? rows_of_image : 1};
      const array *stored = find_stored(err, file, meta, layer, p);
      if (!stored || !load_tensor(err, stored, p, how)) return false;
    }
    if (layer->param_count > 0) rows_of_image = 1;
  }
  return true;
}

static void convert(cleat_context *ctx, const safetensors *file, const char *out_path, const listener *notices) {
  error_state *err = &ctx->error;
  const char *path = file->metadata->origin;
  kraken_meta meta;
  if (!kraken_meta_read(err, file, &meta)) error_prefix(err, "%s", path);
  model *m = err->failed ? NULL : model_create(ctx, describe(err, &meta), NULL);
  if (m && !load_tensors(m, file, &meta)) error_prefix(err, "%s", path);
  if (m && !err->failed && model_save(m, out_path) && meta.is_bilevel)
    notify(notices, "%s was trained on images of black and white alone, and reads those best", path);
  model_destroy(m);
  kraken_meta_clear(&meta);
}

bool import_kraken(cleat_context *ctx, const char *path, const char *out_path, const listener *notices) {
  error_state *err = &ctx->error;
  if (has_extension(path, ".mlmodel"))
    return FAIL(
        err,
        "%s: this is Kraken's older form. Its own converter gives the newer: ketos convert -o model.safetensors FILE",
        path);
  safetensors file;
  if (safetensors_read(err, path, &file)) convert(ctx, &file, out_path, notices);
  safetensors_close(&file);
  return !err->failed;
}
