#include "nn/graph.h"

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

cleat_tensor *graph_apply(cleat_tape *tape, const graph *g, cleat_tensor *x) {
  if (!tape_ready(tape)) return NULL;
  cleat_tensor **values = NEW(&tape->ctx->error, cleat_tensor *, g->values.count);
  if (!values) return NULL;
  values[0] = x;
  for (int i = 0; i < g->steps.count && tape_ready(tape); i++) {
    const graph_step *step = &g->steps.items[i];
    const graph_node *nodes = &g->nodes.items[step->first];
    cleat_tensor *room[MAX_NODE_INPUTS];
    values[step->first + step->count] = step->run(tape, nodes, graph_inputs_of(nodes, values, room));
  }
  cleat_tensor *y = values[g->output];
  free(values);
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

const graph_node *graph_head(const graph *g) {
  for (int value = g->output; value > 0; value = g->nodes.items[value - 1].inputs[0])
    if (g->nodes.items[value - 1].layer->type == &dense_layer) return &g->nodes.items[value - 1];
  return NULL;
}

int graph_index_limit(const graph *g) {
  for (int i = 0; i < g->nodes.count; i++) {
    const cleat_layer *layer = g->nodes.items[i].layer;
    if (layer->type->takes == TAKES_INDICES) return layer->fan_in;
  }
  return 0;
}

bool graph_needs_two_examples(const graph *g) {
  for (int i = 0; i < g->nodes.count; i++) {
    const graph_node *node = &g->nodes.items[i];
    const shape input = g->values.items[node->inputs[0]].example;
    if (layer_learns_statistics(node->layer) && shape_count(input) == node->layer->units) return true;
  }
  return false;
}
