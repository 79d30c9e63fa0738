/* Runs of layers that one op can do, which saves passes over the data in each direction. */
#include "nn/fusible.h"
#include "nn/graph.h"

#include "base/text.h"
#include "ops/elementwise.h"

/* CLEAT_IDENTITY for any other layer. */
static cleat_activation activation_of(const cleat_layer *layer) {
  const int found = find_word(activation_names, layer->type->name);
  return found < 0 ? CLEAT_IDENTITY : (cleat_activation)found;
}

static bool is_activation(const cleat_layer *layer) { return activation_of(layer) != CLEAT_IDENTITY; }
static bool is_maxpool(const cleat_layer *layer) { return layer->type == &maxpool_layer; }
static bool is_batchnorm(const cleat_layer *layer) { return layer->type == &batchnorm_layer; }

static bool is_linear_batchnorm(const cleat_layer *layer) {
  return is_batchnorm(layer) && batchnorm_layer_is_linear(layer);
}

static bool is_linear_dense(const cleat_layer *layer) {
  return layer->type == &dense_layer && dense_layer_is_linear(layer);
}

static cleat_tensor *run_alone(cleat_tape *tape, const graph_node *nodes, tensor_list inputs) {
  return layer_apply(tape, nodes[0].layer, inputs);
}

static cleat_tensor *run_dense_activated(cleat_tape *tape, const graph_node *nodes, tensor_list inputs) {
  const cleat_layer *dense = nodes[0].layer;
  return layer_result(dense, dense_layer_apply(tape, dense, inputs.items[0], activation_of(nodes[1].layer)));
}

static cleat_tensor *run_batchnorm_activated(cleat_tape *tape, const graph_node *nodes, tensor_list inputs) {
  const cleat_layer *norm = nodes[0].layer;
  return layer_result(norm, batchnorm_layer_apply(tape, norm, inputs.items[0], activation_of(nodes[1].layer), NULL));
}

/* Whether the pooling can be fused depends on the preset and on each batch's sizes. */
static cleat_tensor *normalize_and_pool(cleat_tape *tape, const cleat_layer *norm, cleat_activation activation,
                                        const cleat_layer *pool, cleat_tensor *x) {
  const cleat_maxpool_options *pooling = maxpool_layer_options(pool);
  const bool fuses = batchnorm_layer_can_pool(norm, x, pooling);
  cleat_tensor *y = layer_result(norm, batchnorm_layer_apply(tape, norm, x, activation, fuses ? pooling : NULL));
  return fuses || !y ? y : layer_apply(tape, pool, TENSORS(y));
}

static cleat_tensor *run_batchnorm_pooled(cleat_tape *tape, const graph_node *nodes, tensor_list inputs) {
  return normalize_and_pool(tape, nodes[0].layer, CLEAT_IDENTITY, nodes[1].layer, inputs.items[0]);
}

static cleat_tensor *run_batchnorm_activated_pooled(cleat_tape *tape, const graph_node *nodes, tensor_list inputs) {
  return normalize_and_pool(tape, nodes[0].layer, activation_of(nodes[1].layer), nodes[2].layer, inputs.items[0]);
}

enum { LONGEST_PATTERN = 3 };

typedef struct {
  int count;
  bool (*matches[LONGEST_PATTERN])(const cleat_layer *layer);
  cleat_tensor *(*run)(cleat_tape *tape, const graph_node *nodes, tensor_list inputs);
} pattern;

/* The first that fits is taken. */
static const pattern patterns[] = {
    {2, {is_linear_dense, is_activation}, run_dense_activated},
    {3, {is_linear_batchnorm, is_activation, is_maxpool}, run_batchnorm_activated_pooled},
    {2, {is_linear_batchnorm, is_activation}, run_batchnorm_activated},
    {2, {is_batchnorm, is_maxpool}, run_batchnorm_pooled},
};

/* Node i - 1 makes value i. */
static bool is_only_reader_of_previous(const graph *g, int node) {
  const graph_node *reader = &g->nodes.items[node];
  return reader->input_count == 1 && reader->inputs[0] == node && g->values.items[node].readers == 1;
}

static bool fits(const graph *g, int first, const pattern *wanted) {
  if (first + wanted->count > g->nodes.count) return false;
  for (int i = 0; i < wanted->count; i++) {
    if (!wanted->matches[i](g->nodes.items[first + i].layer)) return false;
    if (i > 0 && !is_only_reader_of_previous(g, first + i)) return false;
  }
  return true;
}

static graph_step step_from(const graph *g, int first) {
  for (int i = 0; i < COUNT_OF(patterns); i++)
    if (fits(g, first, &patterns[i])) return (graph_step){first, patterns[i].count, patterns[i].run};
  return (graph_step){first, 1, run_alone};
}

bool graph_fuse(error_state *err, graph *g) {
  g->steps.count = 0;
  for (int first = 0; first < g->nodes.count;) {
    const graph_step step = step_from(g, first);
    if (!APPEND(err, g->steps, step)) return false;
    first += step.count;
  }
  return true;
}
