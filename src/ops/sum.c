#include "ops/sum.h"

#include "base/numeric.h"
#include "ops/lengths.h"

bool sum_into(cleat_tensor *total, const cleat_tensor *x, double factor) {
  if (!total || !x) return false;
  cleat_context *ctx = x->ctx;
  const int groups = max_int(count_groups(geometry_for(ctx, FAMILY_ELEMENTWISE), over_elements(x->count)), 1);
  cleat_tensor *partial = groups > 1 ? tensor_new(ctx, CLEAT_FLOAT32, SHAPE(groups)) : NULL;
  launch(ctx, KERNEL("sum", "sum_shares"), in_groups(groups),
         ARGS(tensor_arg(x), tensor_arg(partial ? partial : total), float_arg(factor), int_arg(x->count)));
  if (partial) sum_into(total, partial, 1);
  tensor_release(partial);
  return healthy(ctx);
}

/* A tall matrix is summed in bands, which keeps the sum accurate and each work-item short. */
static bool launch_columns(const cleat_tensor *dy, const cleat_tensor *y, cleat_activation activation,
                           cleat_tensor *delta, sink sums, int rows, int columns) {
  enum { BAND_ROWS = 256 };
  cleat_context *ctx = dy->ctx;
  const int bands = max_int(divide_up(rows, BAND_ROWS), 1);
  cleat_tensor *partial = bands > 1 && sums.tensor ? tensor_new(ctx, CLEAT_FLOAT32, SHAPE(bands, columns)) : NULL;
  const sink to = partial ? overwriting(partial) : sums;
  launch(ctx, KERNEL("sum", "sum_columns"),
         in_groups(bands * divide_up(columns, columns_of(geometry_for(ctx, FAMILY_ELEMENTWISE)))),
         ARGS(tensor_arg(dy), tensor_arg(y), int_arg((int)activation), tensor_arg(delta), SINK_ARGS(to), int_arg(rows),
              int_arg(columns), int_arg(BAND_ROWS)));
  sum_columns(partial, sums, bands, columns);
  tensor_release(partial);
  return healthy(ctx);
}

bool sum_columns(const cleat_tensor *x, sink sums, int rows, int columns) {
  return x && sums.tensor && launch_columns(x, NULL, CLEAT_IDENTITY, NULL, sums, rows, columns);
}

cleat_tensor *sum_columns_before(const cleat_tensor *dy, const cleat_tensor *y, cleat_activation activation, sink sums,
                                 int rows, int columns) {
  if (activation == CLEAT_IDENTITY) {
    sum_columns(dy, sums, rows, columns);
    return tensor_view(dy, 0, y->shape);
  }
  cleat_tensor *delta = tensor_new(y->ctx, CLEAT_FLOAT32, y->shape);
  launch_columns(dy, y, activation, delta, sums, rows, columns);
  return delta;
}

typedef struct {
  cleat_tensor *x, *total;
  double factor;
} sum_node;

static void sum_backward(cleat_context *ctx, const void *saved) {
  const sum_node *node = saved;
  const sink dx = gradient_sink(node->x);
  if (!dx.tensor) return;
  launch(ctx, KERNEL("sum", "spread"), over_elements(node->x->count),
         ARGS(tensor_arg(gradient_of(node->total)), SINK_ARGS(dx), float_arg(node->factor), int_arg(node->x->count)));
}

static cleat_tensor *scaled_sum(cleat_tape *tape, cleat_tensor *x, double factor) {
  const sum_node node = {zero_padding(tape, x), tape_tensor(tape, SCALAR_SHAPE), factor};
  sum_into(node.total, node.x, factor);
  return RECORD(tape, sum_backward, node, TENSORS(node.x), TENSORS(node.total));
}

cleat_tensor *cleat_sum(cleat_tape *tape, cleat_tensor *x) {
  return check_operand(tape, "sum", "the input", x, CLEAT_FLOAT32) ? scaled_sum(tape, x, 1) : NULL;
}

cleat_tensor *cleat_mean(cleat_tape *tape, cleat_tensor *x) {
  if (!check_operand(tape, "mean", "the input", x, CLEAT_FLOAT32)) return NULL;
  return scaled_sum(tape, x, 1.0 / max_int(count_filled(x), 1));
}
