/* A network: layers, and the values that pass between them. Value 0 is the input, and value i + 1 is node i's result.
 *
 * blocks.c flattens a model file's entries, graph_read.c builds one from them, fuse.c groups its nodes into steps, and
 * graph.c runs it. */
#pragma once

#include "nn/layer.h"

enum { MAX_NODE_INPUTS = 8 };

typedef struct {
  shape example;
  bool has_length; /* it follows from the input's length */
  bool is_image;   /* so that its channels come first */
  int readers;     /* the graph's output counts as one */
} graph_value;

typedef struct {
  cleat_layer *layer;
  int inputs[MAX_NODE_INPUTS], input_count; /* earlier values */
  const tree *entry;                        /* in the model's description */
} graph_node;

/* Neighbouring nodes that run as one. The first has the inputs, and each of the others reads the one before. */
typedef struct {
  int first, count;
  cleat_tensor *(*run)(cleat_tape *tape, const graph_node *nodes, tensor_list inputs);
} graph_step;

/* The layers belong to their parameter set. */
typedef struct {
  input_layout takes;
  LIST(graph_value) values;
  LIST(graph_node) nodes; /* as the user wrote them */
  LIST(graph_step) steps; /* as they run */
  LIST(int) length_path;  /* the nodes that change an example's length on its way to the output, last first */
  int output;
} graph;

/* The units of a last dense layer that leaves them out, given the rank of an example's output. */
typedef struct {
  int (*count)(const void *user, int output_rank);
  const void *user;
} output_units;

/* Replaces each `block` among the entries by the layers that it stands for. A list without any stays as it is. */
bool expand_blocks(error_state *err, tree *entries);

/* What the first layer that cares expects of the data. */
bool graph_read_layout(error_state *err, const tree *entries, input_layout *takes);

/* Completes the entries, which must outlive the graph. `units` may be NULL. Clear the graph even after a failure. */
bool graph_read(cleat_params *params, tree *entries, shape input, const output_units *units, graph *g);
void graph_clear(graph *g);

/* Makes the steps. It fuses only across a value that has one reader. */
bool graph_fuse(error_state *err, graph *g);

/* In inference mode, each value gives its buffer back after its last reader. */
cleat_tensor *graph_apply(cleat_tape *tape, const graph *g, cleat_tensor *x);

/* What a graph's recurrent layers have made of a sequence so far. */
typedef struct {
  cleat_lstm_state **of_nodes; /* NULL for the other layers */
} graph_state;

/* Close it even after a failure. */
bool graph_state_open(error_state *err, const graph *g, graph_state *state);
void graph_state_close(const graph *g, graph_state *state);

/* As graph_apply on a sequence's next frames, for a graph that sees no more than its own state. */
cleat_tensor *graph_continue(cleat_tape *tape, const graph *g, cleat_tensor *x, const graph_state *state);

/* The widest of its layers' views, and the first layer to have it. */
frame_view graph_view(const graph *g, const graph_node **widest);

/* Going through the layers, an empty batch gives every size and meets every check, and launches nothing. */
cleat_tensor *graph_empty_batch(cleat_tape *tape, const graph *g, shape example);

/* A node's inputs among the values so far. `room` holds the list. */
tensor_list graph_inputs_of(const graph_node *node, cleat_tensor *const *values, cleat_tensor *room[MAX_NODE_INPUTS]);

/* The length of an example's output, or NO_LENGTH if that is no sequence. */
int graph_map_length(const graph *g, int length);

/* The shortest input that leaves every layer a frame, or the one that it was built for if a layer flattens the frames.
 * 0 after an error. */
int graph_least_length(error_state *err, const graph *g, int length_axis);

static inline const graph_node *graph_output_node(const graph *g) { return &g->nodes.items[g->output - 1]; }

/* The last layer of that name, or NULL. */
const graph_node *graph_find(const graph *g, const char *name);

/* A flag for each node, which the caller frees. The head is, on each way back from the output, the first layer with a
 * weight matrix or filters, and all that follows. */
bool *graph_find_head(error_state *err, const graph *g);

/* The fewest rows of the embeddings that take the input, or 0. */
int graph_index_limit(const graph *g);

/* Whether a batch norm sees one value a channel from each example, and so has no variance in a batch of one. */
bool graph_needs_two_examples(const graph *g);
