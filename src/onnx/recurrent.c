/* LSTMs and GRUs, as ONNX's own operators. Those take [T, B, F], and order their gates otherwise. */
#include "onnx/layers.h"

#include "nn/recurrent.h"
#include "ops/recurrence.h"

#include <string.h>

/* ONNX's gates, as positions among cleat's. */
static const shape lstm_gates = {LSTM_GATES, {0, 3, 1, 2}};
static const shape gru_gates = {GRU_GATES, {1, 0, 2}};
static const shape peephole_gates = {CELL_VECTORS, {0, 2, 1}};
static const shape one_gate = {1, {0}};

/* One of a stack. */
typedef struct {
  const layer_export *export;
  cleat_lstm_options options;
  int depth, directions;
} stack_level;

/* A kind of tensor for each direction, as one constant of `sizes` after the directions. */
static const char *add_stacked(const stack_level *r, recurrent_tensor kind, shape gates, shape sizes) {
  onnx_writer *w = r->export->writer;
  const size_t gate_size = (size_t)shape_count(sizes) / (size_t)gates.rank;
  float *stacked = NEW(w->err, float, r->directions *shape_count(sizes));
  for (int direction = 0; stacked && direction < r->directions; direction++) {
    const recurrent_pass pass = recurrent_layer_pass(r->export->layer, r->depth * r->directions + direction);
    float *own = tensor_download(pass.of[kind]);
    for (int gate = 0; own && gate < gates.rank; gate++)
      memcpy(stacked + (size_t)(direction * gates.rank + gate) * gate_size, own + (size_t)gates.dims[gate] * gate_size,
             gate_size * sizeof *own);
    free(own);
  }
  return add_floats(w, with_batch(sizes, r->directions), stacked);
}

/* [directions, B, units] */
static const char *initial_state(const stack_level *r, recurrent_tensor kind) {
  onnx_writer *w = r->export->writer;
  if (!r->options.learn_init) return "";
  const char *learnt = add_stacked(r, kind, one_gate, SHAPE(1, r->export->layer->units));
  const char *sizes = NODE(w, "Shape", r->export->inputs->name);
  const char *batch = gather(w, sizes, 0, add_ints(w, INTS(0)));
  const char *batch_by_one = concatenate(w, 0, (const char *[]){batch, add_ints(w, INTS(1))}, 2);
  return NODE(w, "Expand", learnt, batch_by_one);
}

static void set_identity_cell(onnx_writer *w, int directions) {
  static const char *const activations[] = {"Sigmoid", "Tanh", "Affine", "Sigmoid", "Tanh", "Affine"};
  set_texts(w, "activations", activations, 3 * directions);
  set_reals(w, "activation_alpha", (float[]){1, 1}, directions);
  set_reals(w, "activation_beta", (float[]){0, 0}, directions);
}

typedef struct {
  const char *all;  /* [T, directions, B, units] */
  const char *last; /* [directions, B, units] */
} recurrence_outputs;

static bool gives_last_state(const stack_level *r) {
  return r->options.output == CLEAT_OUTPUT_LAST && r->depth + 1 == r->options.layers;
}

static recurrence_outputs add_recurrence(const stack_level *r, const char *x, const char *lengths) {
  static const char *const directions[] = {
      [CLEAT_FORWARD] = "forward", [CLEAT_REVERSE] = "reverse", [CLEAT_BOTH] = "bidirectional"};
  onnx_writer *w = r->export->writer;
  const cleat_layer *layer = r->export->layer;
  const bool is_gru = layer->type == &gru_layer;
  const shape gates = is_gru ? gru_gates : lstm_gates;
  const int rows = gates.rank * layer->units;
  const int features = r->depth == 0 ? layer->fan_in : r->directions * layer->units;

  const char *w_ih = add_stacked(r, W_IH, gates, SHAPE(rows, features));
  const char *w_hh = add_stacked(r, W_HH, gates, SHAPE(rows, layer->units));
  const char *bias_ih = add_stacked(r, BIAS_IH, gates, SHAPE(rows));
  const char *bias_hh = add_stacked(r, BIAS_HH, gates, SHAPE(rows));
  const char *biases = concatenate(w, 1, (const char *[]){bias_ih, bias_hh}, 2);
  const char *h0 = initial_state(r, H0);
  const char *c0 = initial_state(r, C0);
  const char *peepholes =
      r->options.peepholes ? add_stacked(r, W_PEEP, peephole_gates, SHAPE(CELL_VECTORS * layer->units)) : "";

  recurrence_outputs y = {0};
  y.all = is_gru ? NODE(w, "GRU", x, w_ih, w_hh, biases, lengths)
                 : NODE(w, "LSTM", x, w_ih, w_hh, biases, lengths, h0, c0, peepholes);
  set_int(w, "hidden_size", layer->units);
  set_text(w, "direction", directions[r->options.direction]);
  if (is_gru) set_int(w, "linear_before_reset", true);
  if (r->options.cell_activation == CLEAT_CELL_IDENTITY) set_identity_cell(w, r->directions);
  if (!gives_last_state(r)) return y;
  y.last = add_second_output(w);
  /* ONNX leaves an empty sequence's last state at zero. */
  if (r->options.learn_init && r->export->inputs->lengths) y.last = unless_empty(r->export, y.last, h0);
  return y;
}

const char *export_lstm(const layer_export *e) {
  onnx_writer *w = e->writer;
  stack_level r = {.export = e, .options = recurrent_layer_options(e->layer)};
  r.directions = count_directions(r.options.direction);
  const int features = r.directions * e->layer->units;
  const char *lengths = e->inputs->lengths ? cast(w, e->inputs->lengths, ONNX__ELEMENT_TYPE__INT32) : "";
  const char *x = swap_axes(w, zero_padded(w, e->inputs), 3, 0, 1);
  for (; r.depth < r.options.layers; r.depth++) {
    const recurrence_outputs y = add_recurrence(&r, x, lengths);
    if (gives_last_state(&r)) return reshape(w, swap_axes(w, y.last, 3, 0, 1), INTS(0, features));
    x = reshape(w, swap_axes(w, y.all, 4, 1, 2), INTS(0, 0, features));
  }
  return swap_axes(w, x, 3, 0, 1);
}

const char *export_gru(const layer_export *e) { return export_lstm(e); }
