#include "base/tree.h"

#include "base/text.h"

#include <math.h>

static bool copy_text(error_state *err, char **to, const char *text) {
  char *copy = text ? new_text(err, "%s", text) : NULL;
  free(*to);
  *to = copy;
  return copy || !text;
}

tree *tree_create(error_state *err, tree_kind kind, const char *text, const char *origin) {
  tree *node = NEW(err, tree, 1);
  if (!node) return NULL;
  node->kind = kind;
  if (copy_text(err, &node->text, text) && copy_text(err, &node->origin, origin)) return node;
  tree_destroy(node);
  return NULL;
}

tree *tree_copy(error_state *err, const tree *node) {
  tree *copy = tree_create(err, node->kind, node->text, node->origin);
  bool ok = copy && copy_text(err, &copy->folder, node->folder);
  for (int i = 0; ok && i < node->children.count; i++)
    ok = tree_add(err, copy, node->children.items[i]->key, tree_copy(err, node->children.items[i]));
  if (ok) return copy;
  tree_destroy(copy);
  return NULL;
}

void tree_destroy(tree *node) {
  if (!node) return;
  for (int i = 0; i < node->children.count; i++) tree_destroy(node->children.items[i]);
  free(node->children.items);
  free(node->key);
  free(node->text);
  free(node->origin);
  free(node->folder);
  free(node);
}

static tree **find_entry(const tree *mapping, const char *key) {
  if (!mapping || mapping->kind != TREE_MAPPING) return NULL;
  for (int i = 0; i < mapping->children.count; i++)
    if (mapping->children.items[i]->key && same_text(mapping->children.items[i]->key, key))
      return &mapping->children.items[i];
  return NULL;
}

tree *tree_get(const tree *mapping, const char *key) {
  tree **entry = find_entry(mapping, key);
  return entry ? *entry : NULL;
}

void tree_remove(tree *mapping, const char *key) {
  tree **entry = find_entry(mapping, key);
  if (!entry) return;
  tree_destroy(*entry);
  for (tree **last = mapping->children.items + --mapping->children.count; entry < last; entry++) entry[0] = entry[1];
}

static bool replace(tree **slot, tree *value) {
  tree_destroy(*slot);
  *slot = value;
  return true;
}

bool tree_add(error_state *err, tree *parent, const char *key, tree *child) {
  if (parent && child && copy_text(err, &child->key, key)) {
    tree **earlier = key ? find_entry(parent, key) : NULL;
    if (earlier) return replace(earlier, child);
    if (APPEND(err, parent->children, child)) return true;
  }
  tree_destroy(child);
  return false;
}

bool tree_add_text(error_state *err, tree *parent, const char *key, const char *text) {
  return parent && tree_add(err, parent, key, tree_create(err, TREE_SCALAR, text, parent->origin));
}

bool tree_add_int(error_state *err, tree *parent, const char *key, int value) {
  char text[16];
  format_text(text, sizeof text, "%d", value);
  return tree_add_text(err, parent, key, text);
}

bool tree_add_real(error_state *err, tree *parent, const char *key, double value) {
  char text[32] = "nan";
  if (!isnan(value)) format_text(text, sizeof text, "%.17g", value);
  return tree_add_text(err, parent, key, text);
}

bool tree_add_reals(error_state *err, tree *parent, const char *key, const double *values, int count) {
  tree *list = tree_add_branch(err, parent, key, TREE_LIST);
  for (int i = 0; i < count; i++) tree_add_real(err, list, NULL, values[i]);
  return !err->failed;
}

bool tree_read_reals(error_state *err, const tree *parent, const char *key, double *values, int count) {
  const tree *list = tree_require(err, parent, key, TREE_LIST);
  if (!list) return false;
  if (list->children.count != count)
    return FAIL_AT(err, list, "\"%s\" has %d numbers, not %d", key, list->children.count, count);
  for (int i = 0; i < count && tree_expect(err, list->children.items[i], TREE_SCALAR); i++) {
    const char *text = list->children.items[i]->text;
    const int special = find_word((const char *[]){"nan", "inf", "-inf", NULL}, text);
    if (special >= 0)
      values[i] = (double[]){NAN, INFINITY, -INFINITY}[special];
    else if (!parse_number(text, &values[i]))
      return FAIL_AT(err, list, "\"%s\" holds \"%s\", which is not a number", key, text);
  }
  return !err->failed;
}

tree *tree_add_branch(error_state *err, tree *parent, const char *key, tree_kind kind) {
  tree *branch = parent ? tree_create(err, kind, NULL, parent->origin) : NULL;
  return tree_add(err, parent, key, branch) ? branch : NULL;
}

bool tree_expand_shorthand(error_state *err, tree *node) {
  if (node->kind != TREE_SCALAR) return true;
  double number;
  if (*node->text && !parse_number(node->text, &number) && !tree_add_text(err, node, "type", node->text)) return false;
  node->kind = TREE_MAPPING;
  return copy_text(err, &node->text, NULL);
}

/* How much of a path the first step into a list takes. An item's name may hold dots, so this is the longest name that
 * leaves a key after it, or else all of the path if that is a name. */
static size_t item_step_length(const tree *list, const char *path) {
  size_t longest = 0;
  bool is_a_name = false;
  for (int i = 0; i < list->children.count; i++) {
    const tree *name = tree_get(list->children.items[i], "name");
    if (!name || !name->text || !starts_with(path, name->text)) continue;
    const size_t length = strlen(name->text);
    is_a_name |= path[length] == '\0';
    if (path[length] == '.' && length > longest) longest = length;
  }
  if (longest > 0) return longest;
  return is_a_name ? strlen(path) : strcspn(path, ".");
}

static tree **find_item(const tree *list, const char *step) {
  for (int i = 0; i < list->children.count; i++) {
    const tree *name = tree_get(list->children.items[i], "name");
    if (name && name->text && same_text(name->text, step)) return &list->children.items[i];
  }
  double position;
  const bool found = step[strspn(step, "0123456789")] == '\0' && parse_number(step, &position);
  return found && position < list->children.count ? &list->children.items[(int)position] : NULL;
}

/* The slot for one step of a path, made if need be. A scalar on the way gives place to a mapping. */
static tree **step_into(error_state *err, tree *node, const char *step, const char *origin) {
  if (node->kind == TREE_LIST) {
    tree **item = find_item(node, step);
    if (!item) error_set(err, "%s: the list has no item with the name or position \"%s\"", origin, step);
    return item;
  }
  if (!tree_expand_shorthand(err, node)) return NULL;
  if (!tree_get(node, step)) tree_add(err, node, step, tree_create(err, TREE_MAPPING, NULL, origin));
  return find_entry(node, step);
}

bool tree_set_path(error_state *err, tree *root, const char *path, tree *value) {
  tree **slot = &root;
  for (const char *rest = path; slot && rest;) {
    const size_t length = (*slot)->kind == TREE_LIST ? item_step_length(*slot, rest) : strcspn(rest, ".");
    char *step = new_text(err, "%.*s", (int)length, rest);
    slot = step ? step_into(err, *slot, step, value->origin) : NULL;
    free(step);
    rest = rest[length] ? rest + length + 1 : NULL;
  }
  if (slot && copy_text(err, &value->key, (*slot)->key)) return replace(slot, value);
  tree_destroy(value);
  return false;
}

bool tree_expect(error_state *err, const tree *node, tree_kind kind) {
  static const char *const kinds[] = {"a single value", "a list", "a mapping of keys to values"};
  if (node->kind == kind) return true;
  return FAIL_AT(err, node, "%s must be %s, not %s", node->key ? node->key : "this", kinds[kind], kinds[node->kind]);
}

tree *tree_require(error_state *err, const tree *mapping, const char *key, tree_kind kind) {
  if (!tree_expect(err, mapping, TREE_MAPPING)) return NULL;
  tree *entry = tree_get(mapping, key);
  if (!entry) FAIL_AT(err, mapping, "the key \"%s\" is missing", key);
  return entry && tree_expect(err, entry, kind) ? entry : NULL;
}

char *tree_path(error_state *err, const tree *scalar) {
  if (!scalar || !tree_expect(err, scalar, TREE_SCALAR)) return NULL;
  if (!scalar->folder || scalar->text[0] == '/') return new_text(err, "%s", scalar->text);
  return new_text(err, "%s/%s", scalar->folder, scalar->text);
}

bool tree_paths(error_state *err, const tree *node, path_list *paths) {
  if (node->kind != TREE_LIST) return path_list_add(err, paths, tree_path(err, node));
  if (node->children.count == 0) return FAIL_AT(err, node, "the list of %s is empty", node->key);
  for (int i = 0; i < node->children.count; i++)
    if (!path_list_add(err, paths, tree_path(err, node->children.items[i]))) return false;
  return true;
}
