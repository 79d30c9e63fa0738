#include "nn/graph.h"

#include "base/text.h"

void graph_clear(graph *g) {
  free(g->values.items);
  free(g->nodes.items);
  free(g->steps.items);
  free(g->length_path.items);
}

tensor_list graph_inputs_of(const graph_node *node, cleat_tensor *const *values, cleat_tensor *room[MAX_NODE_INPUTS]) {
  for (int i = 0; i < node->input_count; i++) room[i] = values[node->inputs[i]];
  return (tensor_list){room, node->input_count};
}

/* The values of one pass through the graph. Each is held until its last reader has run. */
typedef struct {
  cleat_tensor **values;
  int *reads;
} graph_pass;

static void run_step(cleat_tape *tape, const graph *g, const graph_step *step, graph_pass pass) {
  const graph_node *nodes = &g->nodes.items[step->first];
  const int kept_before = tape->tensors.count;
  cleat_tensor *room[MAX_NODE_INPUTS] = {0};
  cleat_tensor *result = step->run(tape, nodes, graph_inputs_of(nodes, pass.values, room));
  pass.values[step->first + step->count] = tensor_retain(result);
  /* The caller of an empty batch gives its own place. */
  if (!result && room[0] && room[0]->count > 0) error_prefix(&tape->ctx->error, "%s", nodes->entry->origin);
  if (tape->mode == CLEAT_INFERENCE) tape_release_from(tape, kept_before);
  for (int i = 0; i < nodes->input_count; i++) {
    const int value = nodes->inputs[i];
    if (++pass.reads[value] < g->values.items[value].readers) continue;
    tensor_release(pass.values[value]);
    pass.values[value] = NULL;
  }
}

cleat_tensor *graph_apply(cleat_tape *tape, const graph *g, cleat_tensor *x) {
  if (!tape_ready(tape)) return NULL;
  error_state *err = &tape->ctx->error;
  const graph_pass pass = {NEW(err, cleat_tensor *, g->values.count), NEW(err, int, g->values.count)};
  cleat_tensor *y = NULL;
  if (pass.values && pass.reads) {
    pass.values[0] = tensor_retain(x);
    for (int i = 0; i < g->steps.count && tape_ready(tape); i++) run_step(tape, g, &g->steps.items[i], pass);
    y = tape_keep(tape, tensor_retain(pass.values[g->output]));
    for (int i = 0; i < g->values.count; i++) tensor_release(pass.values[i]);
  }
  free(pass.values);
  free(pass.reads);
  return y;
}

cleat_tensor *graph_empty_batch(cleat_tape *tape, const graph *g, shape example) {
  if (!tape) return NULL;
  cleat_tape_set_mode(tape, CLEAT_INFERENCE);
  const cleat_type type = g->takes == TAKES_INDICES ? CLEAT_INT32 : CLEAT_FLOAT32;
  return tape_keep(tape, tensor_new(tape->ctx, type, with_batch(example, 0)));
}

int graph_map_length(const graph *g, int length) {
  for (int i = g->length_path.count - 1; i >= 0 && length != NO_LENGTH; i--) {
    const cleat_layer *layer = g->nodes.items[g->length_path.items[i]].layer;
    length = layer->type->map_length(layer, length);
  }
  return length;
}

const graph_node *graph_find(const graph *g, const char *name) {
  for (int i = g->nodes.count - 1; i >= 0; i--)
    if (same_text(g->nodes.items[i].layer->name, name)) return &g->nodes.items[i];
  return NULL;
}

bool *graph_find_head(error_state *err, const graph *g) {
  bool *in_head = NEW(err, bool, g->nodes.count);
  if (!in_head) return NULL;
  in_head[g->output - 1] = true;
  for (int i = g->output - 1; i >= 0; i--) {
    const graph_node *node = &g->nodes.items[i];
    if (!in_head[i] || layer_mixes_features(node->layer)) continue;
    for (int k = 0; k < node->input_count; k++)
      if (node->inputs[k] > 0) in_head[node->inputs[k] - 1] = true;
  }
  return in_head;
}

int graph_index_limit(const graph *g) {
  int limit = 0;
  for (int i = 0; i < g->nodes.count; i++) {
    const cleat_layer *layer = g->nodes.items[i].layer;
    if (layer->type->takes == TAKES_INDICES && (limit == 0 || layer->fan_in < limit)) limit = layer->fan_in;
  }
  return limit;
}

bool graph_needs_two_examples(const graph *g) {
  for (int i = 0; i < g->nodes.count; i++) {
    const graph_node *node = &g->nodes.items[i];
    const shape input = g->values.items[node->inputs[0]].example;
    if (layer_learns_statistics(node->layer) && shape_count(input) == node->layer->units) return true;
  }
  return false;
}
