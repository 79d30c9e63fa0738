/* A model file's blocks: lists of layers that are named, repeated and given values as one. docs/layers.md has the
 * rules.
 */
#include "base/text.h"
#include "nn/graph.h"

enum { MOST_LAYERS = 4096, MOST_NODES = 1 << 20 };

/* One run through a block's layers, or through the model's own. */
typedef struct scope {
  const struct scope *outer;
  const char *prefix; /* of its layers' names */
  const char *input;  /* the name of what it reads; NULL for the model */
  const tree *block;
} scope;

typedef struct {
  error_state *err;
  tree *flat;
  tree *outputs; /* for the name of each block, that of its last layer */
  int nodes;     /* copied so far */
} expansion;

static bool expand_list(expansion *e, const scope *within, const tree *entries);

static bool is_block(const tree *entry) {
  const tree *type = entry->kind == TREE_SCALAR ? entry : tree_get(entry, "type");
  return type && type->text && same_text(type->text, "block");
}

static const char *name_of(const tree *layer) { return tree_get(layer, "name")->text; }

static const char *last_name(const expansion *e) {
  const int count = e->flat->children.count;
  return count > 0 ? name_of(e->flat->children.items[count - 1]) : "input";
}

/* The layer that has this name, or that ends the block that has. NULL if there is none. */
static const char *find_result(const expansion *e, const char *full_name) {
  for (int i = e->flat->children.count - 1; i >= 0; i--)
    if (same_text(name_of(e->flat->children.items[i]), full_name)) return name_of(e->flat->children.items[i]);
  const tree *output = tree_get(e->outputs, full_name);
  return output ? output->text : NULL;
}

static bool set_text(error_state *err, tree *scalar, const char *text) {
  char *copy = new_text(err, "%s", text);
  if (!copy) return false;
  free(scalar->text);
  scalar->text = copy;
  return true;
}

/* A name means the nearest block's own layer. One that is unknown is left for graph_read to report. */
static bool resolve_source(const expansion *e, const scope *within, tree *source) {
  for (int i = 0; i < source->children.count; i++)
    if (!resolve_source(e, within, source->children.items[i])) return false;
  for (const scope *s = within; s && source->text; s = s->outer) {
    char *full_name = new_text(e->err, "%s%s", s->prefix, source->text);
    if (!full_name) return false;
    const char *found = find_result(e, full_name);
    free(full_name);
    if (!found && same_text(source->text, "input")) found = s->input;
    if (found) return set_text(e->err, source, found);
  }
  return true;
}

static const tree *find_value(const scope *within, const char *name) {
  for (const scope *s = within; s; s = s->outer) {
    const tree *value = tree_get(tree_get(s->block, "with"), name);
    if (value) return value;
  }
  return NULL;
}

/* A copy with each `$name` replaced by its value. An inner block's layers wait for their own turn. */
static tree *copy_with_values(expansion *e, const scope *within, const tree *node) {
  if (++e->nodes > MOST_NODES) {
    FAIL_AT(e->err, node, "the model's blocks are repeated too much");
    return NULL;
  }
  if (within && within->block && node->text && node->text[0] == '$') {
    const tree *value = find_value(within, node->text + 1);
    if (!value) FAIL_AT(e->err, node, "no block around this line gives \"%s\" in its `with`", node->text + 1);
    return value ? copy_with_values(e, NULL, value) : NULL;
  }
  tree *copy = tree_create(e->err, node->kind, node->text, node->origin);
  for (int i = 0; copy && i < node->children.count && !e->err->failed; i++) {
    const tree *child = node->children.items[i];
    const bool waits = is_block(node) && child->key && same_text(child->key, "layers");
    tree_add(e->err, copy, child->key, copy_with_values(e, waits ? NULL : within, child));
  }
  if (!e->err->failed) return copy;
  tree_destroy(copy);
  return NULL;
}

/* An entry without a name is called by its position in its own list. */
static bool complete_name(const expansion *e, const scope *within, tree *entry, int position) {
  const tree *own = tree_get(entry, "name");
  if (own && !tree_expect(e->err, own, TREE_SCALAR)) return false;
  char *name =
      own ? new_text(e->err, "%s%s", within->prefix, own->text) : new_text(e->err, "%s%d", within->prefix, position);
  if (!name) return false;
  if (tree_get(e->outputs, name) || ((within->block || is_block(entry)) && find_result(e, name)))
    FAIL_AT(e->err, entry, "the name \"%s\" is taken; a block, and a layer in one, needs a name of its own", name);
  else
    tree_add_text(e->err, entry, "name", name);
  free(name);
  return !e->err->failed;
}

/* A block's `frozen` holds for each of its layers that has parameters, and does not say otherwise. */
static bool inherit_frozen(expansion *e, const scope *within, tree *layer) {
  const tree *type_name = tree_require(e->err, layer, "type", TREE_SCALAR);
  const layer_type *type = type_name ? layer_type_find(e->err, type_name->text) : NULL;
  if (!type) return type_name && FAIL_WITHIN(e->err, "%s", type_name->origin);
  const tree *given = NULL;
  for (const scope *s = within; s && !given; s = s->outer) given = tree_get(s->block, "frozen");
  if (!given || !type->create_params || tree_get(layer, "frozen")) return true;
  return tree_add(e->err, layer, "frozen", copy_with_values(e, NULL, given));
}

/* Takes the layer. */
static bool add_layer_entry(expansion *e, const scope *within, tree *layer) {
  if (e->flat->children.count == MOST_LAYERS) FAIL_AT(e->err, layer, "the model has more than %d layers", MOST_LAYERS);
  if (!e->err->failed && inherit_frozen(e, within, layer)) return tree_add(e->err, e->flat, NULL, layer);
  tree_destroy(layer);
  return false;
}

static bool run_block(expansion *e, const scope *outer, const tree *block, const char *name, const char *input) {
  char *prefix = new_text(e->err, "%s.", name);
  const bool has_run = prefix && expand_list(e, &(scope){outer, prefix, input, block}, tree_get(block, "layers"));
  free(prefix);
  return has_run && tree_add_text(e->err, e->outputs, name, last_name(e));
}

static bool check_block(error_state *err, const tree *block) {
  static const char *const keys[] = {"type", "name", "from", "repeat", "with", "frozen", "layers", NULL};
  if (!check_keys(err, block, keys)) return false;
  const tree *layers = tree_require(err, block, "layers", TREE_LIST);
  const tree *values = tree_get(block, "with");
  const tree *from = tree_get(block, "from");
  if (!layers || (values && !tree_expect(err, values, TREE_MAPPING))) return false;
  if (from && !tree_expect(err, from, TREE_SCALAR)) return false;
  return layers->children.count > 0 || FAIL_AT(err, layers, "the block has no layers");
}

static bool expand_block(expansion *e, const scope *outer, const tree *block) {
  if (!check_block(e->err, block)) return false;
  const tree *from = tree_get(block, "from");
  const tree *repeat = tree_get(block, "repeat");
  const char *input = from ? from->text : last_name(e);
  if (!repeat) return run_block(e, outer, block, name_of(block), input);
  int count;
  if (!read_int(e->err, repeat, "repeat", 1, &count)) return false;
  for (int i = 0; i < count && !e->err->failed; i++) {
    char *name = new_text(e->err, "%s.%d", name_of(block), i);
    if (name) run_block(e, outer, block, name, i == 0 ? input : last_name(e));
    free(name);
  }
  return !e->err->failed && tree_add_text(e->err, e->outputs, name_of(block), last_name(e));
}

/* Makes an entry's names whole. A block's first entry reads the block's input. */
static bool place_entry(const expansion *e, const scope *within, tree *entry, int position) {
  if (!tree_expand_shorthand(e->err, entry) || !tree_expect(e->err, entry, TREE_MAPPING)) return false;
  tree *from = tree_get(entry, "from");
  if (from && !resolve_source(e, within, from)) return false;
  if (!from && position == 0 && within->input && !tree_add_text(e->err, entry, "from", within->input)) return false;
  return complete_name(e, within, entry, position);
}

static bool expand_list(expansion *e, const scope *within, const tree *entries) {
  for (int i = 0; i < entries->children.count && !e->err->failed; i++) {
    tree *entry = copy_with_values(e, within, entries->children.items[i]);
    const bool is_placed = entry && place_entry(e, within, entry, i);
    if (is_placed && !is_block(entry)) {
      add_layer_entry(e, within, entry);
      continue;
    }
    if (is_placed) expand_block(e, within, entry);
    tree_destroy(entry);
  }
  return !e->err->failed;
}

static bool has_blocks(const tree *entries) {
  for (int i = 0; i < entries->children.count; i++)
    if (is_block(entries->children.items[i])) return true;
  return false;
}

bool expand_blocks(error_state *err, tree *entries) {
  if (!has_blocks(entries)) return true;
  expansion e = {.err = err,
                 .flat = tree_create(err, TREE_LIST, NULL, entries->origin),
                 .outputs = tree_create(err, TREE_MAPPING, NULL, entries->origin)};
  if (e.flat && e.outputs && expand_list(&e, &(scope){.prefix = ""}, entries)) {
    const tree as_written = *entries;
    entries->children = e.flat->children;
    e.flat->children = as_written.children;
  }
  tree_destroy(e.flat);
  tree_destroy(e.outputs);
  return !err->failed;
}
