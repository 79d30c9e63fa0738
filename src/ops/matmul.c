/* The matmul op. */
#include "ops/product.h"

typedef struct {
  cleat_tensor *a, *b, *c;
  bool transpose_a, transpose_b;
} matmul_node;

static matrix operand(const cleat_tensor *x, bool transpose) {
  const matrix stored = matrix_of(x, x->shape.dims[1]);
  return transpose ? transposed(stored) : stored;
}

/* Gives `x` the gradient left * right, or the transpose of that. */
static void write_product_gradient(cleat_tensor *x, bool transpose, matrix left, matrix right, int depth) {
  const sink dx = gradient_sink(x);
  const int rows = x->shape.dims[0];
  const int columns = x->shape.dims[1];
  multiply_matrices(x->ctx,
                    (product){rows, columns, depth, transpose ? transposed(right) : left,
                              transpose ? transposed(left) : right, matrix_of(dx.tensor, columns), .add = dx.add});
}

static void matmul_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const matmul_node *node = saved;
  const int m = node->c->shape.dims[0];
  const int n = node->c->shape.dims[1];
  const matrix dc = matrix_of(gradient_of(node->c), n);
  write_product_gradient(node->a, node->transpose_a, dc, operand(node->b, !node->transpose_b), n);
  write_product_gradient(node->b, node->transpose_b, operand(node->a, !node->transpose_a), dc, m);
}

cleat_tensor *cleat_matmul(cleat_tape *tape, cleat_tensor *a, bool transpose_a, cleat_tensor *b, bool transpose_b) {
  if (!check_operand(tape, "matmul", "a", a, CLEAT_FLOAT32) || !check_operand(tape, "matmul", "b", b, CLEAT_FLOAT32))
    return NULL;
  if (a->shape.rank != 2 || b->shape.rank != 2 || a->shape.dims[!transpose_a] != b->shape.dims[transpose_b])
    return FAIL_OP(tape, "matmul: cannot multiply %s%s by %s%s", SHAPE_TEXT(a->shape), transpose_a ? " transposed" : "",
                   SHAPE_TEXT(b->shape), transpose_b ? " transposed" : "");
  if (a->lengths || b->lengths) return FAIL_OP(tape, "matmul: an operand has lengths; cleat_reshape drops them");
  const int m = a->shape.dims[transpose_a];
  const int n = b->shape.dims[!transpose_b];
  const int k = b->shape.dims[transpose_b];
  const matmul_node node = {a, b, tape_tensor(tape, SHAPE(m, n)), transpose_a, transpose_b};
  multiply_matrices(tape->ctx,
                    (product){m, n, k, operand(a, transpose_a), operand(b, transpose_b), .c = matrix_of(node.c, n)});
  return RECORD(tape, matmul_backward, node, TENSORS(a, b), TENSORS(node.c));
}
