#include "nn/graph.h"

#include "base/numeric.h"
#include "base/text.h"
#include "nn/recurrent.h"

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
  const graph_state *state; /* or NULL */
} graph_pass;

static void run_step(cleat_tape *tape, const graph *g, const graph_step *step, graph_pass pass) {
  const graph_node *nodes = &g->nodes.items[step->first];
  const int kept_before = tape->tensors.count;
  cleat_tensor *room[MAX_NODE_INPUTS] = {0};
  const tensor_list inputs = graph_inputs_of(nodes, pass.values, room);
  cleat_lstm_state *states = pass.state ? pass.state->of_nodes[step->first] : NULL;
  cleat_tensor *result =
      states ? recurrent_layer_continue(tape, nodes->layer, room[0], states) : step->run(tape, nodes, inputs);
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

cleat_tensor *graph_continue(cleat_tape *tape, const graph *g, cleat_tensor *x, const graph_state *state) {
  if (!tape_ready(tape)) return NULL;
  error_state *err = &tape->ctx->error;
  const graph_pass pass = {NEW(err, cleat_tensor *, g->values.count), NEW(err, int, g->values.count), state};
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

cleat_tensor *graph_apply(cleat_tape *tape, const graph *g, cleat_tensor *x) {
  return graph_continue(tape, g, x, NULL);
}

static int count_states(const graph_node *node) {
  return is_recurrent(node->layer) ? recurrent_layer_options(node->layer).layers : 0;
}

bool graph_state_open(error_state *err, const graph *g, graph_state *state) {
  state->of_nodes = NEW(err, cleat_lstm_state *, g->nodes.count);
  for (int i = 0; state->of_nodes && i < g->nodes.count; i++) {
    const int count = count_states(&g->nodes.items[i]);
    if (count) state->of_nodes[i] = NEW(err, cleat_lstm_state, count);
  }
  return !err->failed;
}

void graph_state_close(const graph *g, graph_state *state) {
  for (int i = 0; state->of_nodes && i < g->nodes.count; i++) {
    for (int k = 0; state->of_nodes[i] && k < count_states(&g->nodes.items[i]); k++) {
      tensor_release(state->of_nodes[i][k].h);
      tensor_release(state->of_nodes[i][k].c);
    }
    free(state->of_nodes[i]);
  }
  free(state->of_nodes);
}

frame_view graph_view(const graph *g, const graph_node **widest) {
  frame_view view = SEES_OWN_FRAME;
  *widest = g->nodes.items;
  for (const graph_node *node = g->nodes.items; node < g->nodes.items + g->nodes.count; node++) {
    const frame_view own = node->layer->type->view ? node->layer->type->view(node->layer) : SEES_OWN_FRAME;
    if (own <= view) continue;
    view = own;
    *widest = node;
  }
  return view;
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

/* `lengths` has room for each value's, and the input's is set. */
static bool leaves_every_layer_a_frame(const graph *g, int *lengths) {
  for (int i = 0; i < g->nodes.count; i++) {
    const graph_node *node = &g->nodes.items[i];
    int length = NO_LENGTH;
    for (int k = 0; k < node->input_count; k++) length = max_int(length, lengths[node->inputs[k]]);
    if (length != NO_LENGTH && node->layer->type->map_length)
      length = node->layer->type->map_length(node->layer, length);
    if (length == 0) return false;
    lengths[i + 1] = length;
  }
  return true;
}

static bool flattens_frames(const graph *g) {
  for (int i = 0; i < g->nodes.count; i++) {
    const graph_node *node = &g->nodes.items[i];
    const bool drops_length = g->values.items[node->inputs[0]].has_length && !g->values.items[i + 1].has_length;
    if (drops_length && (node->layer->type == &flatten_layer || node->layer->type == &reshape_layer)) return true;
  }
  return false;
}

int graph_least_length(error_state *err, const graph *g, int length_axis) {
  const int built_for = g->values.items[0].example.dims[length_axis];
  if (flattens_frames(g)) return built_for;
  int *lengths = NEW(err, int, g->values.count);
  if (!lengths) return 0;
  lengths[0] = 1;
  while (lengths[0] < built_for && !leaves_every_layer_a_frame(g, lengths)) lengths[0]++;
  const int least = lengths[0];
  free(lengths);
  return least;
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
