/* The products of two batches of matrices. */
#include "base/numeric.h"
#include "ops/broadcast.h"
#include "ops/product.h"
#include "ops/transpose.h"

#include <cleat/axes.h>

enum { BAND_ROWS = 8 };

typedef struct {
  const cleat_tensor *tensor;
  bool is_transposed;
} factor;

static factor flipped(factor f) { return (factor){f.tensor, !f.is_transposed}; }

/* [count, m, k] by [count, k, n], after any transposing. */
typedef struct {
  int count, m, n, k;
  factor a, b;
} product_batch;

static matrix matrix_at(factor f, int index, int rows, int columns) {
  const matrix stored = advanced(matrix_of(f.tensor, f.is_transposed ? rows : columns), index * rows * columns);
  return f.is_transposed ? transposed(stored) : stored;
}

static void multiply_in_turn(cleat_context *ctx, product_batch p, sink c) {
  for (int i = 0; i < p.count; i++)
    multiply_matrices(ctx, (product){p.m, p.n, p.k, matrix_at(p.a, i, p.m, p.k), matrix_at(p.b, i, p.k, p.n),
                                     matrix_at((factor){c.tensor, false}, i, p.m, p.n), .add = c.add});
}

static void multiply_together(cleat_context *ctx, product_batch p, sink c) {
  cleat_tensor *turned = p.b.is_transposed ? tensor_new(ctx, CLEAT_FLOAT32, SHAPE(p.count, p.k, p.n)) : NULL;
  transpose_each(p.b.tensor, overwriting(turned), transposition_of(p.count, p.n, p.k));
  /* Each vector takes a whole sum, so a group gets as few as keep its work-items busy. */
  const kernel_geometry *geometry = geometry_for(ctx, FAMILY_ELEMENTWISE);
  const int bands = p.count * divide_up(p.m, BAND_ROWS);
  const int groups_a_band = geometry->group > 1 ? divide_up(p.n, geometry->group) : 1;
  const int bands_a_group = max_int(geometry->group / p.n, 1);
  launch(ctx, kernel_variant("batched_product", "multiply_each", "-DBAND_ROWS=%d", BAND_ROWS),
         in_groups(divide_up(bands, bands_a_group) * groups_a_band),
         ARGS(tensor_arg(p.a.tensor), int_arg(p.a.is_transposed ? 1 : p.k), int_arg(p.a.is_transposed ? p.m : 1),
              tensor_arg(turned ? turned : p.b.tensor), SINK_ARGS(c), int_arg(p.count), int_arg(p.m), int_arg(p.n),
              int_arg(p.k)));
  tensor_release(turned);
}

static void multiply_batch(product_batch p, sink c) {
  enum { VOLUME_FOR_A_LAUNCH = 1 << 22, LONGEST_PLAIN_SUM = 2048 };
  if (!c.tensor || c.tensor->count == 0) return;
  if ((double)p.m * p.n * p.k >= VOLUME_FOR_A_LAUNCH || p.k > LONGEST_PLAIN_SUM)
    multiply_in_turn(c.tensor->ctx, p, c);
  else
    multiply_together(c.tensor->ctx, p, c);
}

/* The same product, written as its transpose if the result is stored so. */
static product_batch stored_as(product_batch p, bool is_transposed) {
  return is_transposed ? (product_batch){p.count, p.n, p.m, p.k, flipped(p.b), flipped(p.a)} : p;
}

typedef struct {
  cleat_tensor *a, *b, *y;
  product_batch sizes;
} batched_node;

static void batched_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const batched_node *node = saved;
  const product_batch p = node->sizes;
  const factor dy = {gradient_of(node->y), false};
  const product_batch for_a = {p.count, p.m, p.k, p.n, dy, flipped(p.b)};
  const product_batch for_b = {p.count, p.k, p.n, p.m, flipped(p.a), dy};
  multiply_batch(stored_as(for_a, p.a.is_transposed), gradient_sink(node->a));
  multiply_batch(stored_as(for_b, p.b.is_transposed), gradient_sink(node->b));
}

static int rows_of(factor f) { return f.tensor->shape.dims[f.tensor->shape.rank - (f.is_transposed ? 1 : 2)]; }
static int columns_in(factor f) { return rows_of(flipped(f)); }

static shape leading_axes(const cleat_tensor *x) {
  shape leading = x->shape;
  leading.rank -= 2;
  return leading;
}

static shape with_matrix(shape leading, int rows, int columns) {
  leading.dims[leading.rank++] = rows;
  leading.dims[leading.rank++] = columns;
  return leading;
}

static cleat_tensor *expand_leading(cleat_tape *tape, cleat_tensor *x, shape leading) {
  const factor stored = {x, false};
  return expand(tape, "batched_matmul", x, with_matrix(leading, rows_of(stored), columns_in(stored)));
}

static bool check_factor(cleat_tape *tape, const char *name, const cleat_tensor *x) {
  if (!check_operand(tape, "batched_matmul", name, x, CLEAT_FLOAT32)) return false;
  error_state *err = &tape->ctx->error;
  if (x->shape.rank < 2) return FAIL(err, "batched_matmul: %s must be matrices, not %s", name, SHAPE_TEXT(x->shape));
  return !x->lengths ||
         FAIL(err, "batched_matmul: %s has lengths; cleat_reshape drops them, and zeroes the padding", name);
}

cleat_tensor *cleat_batched_matmul(cleat_tape *tape, cleat_tensor *a, bool transpose_a, cleat_tensor *b,
                                   bool transpose_b) {
  if (!check_factor(tape, "a", a) || !check_factor(tape, "b", b)) return NULL;
  product_batch p = {.a = {a, transpose_a}, .b = {b, transpose_b}};
  p.m = rows_of(p.a);
  p.k = columns_in(p.a);
  p.n = columns_in(p.b);
  shape leading;
  if (p.k != rows_of(p.b) || !broadcast_shapes(leading_axes(a), leading_axes(b), &leading))
    return FAIL_OP(tape, "batched_matmul: cannot multiply %s%s by %s%s", SHAPE_TEXT(a->shape),
                   transpose_a ? " transposed" : "", SHAPE_TEXT(b->shape), transpose_b ? " transposed" : "");
  p.a.tensor = a = expand_leading(tape, a, leading);
  p.b.tensor = b = expand_leading(tape, b, leading);
  cleat_tensor *y = tape_tensor(tape, with_matrix(leading, p.m, p.n));
  if (!y) return NULL;
  p.count = (int)shape_count(leading);
  multiply_batch(p, overwriting(y));
  const batched_node node = {a, b, y, p};
  return RECORD(tape, batched_backward, node, TENSORS(a, b), TENSORS(y));
}
