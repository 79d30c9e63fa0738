#include "ops/lstm.h"

#include "base/numeric.h"
#include "ops/dense.h"
#include "ops/lengths.h"
#include "ops/sum.h"

static const char *const direction_names[] = {"forward", "reverse", "both", NULL};
static const char *const cell_activation_names[] = {"tanh", "identity", NULL};
static const char *const output_names[] = {"all", "last", NULL};
static const option lstm_options[] = {
    WORD_OPTION(cleat_lstm_options, direction, direction_names),
    FLAG_OPTION(cleat_lstm_options, peepholes, false),
    WORD_OPTION(cleat_lstm_options, cell_activation, cell_activation_names),
    WORD_OPTION(cleat_lstm_options, output, output_names),
    FLAG_OPTION(cleat_lstm_options, learn_init, false),
};
const option_table lstm_option_table = OPTION_TABLE("lstm", cleat_lstm_options, lstm_options);

void cleat_lstm_options_init_sized(cleat_lstm_options *options, size_t size) {
  options_init(&lstm_option_table, options, size);
}

typedef struct {
  cleat_tensor *x, *y;
  int directions;
  lstm_pass passes[2];
  const lstm_algorithm *algorithm;
} lstm_node;

static const lstm_algorithm *const algorithms[LSTM_ALGORITHMS] = {[LSTM_SWEEP] = &lstm_sweep,
                                                                  [LSTM_RESIDENT] = &lstm_resident,
                                                                  [LSTM_TILED] = &lstm_tiled,
                                                                  [LSTM_STEPWISE] = &lstm_stepwise};

static bool try_algorithm(cleat_context *ctx, const lstm_node *node, lstm_choice choice, lstm_method *method) {
  *method = (lstm_method){.choice = choice};
  return algorithms[choice]->serves(ctx, node->passes, node->directions, method);
}

static void choose_method(cleat_context *ctx, const lstm_node *node, lstm_method *method) {
  const lstm_choice preferred = (lstm_choice)ctx->preset.lstm_algorithm;
  if (preferred != LSTM_AUTO && try_algorithm(ctx, node, preferred, method)) return;
  lstm_choice choice = LSTM_AUTO + 1;
  while (!try_algorithm(ctx, node, choice, method)) choice++;
}

/* An algorithm that fails its check gives way to the one that serves every case. */
static bool find_trusted_method(cleat_context *ctx, const lstm_node *node, const cleat_lstm_options *options,
                                bool trains, lstm_method *method) {
  choose_method(ctx, node, method);
  if (!has_steps(node->passes) || lstm_check(ctx, options, method, trains)) return true;
  if (method->choice == LSTM_STEPWISE || !context_fall_back(ctx, "the stepwise one takes over")) return false;
  ctx->preset.lstm_algorithm = LSTM_STEPWISE;
  return find_trusted_method(ctx, node, options, trains, method);
}

/* An algorithm that takes one direction at a time finds it still in cache. */
static int directions_at_once(const lstm_node *node) {
  return node->algorithm->joins_directions ? node->directions : 1;
}

static int row_stride(const cleat_tensor *state, int units) { return state && state->count > units ? units : 0; }

/* Copies a pair of states, or their gradients, to rows that are `stride` apart, and clears any sums. */
static void start_states(const lstm_pass *pass, const cleat_tensor *h0, const cleat_tensor *c0, argument h, argument c,
                         int stride, const lstm_gradients *sums) {
  const int batch = pass->layout.batch;
  const int units = pass->layout.units;
  launch(pass->gates->ctx, CELL_KERNEL(pass, "lstm", "start_states"), over_rows(batch, units),
         ARGS(tensor_arg(h0), int_arg(row_stride(h0, units)), tensor_arg(c0), int_arg(row_stride(c0, units)), h, c,
              int_arg(stride), tensor_arg(sums->dbias), tensor_arg(sums->dpeep), int_arg(batch), int_arg(units)));
}

/* `rows` has one row an example, which are summed if they all share `x`. */
static void write_summed_rows(cleat_tensor *x, const cleat_tensor *rows) {
  if (!x || !rows) return;
  if (x->count == rows->count)
    pass_gradient(x, rows);
  else
    sum_columns(rows, gradient_sink(x), rows->shape.dims[0], x->count);
}

static lstm_gradients begin_backward(cleat_context *ctx, const lstm_node *node, const lstm_pass *pass) {
  const int batch = pass->layout.batch;
  const int units = pass->layout.units;
  lstm_gradients d = {.dy = gradient_of(node->y),
                      .dgates = tensor_new(ctx, CLEAT_FLOAT32, pass->gates->shape),
                      .dh = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(batch, units)),
                      .dc = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(batch, units))};
  if (node->algorithm->sums_bias) d.dbias = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(batch, GATES * units));
  if (pass->weights.w_peep) d.dpeep = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(batch, PEEPHOLE_ROWS * units));
  start_states(pass, gradient_of(pass->final.h), gradient_of(pass->final.c), tensor_arg(d.dh), tensor_arg(d.dc), units,
               &d);
  return d;
}

/* Over all of time, the gates are two dense layers: of the input, and of the states that entered each frame. */
static void end_backward(const lstm_node *node, const lstm_pass *pass, const lstm_gradients *d) {
  const cleat_lstm_weights *w = &pass->weights;
  write_dense_gradients(&(dense_node){node->x, w->w_ih, d->dbias ? NULL : w->bias, .y = pass->gates}, d->dgates);
  write_dense_gradients(&(dense_node){pass->hiddens, w->w_hh, .y = pass->gates}, d->dgates);
  write_summed_rows(w->bias, d->dbias);
  write_summed_rows(w->w_peep, d->dpeep);
  write_summed_rows(pass->initial.h, d->dh);
  write_summed_rows(pass->initial.c, d->dc);
  cleat_tensor *scratch[] = {d->dgates, d->dh, d->dc, d->dbias, d->dpeep};
  for (int i = 0; i < COUNT_OF(scratch); i++) tensor_release(scratch[i]);
}

static void lstm_backward(cleat_context *ctx, const void *saved) {
  const lstm_node *node = saved;
  const int count = directions_at_once(node);
  for (const lstm_pass *passes = node->passes; passes < node->passes + node->directions; passes += count) {
    lstm_gradients d[2];
    for (int i = 0; i < count; i++) d[i] = begin_backward(ctx, node, &passes[i]);
    if (healthy(ctx)) node->algorithm->backward(passes, d, count);
    for (int i = 0; i < count; i++) end_backward(node, &passes[i], &d[i]);
  }
}

static bool check_state(cleat_tape *tape, const char *name, const cleat_tensor *state, int batch, int units) {
  if (!state) return true;
  const bool shared = state->shape.rank == 2 && state->shape.dims[0] == 1;
  return check_shaped(tape, "lstm", name, state, CLEAT_FLOAT32, SHAPE(shared ? 1 : batch, units));
}

static bool check_pass(cleat_tape *tape, const cleat_tensor *x, const lstm_pass *pass, bool peepholes) {
  const cleat_lstm_weights *w = &pass->weights;
  const int batch = pass->layout.batch;
  const int units = pass->layout.units;
  const int inputs = last_dim(x->shape);
  if (w->w_ih && last_dim(w->w_ih->shape) != inputs)
    return FAIL(&tape->ctx->error, "lstm: the input %s has %d features but w_ih %s expects %d", SHAPE_TEXT(x->shape),
                inputs, SHAPE_TEXT(w->w_ih->shape), last_dim(w->w_ih->shape));
  if (w->w_peep && !peepholes)
    return FAIL(&tape->ctx->error, "lstm: w_peep is given, but the option peepholes is not set");
  return check_shaped(tape, "lstm", "w_ih", w->w_ih, CLEAT_FLOAT32, SHAPE(GATES * units, inputs)) &&
         check_shaped(tape, "lstm", "w_hh", w->w_hh, CLEAT_FLOAT32, SHAPE(GATES * units, units)) &&
         (!w->bias || check_shaped(tape, "lstm", "the bias", w->bias, CLEAT_FLOAT32, SHAPE(GATES * units))) &&
         (!peepholes || check_shaped(tape, "lstm", "w_peep", w->w_peep, CLEAT_FLOAT32, SHAPE(PEEPHOLE_ROWS, units))) &&
         check_state(tape, "h0", pass->initial.h, batch, units) &&
         check_state(tape, "c0", pass->initial.c, batch, units);
}

static void begin_forward(cleat_tape *tape, cleat_tensor *x, lstm_pass *pass) {
  const int batch = pass->layout.batch;
  const int frames = pass->layout.frames;
  const int units = pass->layout.units;
  pass->gates = tape_tensor(tape, SHAPE(batch, frames, GATES * units));
  pass->hiddens = tape_tensor(tape, SHAPE(batch, frames, units));
  pass->cells = tape_tensor(tape, SHAPE(batch, frames, units));
  pass->final = (cleat_lstm_state){tape_tensor(tape, SHAPE(batch, units)), tape_tensor(tape, SHAPE(batch, units))};
  if (!tape_ready(tape)) return;
  dense_forward(&(dense_node){x, pass->weights.w_ih, pass->weights.bias, .y = pass->gates});
  const int first = frame_of(&pass->layout, 0) * units;
  const argument h = frames == 0 ? tensor_arg(pass->final.h) : shifted_arg(pass->hiddens, first);
  const argument c = frames == 0 ? tensor_arg(pass->final.c) : shifted_arg(pass->cells, first);
  start_states(pass, pass->initial.h, pass->initial.c, h, c, max_int(frames, 1) * units, &(lstm_gradients){0});
}

static void lstm_forward(cleat_tape *tape, lstm_node *node) {
  const int count = directions_at_once(node);
  for (lstm_pass *passes = node->passes; passes < node->passes + node->directions; passes += count) {
    for (int i = 0; i < count; i++) begin_forward(tape, node->x, &passes[i]);
    if (tape_ready(tape)) node->algorithm->forward(passes, count, node->y);
  }
}

static bool check_input(cleat_tape *tape, const cleat_tensor *x, const cleat_lstm_weights *weights) {
  if (!check_operand(tape, "lstm", "the input", x, CLEAT_FLOAT32) ||
      !(weights || FAIL(&tape->ctx->error, "lstm: the weights are NULL")) ||
      !check_operand(tape, "lstm", "w_hh", weights->w_hh, CLEAT_FLOAT32))
    return false;
  error_state *err = &tape->ctx->error;
  const shape recurrent = weights->w_hh->shape;
  if (recurrent.rank != 2 || recurrent.dims[1] == 0 || recurrent.dims[0] / GATES != recurrent.dims[1])
    return FAIL(err, "lstm: w_hh must be [4H, H], not %s", SHAPE_TEXT(recurrent));
  if (x->shape.rank != 3)
    return FAIL(err, "lstm: the input must be sequences [B, T, F], not %s%s", SHAPE_TEXT(x->shape),
                x->shape.rank == 4 ? "; columns turns images into them" : "");
  return check_length_axis(tape, "lstm", x, 1);
}

#define PASS_INPUTS(pass)                                                                                              \
  (pass).weights.w_ih, (pass).weights.w_hh, (pass).weights.bias, (pass).weights.w_peep, (pass).initial.h,              \
      (pass).initial.c

cleat_tensor *lstm_run(cleat_tape *tape, cleat_tensor *x, const cleat_lstm_weights *weights, cleat_lstm_state *states,
                       const cleat_lstm_options *options, const lstm_method *method) {
  const int units = weights->w_hh->shape.dims[1];
  const int directions = count_directions(options);
  lstm_node node = {x, tape_tensor_like(tape, x, with_dim(x->shape, 2, directions * units)), .directions = directions};
  lstm_pass *passes = node.passes;
  for (int i = 0; i < directions; i++) {
    passes[i] = (lstm_pass){.layout = {x->shape.dims[0], x->shape.dims[1], units,
                                       i == 1 || options->direction == CLEAT_REVERSE, directions * units},
                            .cell_tanh = options->cell_activation == CLEAT_CELL_TANH,
                            .y_offset = i * units,
                            .weights = weights[i],
                            .initial = states ? states[i] : (cleat_lstm_state){0},
                            .lengths = x->lengths};
    if (!check_pass(tape, x, &passes[i], options->peepholes)) return NULL;
  }
  const tensor_list inputs = TENSORS(x, PASS_INPUTS(passes[0]), PASS_INPUTS(passes[1]));
  lstm_method chosen;
  if (!node.y || (!method && !find_trusted_method(tape->ctx, &node, options, tape_records(tape, inputs), &chosen)))
    return NULL;
  for (int i = 0; i < directions; i++) passes[i].method = method ? *method : chosen;
  node.algorithm = algorithms[passes->method.choice];
  lstm_forward(tape, &node);
  for (int i = 0; states && i < directions; i++) states[i] = passes[i].final;
  cleat_tensor *y = RECORD(tape, lstm_backward, node, inputs,
                           TENSORS(node.y, passes[0].final.h, passes[0].final.c, passes[1].final.h, passes[1].final.c));
  if (!y || options->output == CLEAT_OUTPUT_ALL) return y;
  return directions == 1 ? passes[0].final.h
                         : cleat_concatenate(tape, (cleat_tensor *[]){passes[0].final.h, passes[1].final.h}, 2, 1);
}

cleat_tensor *cleat_lstm(cleat_tape *tape, cleat_tensor *x, const cleat_lstm_weights *weights, cleat_lstm_state *states,
                         const cleat_lstm_options *options) {
  cleat_lstm_options o;
  if (!check_input(tape, x, weights) || !options_adopt(&tape->ctx->error, &lstm_option_table, &o, options)) return NULL;
  return lstm_run(tape, x, weights, states, &o, NULL);
}
