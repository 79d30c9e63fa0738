#include "ops/recurrence.h"

#include "base/numeric.h"
#include "ops/dense.h"
#include "ops/lengths.h"
#include "ops/sum.h"

typedef struct {
  cleat_tensor *x, *y;
  int directions;
  recurrence_pass passes[2];
  const recurrence_algorithm *algorithm;
} recurrence_node;

static const recurrence_algorithm *const algorithms[RECURRENCE_ALGORITHMS] = {
    [RECURRENCE_SWEEP] = &recurrence_sweep,
    [RECURRENCE_RESIDENT] = &recurrence_resident,
    [RECURRENCE_TILED] = &recurrence_tiled,
    [RECURRENCE_STEPWISE] = &recurrence_stepwise};

static bool try_algorithm(cleat_context *ctx, const recurrence_node *node, recurrence_choice choice,
                          recurrence_method *method) {
  *method = (recurrence_method){.choice = choice};
  return algorithms[choice]->serves(ctx, node->passes, node->directions, method);
}

static void choose_method(cleat_context *ctx, const recurrence_node *node, recurrence_method *method) {
  const recurrence_choice preferred = (recurrence_choice)ctx->preset.recurrence_algorithm;
  if (preferred != RECURRENCE_AUTO && try_algorithm(ctx, node, preferred, method)) return;
  recurrence_choice choice = RECURRENCE_AUTO + 1;
  while (!try_algorithm(ctx, node, choice, method)) choice++;
}

/* An algorithm that fails its check gives way to the one that serves every case. */
static bool find_trusted_method(cleat_context *ctx, const recurrence_node *node, bool trains,
                                recurrence_method *method) {
  choose_method(ctx, node, method);
  if (!has_steps(node->passes) || recurrence_check(ctx, node->passes->cell, method, trains)) return true;
  if (method->choice == RECURRENCE_STEPWISE || !context_fall_back(ctx, "the stepwise one takes over")) return false;
  ctx->preset.recurrence_algorithm = RECURRENCE_STEPWISE;
  return find_trusted_method(ctx, node, trains, method);
}

/* An algorithm that takes one direction at a time finds it still in cache. */
static int directions_at_once(const recurrence_node *node) {
  return node->algorithm->joins_directions ? node->directions : 1;
}

static int row_stride(const cleat_tensor *state, int units) { return state && state->count > units ? units : 0; }

/* Copies a pair of states, or their gradients, to rows that are `stride` apart, and clears any sums. */
static void start_states(const recurrence_pass *pass, const cleat_tensor *h0, const cleat_tensor *c0, argument h,
                         argument c, int stride, const recurrence_gradients *sums) {
  const int batch = pass->layout.batch;
  const int units = pass->layout.units;
  launch(pass->gates->ctx, CELL_KERNEL(pass, "recurrence_stepwise", "start_states"), over_rows(batch, units),
         ARGS(tensor_arg(h0), int_arg(row_stride(h0, units)), tensor_arg(c0), int_arg(row_stride(c0, units)), h, c,
              int_arg(stride), tensor_arg(sums->dbias), tensor_arg(sums->dvectors), int_arg(batch), int_arg(units)));
}

/* `rows` has one row an example, which are summed if they all share `x`. */
static void write_summed_rows(cleat_tensor *x, const cleat_tensor *rows) {
  if (!x || !rows) return;
  if (x->count == rows->count)
    pass_gradient(x, rows);
  else
    sum_columns(rows, gradient_sink(x), rows->shape.dims[0], x->count);
}

static recurrence_gradients begin_backward(cleat_context *ctx, const recurrence_node *node,
                                           const recurrence_pass *pass) {
  const int batch = pass->layout.batch;
  const int units = pass->layout.units;
  recurrence_gradients d = {.dy = gradient_of(node->y),
                            .dgates = tensor_new(ctx, CLEAT_FLOAT32, pass->gates->shape),
                            .dh = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(batch, units))};
  if (pass->cell.is_gru) {
    d.dprojected = tensor_new(ctx, CLEAT_FLOAT32, pass->gates->shape);
  } else {
    d.dc = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(batch, units));
    if (node->algorithm->sums_bias) d.dbias = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(batch, gate_count(pass)));
    if (pass->cell.has_vectors) d.dvectors = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(batch, CELL_VECTORS * units));
  }
  start_states(pass, gradient_of(pass->final.h), gradient_of(pass->final.c), tensor_arg(d.dh), tensor_arg(d.dc), units,
               &d);
  return d;
}

/* Over all of time, the gates are two dense layers: of the input, and of the states that entered each frame. */
static void end_backward(const recurrence_node *node, const recurrence_pass *pass, const recurrence_gradients *d) {
  const recurrence_weights *w = &pass->weights;
  const dense_node of_input = {node->x, w->w_ih, d->dbias ? NULL : w->bias, .y = pass->gates};
  const dense_node of_states = {pass->hiddens, w->w_hh, pass->cell.is_gru ? w->vectors : NULL, .y = pass->gates};
  write_dense_gradients(&of_input, d->dprojected ? d->dprojected : d->dgates);
  write_dense_gradients(&of_states, d->dgates);
  write_summed_rows(w->bias, d->dbias);
  write_summed_rows(w->vectors, d->dvectors);
  write_summed_rows(pass->initial.h, d->dh);
  write_summed_rows(pass->initial.c, d->dc);
  cleat_tensor *scratch[] = {d->dgates, d->dprojected, d->dh, d->dc, d->dbias, d->dvectors};
  for (int i = 0; i < COUNT_OF(scratch); i++) tensor_release(scratch[i]);
}

static void recurrence_backward(cleat_context *ctx, const void *saved) {
  const recurrence_node *node = saved;
  const int count = directions_at_once(node);
  for (const recurrence_pass *passes = node->passes; passes < node->passes + node->directions; passes += count) {
    recurrence_gradients d[2];
    for (int i = 0; i < count; i++) d[i] = begin_backward(ctx, node, &passes[i]);
    if (healthy(ctx)) node->algorithm->backward(passes, d, count);
    for (int i = 0; i < count; i++) end_backward(node, &passes[i], &d[i]);
  }
}

static bool check_state(cleat_tape *tape, const recurrence_pass *pass, const char *name, const cleat_tensor *state) {
  if (!state) return true;
  const bool shared = state->shape.rank == 2 && state->shape.dims[0] == 1;
  return check_shaped(tape, op_of(pass->cell), name, state, CLEAT_FLOAT32,
                      SHAPE(shared ? 1 : pass->layout.batch, pass->layout.units));
}

static bool check_vectors(cleat_tape *tape, const recurrence_pass *pass) {
  const cleat_tensor *vectors = pass->weights.vectors;
  if (!pass->cell.has_vectors)
    return !vectors ||
           FAIL(&tape->ctx->error, pass->cell.is_gru ? "gru: only one direction has b_hh"
                                                     : "lstm: w_peep is given, but the option peepholes is not set");
  if (pass->cell.is_gru) return check_shaped(tape, "gru", "b_hh", vectors, CLEAT_FLOAT32, SHAPE(gate_count(pass)));
  return check_shaped(tape, "lstm", "w_peep", vectors, CLEAT_FLOAT32, SHAPE(CELL_VECTORS, pass->layout.units));
}

static bool check_pass(cleat_tape *tape, const cleat_tensor *x, const recurrence_pass *pass) {
  const recurrence_weights *w = &pass->weights;
  const char *op = op_of(pass->cell);
  const int gates = gate_count(pass);
  const int inputs = last_dim(x->shape);
  if (w->w_ih && last_dim(w->w_ih->shape) != inputs)
    return FAIL(&tape->ctx->error, "%s: the input %s has %d features but w_ih %s expects %d", op, SHAPE_TEXT(x->shape),
                inputs, SHAPE_TEXT(w->w_ih->shape), last_dim(w->w_ih->shape));
  return check_shaped(tape, op, "w_ih", w->w_ih, CLEAT_FLOAT32, SHAPE(gates, inputs)) &&
         check_shaped(tape, op, "w_hh", w->w_hh, CLEAT_FLOAT32, SHAPE(gates, pass->layout.units)) &&
         (!w->bias || check_shaped(tape, op, "the bias", w->bias, CLEAT_FLOAT32, SHAPE(gates))) &&
         check_vectors(tape, pass) && check_state(tape, pass, "h0", pass->initial.h) &&
         check_state(tape, pass, "c0", pass->initial.c);
}

static void begin_forward(cleat_tape *tape, cleat_tensor *x, recurrence_pass *pass) {
  const int batch = pass->layout.batch;
  const int frames = pass->layout.frames;
  const int units = pass->layout.units;
  pass->gates = tape_tensor(tape, SHAPE(batch, frames, gate_count(pass)));
  pass->hiddens = tape_tensor(tape, SHAPE(batch, frames, units));
  pass->cells = tape_tensor(tape, SHAPE(batch, frames, units));
  pass->final.h = tape_tensor(tape, SHAPE(batch, units));
  if (!pass->cell.is_gru) pass->final.c = tape_tensor(tape, SHAPE(batch, units));
  if (!tape_ready(tape)) return;
  dense_forward(&(dense_node){x, pass->weights.w_ih, pass->weights.bias, .y = pass->gates});
  const int first = frame_of(&pass->layout, 0) * units;
  const argument h = frames == 0 ? tensor_arg(pass->final.h) : shifted_arg(pass->hiddens, first);
  const argument c = frames == 0 || pass->cell.is_gru ? tensor_arg(pass->final.c) : shifted_arg(pass->cells, first);
  start_states(pass, pass->initial.h, pass->initial.c, h, c, max_int(frames, 1) * units, &(recurrence_gradients){0});
}

static void recurrence_forward(cleat_tape *tape, recurrence_node *node) {
  const int count = directions_at_once(node);
  for (recurrence_pass *passes = node->passes; passes < node->passes + node->directions; passes += count) {
    for (int i = 0; i < count; i++) begin_forward(tape, node->x, &passes[i]);
    if (tape_ready(tape)) node->algorithm->forward(passes, count, node->y);
  }
}

static bool check_input(cleat_tape *tape, const cleat_tensor *x, const recurrence *layer) {
  const char *op = op_of(layer->cell);
  const cleat_tensor *w_hh = layer->weights->w_hh;
  if (!check_sequences(tape, op, x) || !check_operand(tape, op, "w_hh", w_hh, CLEAT_FLOAT32)) return false;
  const int gates = gates_of(layer->cell);
  const shape s = w_hh->shape;
  return (s.rank == 2 && s.dims[1] > 0 && s.dims[0] / gates == s.dims[1]) ||
         FAIL(&tape->ctx->error, "%s: w_hh must be [%dH, H], not %s", op, gates, SHAPE_TEXT(s));
}

static recurrence_pass pass_of(const recurrence *layer, const cleat_tensor *x, int direction) {
  const int units = layer->weights->w_hh->shape.dims[1];
  return (recurrence_pass){.layout = {.batch = x->shape.dims[0],
                                      .frames = x->shape.dims[1],
                                      .units = units,
                                      .reversed = direction == 1 || layer->direction == CLEAT_REVERSE,
                                      .y_stride = count_directions(layer->direction) * units},
                           .cell = layer->cell,
                           .y_offset = direction * units,
                           .weights = layer->weights[direction],
                           .initial = layer->states[direction],
                           .lengths = x->lengths};
}

#define PASS_INPUTS(pass)                                                                                              \
  (pass).weights.w_ih, (pass).weights.w_hh, (pass).weights.bias, (pass).weights.vectors, (pass).initial.h,             \
      (pass).initial.c

cleat_tensor *recurrence_run(cleat_tape *tape, cleat_tensor *x, recurrence *layer, const recurrence_method *method) {
  if (!check_input(tape, x, layer)) return NULL;
  const int directions = count_directions(layer->direction);
  recurrence_node node = {.x = x, .directions = directions};
  recurrence_pass *passes = node.passes;
  for (int i = 0; i < directions; i++) {
    passes[i] = pass_of(layer, x, i);
    if (!check_pass(tape, x, &passes[i])) return NULL;
  }
  node.y = tape_tensor_like(tape, x, with_dim(x->shape, 2, passes->layout.y_stride));
  const tensor_list inputs = TENSORS(x, PASS_INPUTS(passes[0]), PASS_INPUTS(passes[1]));
  recurrence_method chosen;
  if (!node.y || (!method && !find_trusted_method(tape->ctx, &node, tape_records(tape, inputs), &chosen))) return NULL;
  for (int i = 0; i < directions; i++) passes[i].method = method ? *method : chosen;
  node.algorithm = algorithms[passes->method.choice];
  recurrence_forward(tape, &node);
  for (int i = 0; i < directions; i++) layer->states[i] = passes[i].final;
  cleat_tensor *y = RECORD(tape, recurrence_backward, node, inputs,
                           TENSORS(node.y, passes[0].final.h, passes[0].final.c, passes[1].final.h, passes[1].final.c));
  if (!y || layer->output == CLEAT_OUTPUT_ALL) return y;
  return directions == 1 ? passes[0].final.h
                         : cleat_concatenate(tape, (cleat_tensor *[]){passes[0].final.h, passes[1].final.h}, 2, 1);
}
