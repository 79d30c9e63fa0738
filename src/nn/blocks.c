/* A model file's blocks: lists of layers that are named, repeated and given values as one. docs/graphs.md has the
 * rules.
 */
#include "base/text.h"
#include "nn/graph.h"

enum { MOST_LAYERS = 4096, MOST_NODES = 1 << 20, DEEPEST_BLOCK = 32 };

/* One run through a block's layers, or through the model's own. */
typedef struct scope {
  const struct scope *outer;
  const char *prefix; /* of its layers' names */
  const char *input;  /* the name of what it reads; NULL for the model */
  const tree *block;
  tree *used; /* the keys of its `with` that have been */
} scope;

typedef struct {
  error_state *err;
  tree *flat;
  tree *outputs; /* for the name of each block, that of its last layer */
  int nodes;     /* copied so far */
  int depth;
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

/* It offers the earlier layers and blocks, as they are called from within the scope. */
static bool fail_unknown_source(const expansion *e, const scope *within, const tree *source) {
  const int layers = e->flat->children.count;
  const int count = layers + e->outputs->children.count;
  const char **known = NEW(e->err, const char *, count + 2);
  if (!known) return false;
  for (int i = 0; i < count; i++) {
    const char *name = i < layers ? name_of(e->flat->children.items[i]) : e->outputs->children.items[i - layers]->key;
    known[i] = starts_with(name, within->prefix) ? name + strlen(within->prefix) : name;
  }
  known[count] = "input";
  fail_unknown(e->err, "earlier layer", source->text, known);
  free(known);
  return FAIL_WITHIN(e->err, "%s", source->origin);
}

static bool set_text(error_state *err, tree *scalar, const char *text) {
  char *copy = new_text(err, "%s", text);
  if (!copy) return false;
  free(scalar->text);
  scalar->text = copy;
  return true;
}

/* A name means the nearest block's own layer. */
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
  return !source->text || same_text(source->text, "input") || fail_unknown_source(e, within, source);
}

static const tree *find_value(error_state *err, const scope *within, const char *name) {
  for (const scope *s = within; s; s = s->outer) {
    const tree *value = tree_get(tree_get(s->block, "with"), name);
    if (value) return tree_add_text(err, s->used, name, "") ? value : NULL;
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
    const tree *value = find_value(e->err, within, node->text + 1);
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

/* `run` lacks only its prefix. */
static bool run_block(expansion *e, scope run, const char *name) {
  char *prefix = new_text(e->err, "%s.", name);
  run.prefix = prefix;
  const bool has_run = prefix && expand_list(e, &run, tree_get(run.block, "layers"));
  free(prefix);
  return has_run && tree_add_text(e->err, e->outputs, name, last_name(e));
}

static bool run_each_time(expansion *e, scope run) {
  const char *block_name = name_of(run.block);
  const tree *repeat = tree_get(run.block, "repeat");
  if (!repeat) return run_block(e, run, block_name);
  int count;
  if (!read_int(e->err, repeat, "repeat", 1, &count)) return false;
  for (int i = 0; i < count && !e->err->failed; i++) {
    char *name = new_text(e->err, "%s.%d", block_name, i);
    if (name) run_block(e, run, name);
    free(name);
    run.input = last_name(e);
  }
  return !e->err->failed && tree_add_text(e->err, e->outputs, block_name, last_name(e));
}

static const char *const block_keys[] = {"type", "name", "from", "repeat", "with", "frozen", "layers", NULL};

/* As --set leaves it for a path such as body.0.up.bias. */
static bool is_path_to_layer(const tree *entry) {
  return entry->kind == TREE_MAPPING && find_word(block_keys, entry->key) < 0;
}

static bool begins_with_layer(const expansion *e, const char *path) {
  for (int i = 0; i < e->flat->children.count; i++) {
    const char *name = name_of(e->flat->children.items[i]);
    if (starts_with(path, name) && path[strlen(name)] == '.') return true;
  }
  return false;
}

static bool set_copy(const expansion *e, const char *path, const tree *value) {
  if (same_text(value->key, "name"))
    return FAIL_AT(e->err, value, "a layer in a block is renamed only in its `layers`");
  tree *copy = tree_copy(e->err, value);
  return copy && tree_set_path(e->err, e->flat, path, copy);
}

static bool set_in_layers(expansion *e, const char *outer_path, const tree *entry) {
  char *path = new_text(e->err, "%s.%s", outer_path, entry->key);
  if (!path) return false;
  if (entry->kind == TREE_MAPPING && !same_text(entry->key, "name"))
    for (int i = 0; i < entry->children.count && !e->err->failed; i++) set_in_layers(e, path, entry->children.items[i]);
  else if (!begins_with_layer(e, path))
    FAIL_AT(e->err, entry, "\"%s\" is no key of a layer; cleat summary lists their names", path);
  else
    set_copy(e, path, entry);
  free(path);
  return !e->err->failed;
}

static bool check_block(error_state *err, const tree *block) {
  for (int i = 0; i < block->children.count; i++) {
    const tree *entry = block->children.items[i];
    if (find_word(block_keys, entry->key) < 0 && !is_path_to_layer(entry))
      return fail_unknown(err, "key", entry->key, block_keys) || FAIL_WITHIN(err, "%s", entry->origin);
  }
  const tree *layers = tree_require(err, block, "layers", TREE_LIST);
  const tree *values = tree_get(block, "with");
  const tree *from = tree_get(block, "from");
  if (!layers || (values && !tree_expect(err, values, TREE_MAPPING))) return false;
  if (from && !tree_expect(err, from, TREE_SCALAR)) return false;
  return layers->children.count > 0 || FAIL_AT(err, layers, "the block has no layers");
}

static bool check_values_used(error_state *err, const scope *run) {
  const tree *values = tree_get(run->block, "with");
  for (int i = 0; values && i < values->children.count; i++) {
    const tree *value = values->children.items[i];
    if (!tree_get(run->used, value->key)) return FAIL_AT(err, value, "no layer of the block uses $%s", value->key);
  }
  return true;
}

static bool expand_block(expansion *e, const scope *outer, const tree *block) {
  if (!check_block(e->err, block)) return false;
  if (e->depth == DEEPEST_BLOCK) return FAIL_AT(e->err, block, "blocks are nested more than %d deep", DEEPEST_BLOCK);
  const tree *from = tree_get(block, "from");
  const scope run = {.outer = outer,
                     .input = from ? from->text : last_name(e),
                     .block = block,
                     .used = tree_create(e->err, TREE_MAPPING, NULL, block->origin)};
  e->depth++;
  if (run.used && run_each_time(e, run)) check_values_used(e->err, &run);
  e->depth--;
  tree_destroy(run.used);
  for (int i = 0; i < block->children.count && !e->err->failed; i++)
    if (is_path_to_layer(block->children.items[i])) set_in_layers(e, name_of(block), block->children.items[i]);
  return !e->err->failed;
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
