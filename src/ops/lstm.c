#include "ops/lstm.h"

#include "ops/lengths.h"
#include "ops/product.h"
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
} lstm_node;

static void pour_weight_gradient(cleat_tensor *weight, const cleat_tensor *dgates, const cleat_tensor *inputs) {
  const sink dweight = gradient_sink(weight);
  const int gates = weight->shape.dims[0], width = weight->shape.dims[1];
  multiply_matrices(weight->ctx,
                    (product){gates, width, count_rows(inputs), transposed(matrix_of(dgates, gates)),
                              matrix_of(inputs, width), matrix_of(dweight.tensor, width), .add = dweight.add});
}

/* `rows` has one row an example, which are summed if they all share `x`. */
static void pour_rows(cleat_tensor *x, const cleat_tensor *rows) {
  if (!x || !rows) return;
  if (x->count == rows->count)
    pass_gradient(x, rows);
  else
    sum_columns(rows, gradient_sink(x), rows->shape.dims[0], x->count);
}

static void pass_backward(cleat_context *ctx, const lstm_node *node, const lstm_pass *pass) {
  const int batch = pass->layout.batch, units = pass->layout.units, inputs = last_dim(node->x->shape);
  const lstm_gradients d = {gradient_of(node->y),
                            tensor_new(ctx, CLEAT_FLOAT32, pass->gates->shape),
                            tensor_new(ctx, CLEAT_FLOAT32, SHAPE(batch, units)),
                            tensor_new(ctx, CLEAT_FLOAT32, SHAPE(batch, units)),
                            tensor_new(ctx, CLEAT_FLOAT32, SHAPE(batch, GATES * units)),
                            pass->weights.w_peep ? tensor_new(ctx, CLEAT_FLOAT32, SHAPE(batch, PEEPHOLE_ROWS * units))
                                                 : NULL};
  recur_backward(pass, &d);
  const sink dx = gradient_sink(node->x);
  multiply_matrices(ctx, (product){count_rows(node->x), inputs, GATES * units, matrix_of(d.dgates, GATES * units),
                                   matrix_of(pass->weights.w_ih, inputs), matrix_of(dx.tensor, inputs), .add = dx.add});
  pour_weight_gradient(pass->weights.w_ih, d.dgates, node->x);
  pour_weight_gradient(pass->weights.w_hh, d.dgates, pass->hiddens);
  pour_rows(pass->weights.bias, d.dbias);
  pour_rows(pass->weights.w_peep, d.dpeep);
  pour_rows(pass->initial.h, d.dh);
  pour_rows(pass->initial.c, d.dc);
  cleat_tensor *scratch[] = {d.dgates, d.dh, d.dc, d.dbias, d.dpeep};
  for (int i = 0; i < COUNT_OF(scratch); i++) tensor_release(scratch[i]);
}

static void lstm_backward(cleat_context *ctx, const void *saved) {
  const lstm_node *node = saved;
  for (int i = 0; i < node->directions; i++) pass_backward(ctx, node, &node->passes[i]);
}

static bool check_state(cleat_tape *tape, const char *name, const cleat_tensor *state, int batch, int units) {
  if (!state) return true;
  const bool shared = state->shape.rank == 2 && state->shape.dims[0] == 1;
  return check_shaped(tape, "lstm", name, state, CLEAT_FLOAT32, SHAPE(shared ? 1 : batch, units));
}

static bool check_pass(cleat_tape *tape, const cleat_tensor *x, const lstm_pass *pass, bool peepholes) {
  const cleat_lstm_weights *w = &pass->weights;
  const int batch = pass->layout.batch, units = pass->layout.units, inputs = last_dim(x->shape);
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

static void pass_forward(cleat_tape *tape, const lstm_node *node, lstm_pass *pass) {
  const int batch = pass->layout.batch, frames = pass->layout.frames, units = pass->layout.units,
            inputs = last_dim(node->x->shape);
  pass->gates = tape_tensor(tape, SHAPE(batch, frames, GATES * units));
  pass->hiddens = tape_tensor(tape, SHAPE(batch, frames, units));
  pass->cells = tape_tensor(tape, SHAPE(batch, frames, units));
  pass->final = (cleat_lstm_state){tape_tensor(tape, SHAPE(batch, units)), tape_tensor(tape, SHAPE(batch, units))};
  if (multiply_matrices(tape->ctx, (product){count_rows(node->x), GATES * units, inputs, matrix_of(node->x, inputs),
                                             transposed(matrix_of(pass->weights.w_ih, inputs)),
                                             matrix_of(pass->gates, GATES * units), .bias = pass->weights.bias}))
    recur_forward(pass, node->y);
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

cleat_tensor *cleat_lstm(cleat_tape *tape, cleat_tensor *x, const cleat_lstm_weights *weights, cleat_lstm_state *states,
                         const cleat_lstm_options *options) {
  cleat_lstm_options o;
  if (!check_input(tape, x, weights) || !options_adopt(&tape->ctx->error, &lstm_option_table, &o, options)) return NULL;
  const int units = weights->w_hh->shape.dims[1], directions = count_directions(&o);
  lstm_node node = {x, tape_tensor_like(tape, x, with_dim(x->shape, 2, directions * units)), .directions = directions};
  lstm_pass *passes = node.passes;
  for (int i = 0; i < directions; i++) {
    passes[i] = (lstm_pass){.layout = {x->shape.dims[0], x->shape.dims[1], units,
                                       i == 1 || o.direction == CLEAT_REVERSE, directions * units},
                            .cell_tanh = o.cell_activation == CLEAT_CELL_TANH,
                            .y_offset = i * units,
                            .weights = weights[i],
                            .initial = states ? states[i] : (cleat_lstm_state){0},
                            .lengths = x->lengths};
    if (!check_pass(tape, x, &passes[i], o.peepholes)) return NULL;
    pass_forward(tape, &node, &passes[i]);
    if (states) states[i] = passes[i].final;
  }
  cleat_tensor *y = RECORD(tape, lstm_backward, node, TENSORS(x, PASS_INPUTS(passes[0]), PASS_INPUTS(passes[1])),
                           TENSORS(node.y, passes[0].final.h, passes[0].final.c, passes[1].final.h, passes[1].final.c));
  if (!y || o.output == CLEAT_OUTPUT_ALL) return y;
  return directions == 1 ? passes[0].final.h
                         : cleat_concatenate(tape, (cleat_tensor *[]){passes[0].final.h, passes[1].final.h}, 2, 1);
}
