/* The dense op: a product with its bias and activation fused. */
#include "ops/elementwise.h"
#include "ops/lengths.h"
#include "ops/product.h"
#include "ops/sum.h"

typedef struct {
  cleat_tensor *x, *weight, *bias, *y;
  cleat_activation activation;
  int rows, inputs, units;
} dense_node;

static void dense_backward(cleat_context *ctx, const void *saved) {
  const dense_node *node = saved;
  const int rows = node->rows, inputs = node->inputs, units = node->units;
  cleat_tensor *delta =
      sum_columns_before(gradient_of(node->y), node->y, node->activation, gradient_sink(node->bias), rows, units);
  const sink dx = gradient_sink(node->x), dw = gradient_sink(node->weight);
  multiply_matrices(ctx, (product){rows, inputs, units, matrix_of(delta, units), matrix_of(node->weight, inputs),
                                   matrix_of(dx.tensor, inputs), .add = dx.add});
  multiply_matrices(ctx, (product){units, inputs, rows, transposed(matrix_of(delta, units)), matrix_of(node->x, inputs),
                                   matrix_of(dw.tensor, inputs), .add = dw.add});
  tensor_release(delta);
}

cleat_tensor *cleat_dense(cleat_tape *tape, cleat_tensor *x, cleat_tensor *weight, cleat_tensor *bias,
                          cleat_activation activation) {
  if (!check_operand(tape, "dense", "the input", x, CLEAT_FLOAT32) ||
      !check_operand(tape, "dense", "the weight", weight, CLEAT_FLOAT32) ||
      !check_activation(tape, "dense", activation) || !check_whole_rows(tape, "dense", x))
    return NULL;
  if (weight->shape.rank != 2) return FAIL_OP(tape, "dense: the weight %s is not a matrix", SHAPE_TEXT(weight->shape));
  const int units = weight->shape.dims[0], inputs = weight->shape.dims[1];
  if (last_dim(x->shape) != inputs)
    return FAIL_OP(tape, "dense: the input %s has %d features but the weight %s expects %d", SHAPE_TEXT(x->shape),
                   last_dim(x->shape), SHAPE_TEXT(weight->shape), inputs);
  if (bias && !check_shaped(tape, "dense", "the bias", bias, CLEAT_FLOAT32, SHAPE(units))) return NULL;

  cleat_tensor *y = tape_tensor_like(tape, x, with_dim(x->shape, x->shape.rank - 1, units));
  const dense_node node = {x, weight, bias, y, activation, count_rows(x), inputs, units};
  multiply_matrices(tape->ctx,
                    (product){node.rows, units, inputs, matrix_of(x, inputs), transposed(matrix_of(weight, inputs)),
                              matrix_of(y, units), false, bias, activation});
  return RECORD(tape, dense_backward, node, TENSORS(x, weight, bias), TENSORS(y));
}
