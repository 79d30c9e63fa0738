/* The dense op: a product with its bias and activation fused. */
#include "ops/dense.h"

#include "ops/elementwise.h"
#include "ops/lengths.h"
#include "ops/product.h"
#include "ops/sum.h"

void dense_forward(const dense_node *node) {
  const int units = node->weight->shape.dims[0];
  const int inputs = node->weight->shape.dims[1];
  multiply_matrices(node->x->ctx, (product){count_rows(node->x), units, inputs, matrix_of(node->x, inputs),
                                            transposed(matrix_of(node->weight, inputs)), matrix_of(node->y, units),
                                            .bias = node->bias, .activation = node->activation,
                                            .ignores_row_count = node->x->lengths != NULL});
}

/* Whether the two products can themselves go back through the activation, and sum the bias's gradient. */
static bool products_do_all(const dense_node *node, int rows, int inputs, int units) {
  cleat_context *ctx = node->x->ctx;
  const bool input_needs_activation = wants_gradient(node->x) && node->activation != CLEAT_IDENTITY;
  return wants_gradient(node->weight) && node->weight->count > 0 && fuses_gradient_steps(ctx, units, inputs, rows) &&
         (!input_needs_activation || fuses_gradient_steps(ctx, rows, inputs, units));
}

void write_dense_gradients(const dense_node *node, const cleat_tensor *dy) {
  cleat_context *ctx = node->x->ctx;
  const int rows = count_rows(node->x);
  const int units = node->weight->shape.dims[0];
  const int inputs = node->weight->shape.dims[1];
  const sink dbias = gradient_sink(node->bias);
  const sink dx = gradient_sink(node->x);
  const sink dw = gradient_sink(node->weight);
  /* Fusing writes the bias's gradient last, which is too late if it is also another operand's. */
  const bool bias_is_shared = dbias.tensor && (dbias.tensor == dx.tensor || dbias.tensor == dw.tensor);
  const bool fused = !bias_is_shared && products_do_all(node, rows, inputs, units);
  cleat_tensor *delta = fused ? NULL : sum_columns_before(dy, node->y, node->activation, dbias, rows, units);
  const matrix gradient = matrix_of(fused ? dy : delta, units);
  product for_input = {
      rows, inputs, units, gradient, matrix_of(node->weight, inputs), matrix_of(dx.tensor, inputs), .add = dx.add};
  product for_weight = {
      units,        inputs, rows, transposed(gradient), matrix_of(node->x, inputs), matrix_of(dw.tensor, inputs),
      .add = dw.add};
  if (fused) for_weight.row_sums = dbias;
  if (fused && node->activation != CLEAT_IDENTITY) {
    for_input.a_output = for_weight.a_output = node->y;
    for_input.a_activation = for_weight.a_activation = node->activation;
  }
  multiply_matrices(ctx, for_input);
  multiply_matrices(ctx, for_weight);
  tensor_release(delta);
}

static void dense_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const dense_node *node = saved;
  write_dense_gradients(node, gradient_of(node->y));
}

cleat_tensor *cleat_dense(cleat_tape *tape, cleat_tensor *x, cleat_tensor *weight, cleat_tensor *bias,
                          cleat_activation activation) {
  if (!check_operand(tape, "dense", "the input", x, CLEAT_FLOAT32) ||
      !check_operand(tape, "dense", "the weight", weight, CLEAT_FLOAT32) ||
      !check_activation(tape, "dense", activation) || !check_whole_rows(tape, "dense", x))
    return NULL;
  if (weight->shape.rank != 2) return FAIL_OP(tape, "dense: the weight %s is not a matrix", SHAPE_TEXT(weight->shape));
  const int units = weight->shape.dims[0];
  const int inputs = weight->shape.dims[1];
  if (last_dim(x->shape) != inputs)
    return FAIL_OP(tape, "dense: the input %s has %d features but the weight %s expects %d", SHAPE_TEXT(x->shape),
                   last_dim(x->shape), SHAPE_TEXT(weight->shape), inputs);
  if (bias && !check_shaped(tape, "dense", "the bias", bias, CLEAT_FLOAT32, SHAPE(units))) return NULL;

  cleat_tensor *y = tape_tensor_like(tape, x, with_dim(x->shape, x->shape.rank - 1, units));
  const dense_node node = {x, weight, bias, y, activation};
  dense_forward(&node);
  return RECORD(tape, dense_backward, node, TENSORS(x, weight, bias), TENSORS(y));
}
