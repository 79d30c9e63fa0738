#include "io/description.h"

#include "base/file_limits.h"

#include <jansson.h>
#include <string.h>

static json_t *to_json(const tree *node) {
  if (node->kind == TREE_SCALAR) return json_string(node->text);
  json_t *parent = node->kind == TREE_LIST ? json_array() : json_object();
  for (int i = 0; i < node->children.count; i++) {
    const tree *child = node->children.items[i];
    if ((child->key ? json_object_set_new(parent, child->key, to_json(child))
                    : json_array_append_new(parent, to_json(child))) != 0) {
      json_decref(parent);
      return NULL;
    }
  }
  return parent;
}

/* json_dumps drops text without a word if memory runs out while it writes a key. */
char *json_as_text(error_state *err, const json_t *value) {
  const size_t size = value ? json_dumpb(value, NULL, 0, JSON_COMPACT) : 0;
  char *text = size ? NEW(err, char, size + 1) : NULL;
  if (text && json_dumpb(value, text, size, JSON_COMPACT) == size) return text;
  free(text);
  error_set(err, "the description cannot be written as JSON");
  return NULL;
}

char *tree_to_json(error_state *err, const tree *root) {
  json_t *value = to_json(root);
  char *text = json_as_text(err, value);
  json_decref(value);
  return text;
}

static tree *from_json(error_state *err, json_t *value, const char *origin, int depth) {
  if (json_is_string(value)) return tree_create(err, TREE_SCALAR, json_string_value(value), origin);
  if (!json_is_array(value) && !json_is_object(value)) {
    error_set(err, "%s: the description holds a value that is not a string", origin);
    return NULL;
  }
  if (depth > DEEPEST_NESTING + 1 || json_object_size(value) > MOST_KEYS) {
    error_set(err, "%s: the description is nested too deeply, or has too many keys", origin);
    return NULL;
  }
  tree *node = tree_create(err, json_is_array(value) ? TREE_LIST : TREE_MAPPING, NULL, origin);
  for (size_t i = 0; i < json_array_size(value); i++)
    tree_add(err, node, NULL, from_json(err, json_array_get(value, i), origin, depth + 1));
  const char *key;
  json_t *child;
  json_object_foreach(value, key, child) tree_add(err, node, key, from_json(err, child, origin, depth + 1));
  if (!err->failed) return node;
  tree_destroy(node);
  return NULL;
}

tree *tree_from_json(error_state *err, const char *text, const char *origin) {
  json_error_t problem;
  json_t *value = json_loadb(text, strlen(text), JSON_REJECT_DUPLICATES, &problem);
  if (!value) error_set(err, "%s: the description is damaged at byte %d: %s", origin, problem.position, problem.text);
  tree *root = value ? from_json(err, value, origin, 0) : NULL;
  json_decref(value);
  return root;
}
