/* A model file's entries, turned into a graph's nodes. */
#include "nn/graph.h"

#include "base/text.h"
#include "tensor/initialize.h"

typedef struct {
  error_state *err;
  cleat_params *params;
  tree *entries;
  const output_units *units;
  cleat_tape *tape;
  cleat_tensor **values; /* an empty batch of each */
  graph *graph;
} graph_reader;

static const layer_type *type_of(error_state *err, const tree *entry) {
  const tree *name = entry->kind == TREE_SCALAR ? entry : tree_require(err, entry, "type", TREE_SCALAR);
  if (!name) return NULL;
  const layer_type *type = layer_type_find(err, name->text);
  if (!type) error_prefix(err, "%s", name->origin);
  return type;
}

bool graph_read_layout(error_state *err, const tree *entries, input_layout *takes) {
  *takes = TAKES_ANYTHING;
  for (int i = 0; i < entries->children.count; i++) {
    const layer_type *type = type_of(err, entries->children.items[i]);
    if (!type) return false;
    if (*takes == TAKES_ANYTHING) *takes = type->takes;
  }
  return entries->children.count > 0 || FAIL_AT(err, entries, "the model has no layers");
}

static int append_words(const char **words, int count, const char *const *more) {
  for (; more && *more; more++) words[count++] = *more;
  return count;
}

static bool read_options(error_state *err, cleat_layer *layer, const tree *entry) {
  enum { MOST_KEYS = 16 };
  static const char *const of_every_layer[] = {"type", "name", "from", NULL};
  static const char *const of_parameters[] = {"frozen", "init", "optimizer", NULL};
  const layer_type *type = layer->type;
  const char *keys[MOST_KEYS] = {0};
  int count = append_words(keys, 0, of_every_layer);
  if (type->create_params) count = append_words(keys, count, of_parameters);
  append_words(keys, count, type->keys);
  return type->options ? options_read(err, type->options, layer->state, entry, keys) : check_keys(err, entry, keys);
}

static bool read_init(error_state *err, const tree *entry, cleat_init_options *init) {
  cleat_init_options_init(init);
  if (entry->kind == TREE_SCALAR) return option_read(err, option_find(&init_option_table, "type"), init, entry);
  return tree_require(err, entry, "type", TREE_SCALAR) && options_read(err, &init_option_table, init, entry, NULL);
}

/* `init` is for a layer's weights, and leaves its biases and states as they are. */
static bool apply_init(error_state *err, const cleat_layer *layer, const tree *entry) {
  cleat_init_options init;
  if (!read_init(err, entry, &init)) return false;
  for (int i = 0; i < layer->param_count; i++) {
    const parameter *p = layer_param(layer, i);
    const bool is_weight = p->role == CLEAT_ROLE_WEIGHT || ends_with(p->name, ".weight");
    if (is_weight && !cleat_initialize(p->tensor, &init)) return FAIL_WITHIN(err, "%s", entry->origin);
  }
  return true;
}

static bool freeze_tensor(error_state *err, const cleat_layer *layer, const tree *suffix) {
  if (!tree_expect(err, suffix, TREE_SCALAR)) return false;
  const parameter *p = layer_find_param(layer, suffix->text);
  if (p && p->role != CLEAT_ROLE_STATISTIC) return cleat_freeze(p->tensor, true);
  return FAIL_AT(err, suffix, "%s \"%s\" trains no tensor \"%s\"", layer->type->name, layer->name, suffix->text);
}

/* A list names some of the layer's tensors. */
static bool apply_frozen(error_state *err, cleat_layer *layer, const tree *entry) {
  if (entry->kind == TREE_LIST) {
    for (int i = 0; i < entry->children.count; i++) freeze_tensor(err, layer, entry->children.items[i]);
    return !err->failed;
  }
  bool frozen;
  return read_flag(err, entry, &frozen) && cleat_layer_freeze(layer, frozen);
}

/* A layer without a name is called by its position. */
static bool build_layer(const graph_reader *r, int index, tensor_list inputs, graph_node *node) {
  const tree *entry = node->entry;
  const tree *name = tree_get(entry, "name");
  if (name && !tree_expect(r->err, name, TREE_SCALAR)) return false;
  char position[16];
  format_text(position, sizeof position, "%d", index);
  cleat_layer *layer = layer_begin(r->params, type_of(r->err, entry), name ? name->text : position, NULL);
  if (!layer) return FAIL_WITHIN(r->err, "%s", entry->origin);
  node->layer = layer;
  if (!read_options(r->err, layer, entry)) return false;
  if (layer->type->read && !layer->type->read(layer, entry, inputs)) return false;
  if (!layer_create_params(layer)) return FAIL_WITHIN(r->err, "%s", entry->origin);
  const tree *init = tree_get(entry, "init");
  if (init && !apply_init(r->err, layer, init)) return false;
  const tree *frozen = tree_get(entry, "frozen");
  return !frozen || apply_frozen(r->err, layer, frozen);
}

static bool is_last_with_params(const graph_reader *r, int index) {
  for (int later = index + 1; later < r->entries->children.count; later++)
    if (type_of(r->err, r->entries->children.items[later])->create_params) return false;
  return true;
}

/* Expands the entry to a mapping, and gives a last dense layer the units that the targets call for. */
static bool complete_entry(const graph_reader *r, int index, const cleat_tensor *x) {
  tree *entry = r->entries->children.items[index];
  if (!tree_expand_shorthand(r->err, entry)) return false;
  const bool lacks_units = type_of(r->err, entry) == &dense_layer && !tree_get(entry, "units");
  if (!r->units || !lacks_units || !is_last_with_params(r, index)) return true;
  return tree_add_int(r->err, entry, "units", r->units->count(r->units->user, x->shape.rank - 1));
}

static bool add_value(const graph_reader *r, cleat_tensor *empty_batch, graph_value value) {
  r->values[r->graph->values.count] = empty_batch;
  value.example = without_batch(empty_batch->shape);
  value.is_image &= empty_batch->shape.rank == 4;
  return APPEND(r->err, r->graph->values, value);
}

static bool fail_unknown_source(const graph_reader *r, const tree *name) {
  const graph *g = r->graph;
  for (int later = g->nodes.count; later < r->entries->children.count; later++) {
    const tree *other = tree_get(r->entries->children.items[later], "name");
    if (other && other->text && same_text(other->text, name->text))
      return FAIL_AT(r->err, name, "\"%s\" is not an earlier layer, and a layer reads only those", name->text);
  }
  const char **known = NEW(r->err, const char *, g->nodes.count + 2);
  if (!known) return false;
  known[0] = "input";
  for (int i = 0; i < g->nodes.count; i++) known[i + 1] = g->nodes.items[i].layer->name;
  fail_unknown(r->err, "layer name", name->text, known);
  free(known);
  return FAIL_WITHIN(r->err, "%s", name->origin);
}

static bool add_source(const graph_reader *r, const tree *name, graph_node *node) {
  if (name->kind != TREE_SCALAR) return FAIL_AT(r->err, name, "from must be a layer's name, or a list of names");
  if (node->input_count == MAX_NODE_INPUTS)
    return FAIL_AT(r->err, name, "a layer reads at most %d results; join the rest in another", MAX_NODE_INPUTS);
  const graph_node *source = graph_find(r->graph, name->text);
  if (!source && !same_text(name->text, "input")) return fail_unknown_source(r, name);
  node->inputs[node->input_count++] = source ? (int)(source - r->graph->nodes.items) + 1 : 0;
  return true;
}

/* Without `from`, a layer reads the one before it. */
static bool read_sources(const graph_reader *r, graph_node *node) {
  const tree *from = tree_get(node->entry, "from");
  if (!from) node->inputs[node->input_count++] = r->graph->nodes.count;
  if (from && from->kind != TREE_LIST && !add_source(r, from, node)) return false;
  for (int i = 0; from && i < from->children.count; i++)
    if (!add_source(r, from->children.items[i], node)) return false;
  const layer_type *type = type_of(r->err, node->entry);
  const tree *place = from ? from : node->entry;
  if (type->joins)
    return node->input_count > 1 || FAIL_AT(r->err, place, "%s needs `from`, with two or more names", type->name);
  return node->input_count == 1 ||
         FAIL_AT(r->err, place, "%s reads one result, not %d; add, multiply and concat join several", type->name,
                 node->input_count);
}

/* The first of a node's inputs that has a length, or else the first. */
static int length_source(const graph *g, const graph_node *node) {
  for (int i = 0; i < node->input_count; i++)
    if (g->values.items[node->inputs[i]].has_length) return node->inputs[i];
  return node->inputs[0];
}

static bool keeps_length(const graph *g, const graph_node *node) {
  const layer_type *type = node->layer->type;
  return g->values.items[length_source(g, node)].has_length &&
         (!type->map_length || type->map_length(node->layer, 1) != NO_LENGTH);
}

static bool gives_images(const graph *g, const graph_node *node) {
  const layer_type *type = node->layer->type;
  if (type == &permute_layer || type == &reshape_layer) return false;
  return type->takes == TAKES_IMAGES || g->values.items[length_source(g, node)].is_image;
}

static bool add_node(const graph_reader *r, int index) {
  graph_node node = {.entry = r->entries->children.items[index]};
  if (!read_sources(r, &node)) return false;
  cleat_tensor *room[MAX_NODE_INPUTS] = {0};
  const tensor_list inputs = graph_inputs_of(&node, r->values, room);
  if (!complete_entry(r, index, inputs.items[0]) || !build_layer(r, index, inputs, &node)) return false;
  cleat_tensor *result = layer_apply(r->tape, node.layer, inputs);
  if (!result) return FAIL_WITHIN(r->err, "%s", node.entry->origin);
  for (int i = 0; i < node.input_count; i++) r->graph->values.items[node.inputs[i]].readers++;
  const graph_value value = {.has_length = keeps_length(r->graph, &node), .is_image = gives_images(r->graph, &node)};
  return APPEND(r->err, r->graph->nodes, node) && add_value(r, result, value);
}

static bool check_all_read(error_state *err, const graph *g) {
  for (int i = 0; i < g->nodes.count; i++) {
    const graph_node *node = &g->nodes.items[i];
    const graph_value *result = &g->values.items[i + 1];
    if (result->readers == 0)
      return FAIL_AT(err, node->entry, "%s \"%s\": no layer reads its result %s; name it in a `from`, or remove it",
                     node->layer->type->name, node->layer->name, SHAPE_TEXT(result->example));
  }
  return true;
}

static bool trace_lengths(error_state *err, graph *g) {
  for (int value = g->output; value > 0; value = length_source(g, &g->nodes.items[value - 1])) {
    const int node = value - 1;
    if (g->nodes.items[node].layer->type->map_length && !APPEND(err, g->length_path, node)) return false;
  }
  return true;
}

static bool add_nodes(const graph_reader *r, shape input) {
  cleat_tensor *x = graph_empty_batch(r->tape, r->graph, input);
  const graph_value given = {.has_length = true, .is_image = r->graph->takes == TAKES_IMAGES};
  if (!x || !r->values || !add_value(r, x, given)) return false;
  for (int i = 0; i < r->entries->children.count; i++)
    if (!add_node(r, i)) return false;
  r->graph->output = r->graph->nodes.count;
  r->graph->values.items[r->graph->output].readers++;
  return true;
}

bool graph_read(cleat_params *params, tree *entries, shape input, const output_units *units, graph *g) {
  error_state *err = &params->ctx->error;
  *g = (graph){0};
  if (!graph_read_layout(err, entries, &g->takes)) return false;
  const graph_reader reader = {.err = err,
                               .params = params,
                               .entries = entries,
                               .units = units,
                               .tape = cleat_tape_create(params->ctx),
                               .values = NEW(err, cleat_tensor *, entries->children.count + 1),
                               .graph = g};
  const bool added = add_nodes(&reader, input);
  free(reader.values);
  cleat_tape_destroy(reader.tape);
  return added && check_all_read(err, g) && trace_lengths(err, g) && graph_fuse(err, g);
}
