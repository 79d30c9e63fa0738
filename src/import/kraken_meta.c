#include "import/kraken_meta.h"

#include "base/text.h"
#include "io/unicode.h"

#include <jansson.h>
#include <limits.h>

static const char *text_at(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

static bool add_character(error_state *err, const char *text, const json_t *labels, kraken_meta *meta) {
  code_points characters = {0};
  const json_int_t label = json_integer_value(json_array_get(labels, 0));
  const bool is_plain = decode_utf8(err, text, strlen(text), &characters) && characters.count == 1 &&
                        json_array_size(labels) == 1 && label > 0 && label <= INT_MAX;
  if (is_plain)
    (void)APPEND(err, meta->codec, (codec_entry){characters.items[0], (int)label});
  else
    error_set(err, "its codec cannot be converted: \"%s\" is not one character with one label", text);
  free(characters.items);
  return !err->failed;
}

static int by_character(const void *a, const void *b) {
  return ((const codec_entry *)a)->character - ((const codec_entry *)b)->character;
}

static bool read_codec(error_state *err, json_t *codec, kraken_meta *meta) {
  const char *text;
  json_t *labels;
  json_object_foreach(codec, text, labels) {
    if (!add_character(err, text, labels, meta)) return false;
  }
  if (meta->codec.count == 0) return FAIL(err, "its codec is empty");
  qsort(meta->codec.items, (size_t)meta->codec.count, sizeof(codec_entry), by_character);
  return true;
}

/* A file may hold models for other tasks too, and only a recogniser has a codec. */
static bool read_recogniser(error_state *err, json_t *models, const char *origin, kraken_meta *meta) {
  const json_t *found = NULL;
  const char *name;
  json_t *one;
  json_object_foreach(models, name, one) {
    if (!json_is_object(json_object_get(one, "codec"))) continue;
    if (found) return FAIL(err, "it holds several recognisers");
    found = one;
    meta->prefix = new_text(err, "%s.nn.", name);
  }
  if (!found) return FAIL(err, "it holds no recogniser; a model that segments pages cannot be converted");
  if (!*text_at(found, "vgsl"))
    return FAIL(err, "its network, a %s, is not in VGSL and cannot be converted", text_at(found, "_model"));
  meta->reads_boxes = !same_text(text_at(found, "seg_type"), "baselines");
  meta->is_bilevel = same_text(text_at(found, "one_channel_mode"), "1");
  return read_codec(err, json_object_get(found, "codec"), meta) &&
         vgsl_read(err, text_at(found, "vgsl"), origin, &meta->network);
}

bool kraken_meta_read(error_state *err, const safetensors *file, kraken_meta *meta) {
  *meta = (kraken_meta){0};
  const tree *text = tree_get(file->metadata, "kraken_meta");
  if (!text) return FAIL(err, "it is not one of Kraken's models: its metadata has no kraken_meta");
  json_error_t problem;
  json_t *models = json_loads(text->text, 0, &problem);
  if (!models) return FAIL(err, "its kraken_meta is damaged at byte %d: %s", problem.position, problem.text);
  read_recogniser(err, models, file->metadata->origin, meta);
  json_decref(models);
  return !err->failed;
}

void kraken_meta_clear(kraken_meta *meta) {
  free(meta->prefix);
  free(meta->codec.items);
  tree_destroy(meta->network.layers);
}
