#include "model/model.h"

#include "base/text.h"
#include "ops/elementwise.h"
#include "tensor/initialize.h"

static const layer_type *type_of(error_state *err, const tree *entry) {
  const tree *name = entry->kind == TREE_SCALAR ? entry : tree_require(err, entry, "type", TREE_SCALAR);
  const layer_type *type = name ? layer_type_find(err, name->text) : NULL;
  if (name && !type) error_prefix(err, "%s", name->origin);
  return type;
}

bool layers_take(error_state *err, const tree *layers, input_kind *kind) {
  *kind = TAKES_ANYTHING;
  for (int i = 0; i < layers->children.count; i++) {
    const layer_type *type = type_of(err, layers->children.items[i]);
    if (!type) return false;
    if (*kind == TAKES_ANYTHING) *kind = type->takes;
  }
  return layers->children.count > 0 || FAIL_AT(err, layers, "the model has no layers");
}

static bool read_options(error_state *err, cleat_layer *layer, const tree *entry) {
  const layer_type *type = layer->type;
  const char *keys[16] = {"type", "name", "frozen", "init", "optimizer"};
  int count = type->create_params ? 5 : 2;
  for (int i = 0; type->keys && type->keys[i]; i++) keys[count++] = type->keys[i];
  keys[count] = NULL;
  return options_read(err, type->options ? type->options : &(option_table){0}, &layer->options, entry, keys);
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
  const parameter *own = layer->params->all.items + layer->first_param;
  for (int i = 0; i < layer->param_count; i++)
    if ((own[i].role == CLEAT_ROLE_WEIGHT || ends_with(own[i].name, ".weight")) &&
        !cleat_initialize(own[i].tensor, &init))
      return FAIL_WITHIN(err, "%s", entry->origin);
  return true;
}

static bool apply_frozen(error_state *err, cleat_layer *layer, const tree *entry) {
  if (!read_flag(err, entry, &layer->frozen)) return false;
  const parameter *own = layer->params->all.items + layer->first_param;
  for (int i = 0; i < layer->param_count; i++)
    if (own[i].role != CLEAT_ROLE_STATISTIC) cleat_freeze(own[i].tensor, layer->frozen);
  return true;
}

static cleat_layer *build_layer(model *m, const tree *entry, int index, const cleat_tensor *x) {
  error_state *err = &m->ctx->error;
  const tree *name = tree_get(entry, "name"), *init = tree_get(entry, "init"), *frozen = tree_get(entry, "frozen");
  char position[16];
  format_text(position, sizeof position, "%d", index);
  if (name && !tree_expect(err, name, TREE_SCALAR)) return NULL;
  cleat_layer *layer = layer_begin(m->params, type_of(err, entry), name ? name->text : position, NULL);
  if (layer && (!read_options(err, layer, entry) || (layer->type->read && !layer->type->read(layer, entry, x))))
    return NULL;
  if (!layer || !layer_create_params(layer)) {
    error_prefix(err, "%s", entry->origin);
    return NULL;
  }
  return (!init || apply_init(err, layer, init)) && (!frozen || apply_frozen(err, layer, frozen)) ? layer : NULL;
}

/* Lets the layer before compute an activation, which saves a pass over the data in each direction. */
static bool absorb(model *m, const cleat_layer *layer) {
  cleat_layer *before = m->layers.count ? m->layers.items[m->layers.count - 1] : NULL;
  const int activation = find_word(activation_names, layer->type->name);
  cleat_activation *slot = before && before->type->activation ? before->type->activation(before) : NULL;
  if (activation < 0 || !slot || *slot != CLEAT_IDENTITY) return false;
  *slot = (cleat_activation)activation;
  return true;
}

static bool is_last_with_params(const tree *layers, int index) {
  error_state already_checked = {0};
  for (int later = index + 1; later < layers->children.count; later++)
    if (type_of(&already_checked, layers->children.items[later])->create_params) return false;
  return true;
}

/* Spells the entry out as a mapping, and gives a last dense layer the units that the targets call for. */
static bool complete_entry(model *m, tree *layers, int index, const cleat_tensor *x, const target_summary *targets) {
  error_state *err = &m->ctx->error;
  tree *entry = layers->children.items[index];
  if (!tree_spell_out(err, entry)) return false;
  if (!targets || type_of(err, entry) != &dense_layer || tree_get(entry, "units") ||
      !is_last_with_params(layers, index))
    return true;
  return tree_add_int(err, entry, "units",
                      objective_units(&m->goal, targets->example, targets->largest, x->shape.rank - 1));
}

/* Going through the layers, it gives every size and meets every check, and launches nothing. */
static cleat_tensor *empty_batch(cleat_tape *tape, const model *m, shape example) {
  if (!tape) return NULL;
  cleat_tape_set_mode(tape, CLEAT_INFERENCE);
  return tape_keep(tape,
                   tensor_new(m->ctx, m->takes == TAKES_INDICES ? CLEAT_INT32 : CLEAT_FLOAT32, with_batch(example, 0)));
}

static bool build_layers(model *m, tree *layers, const target_summary *targets) {
  error_state *err = &m->ctx->error;
  cleat_tape *tape = cleat_tape_create(m->ctx);
  cleat_tensor *x = empty_batch(tape, m, m->input);
  for (int i = 0; x && i < layers->children.count; i++) {
    const tree *entry = layers->children.items[i];
    cleat_layer *layer = complete_entry(m, layers, i, x, targets) ? build_layer(m, entry, i, x) : NULL;
    if (!layer) break;
    if (layer->type->takes == TAKES_INDICES) m->index_limit = layer->inputs;
    m->needs_pairs |= batchnorm_learns(layer) && shape_product(x->shape, 1, x->shape.rank) == layer->units;
    x = cleat_apply(tape, layer, x);
    if (!x) error_prefix(err, "%s", entry->origin);
    if (!APPEND(err, m->layers, absorb(m, layer) ? NULL : layer)) break;
  }
  cleat_tape_destroy(tape);
  return healthy(m->ctx);
}

static bool read_input(model *m, const tree *input, const tree *sizes) {
  error_state *err = &m->ctx->error;
  const tree *in_bytes = tree_get(input, "bytes");
  if (!read_shape(err, sizes, 1, &m->input) || (in_bytes && !read_flag(err, in_bytes, &m->trained_on_bytes)))
    return false;
  if (tree_get(m->description, "alphabet")) m->line_height = m->input.dims[1];
  return true;
}

static bool build(model *m, const target_summary *targets) {
  error_state *err = &m->ctx->error;
  const tree *input = tree_require(err, m->description, "input", TREE_MAPPING),
             *loss = tree_get(m->description, "loss");
  const tree *sizes = input ? tree_require(err, input, "shape", TREE_LIST) : NULL;
  tree *layers = sizes ? tree_require(err, m->description, "model", TREE_LIST) : NULL;
  if (layers && !loss) return FAIL_AT(err, m->description, "the key \"loss\" is missing");
  return layers && read_input(m, input, sizes) && objective_read(err, loss, &m->goal) &&
         layers_take(err, layers, &m->takes) && build_layers(m, layers, targets);
}

model *model_create(cleat_context *ctx, tree *description, const target_summary *targets) {
  model *m = description && healthy(ctx) ? NEW(&ctx->error, model, 1) : NULL;
  if (!m) {
    tree_destroy(description);
    return NULL;
  }
  *m = (model){.ctx = ctx, .params = cleat_params_create(ctx), .description = description};
  if (m->params && build(m, targets)) return m;
  model_destroy(m);
  return NULL;
}

void model_destroy(model *m) {
  if (!m) return;
  cleat_params_destroy(m->params);
  tree_destroy(m->description);
  free(m->layers.items);
  free(m);
}

/* The position of the next layer that has not been absorbed, or the count of layers. */
static int next_layer(const model *m, int after) {
  int next = after + 1;
  while (next < m->layers.count && !m->layers.items[next]) next++;
  return next;
}

cleat_tensor *model_apply(cleat_tape *tape, const model *m, cleat_tensor *x) {
  for (int i = next_layer(m, -1); i < m->layers.count; i = next_layer(m, i)) {
    cleat_layer *layer = m->layers.items[i];
    const int next = next_layer(m, i);
    const cleat_layer *follower = next < m->layers.count ? m->layers.items[next] : NULL;
    if (follower && follower->type == &maxpool_layer && layer_can_pool(layer, x, &follower->options.maxpool)) {
      x = layer_apply_pooled(tape, layer, x, &follower->options.maxpool);
      i = next;
    } else {
      x = cleat_apply(tape, layer, x);
    }
  }
  return x;
}

bool model_output_for(const model *m, shape input, int length_axis, shape *output) {
  cleat_tape *tape = cleat_tape_create(m->ctx);
  cleat_tensor *x = empty_batch(tape, m, input);
  if (x && length_axis >= 0)
    x = cleat_with_lengths(tape, x, tape_keep(tape, tensor_new(m->ctx, CLEAT_INT32, SHAPE(0))), length_axis + 1);
  x = model_apply(tape, m, x);
  if (x && x->lengths && (x->length_axis != 1 || x->shape.rank != 3))
    error_set(&m->ctx->error,
              "an output with lengths must be a sequence [T, F]; end the model with columns or flatten");
  if (x && m->goal.kind == CTC && x->shape.rank != 3)
    error_set(&m->ctx->error, "ctc needs the output to be a sequence [T, classes], not %s",
              SHAPE_TEXT(without_batch(x->shape)));
  if (x) *output = without_batch(x->shape);
  cleat_tape_destroy(tape);
  return x && healthy(m->ctx);
}

int model_map_length(const model *m, int length) {
  for (int i = 0; i < m->layers.count && length != NO_LENGTH; i++) {
    const cleat_layer *layer = m->layers.items[i];
    if (layer && layer->type->map_length) length = layer->type->map_length(layer, length);
  }
  return length;
}

const tree *model_entry(const model *m, int index) { return tree_get(m->description, "model")->children.items[index]; }

int64_t model_count_trained(const model *m) {
  int64_t count = 0;
  for (int i = 0; i < m->params->all.count; i++)
    if (wants_gradient(m->params->all.items[i].tensor)) count += m->params->all.items[i].tensor->count;
  return count;
}
