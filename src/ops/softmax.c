/* Softmax over the last axis. */
#include "ops/lengths.h"

#include <cleat/ops.h>

typedef struct {
  cleat_tensor *x, *y;
} softmax_node;

static void softmax_backward(cleat_context *ctx, const void *saved) {
  const softmax_node *node = saved;
  const int rows = count_rows(node->y);
  const int length = last_dim(node->y->shape);
  const sink dx = gradient_sink(node->x);
  if (!dx.tensor) return;
  launch_on_rows(
      ctx, KERNEL("softmax", "softmax_backward"), rows, length,
      ARGS(tensor_arg(node->y), tensor_arg(gradient_of(node->y)), SINK_ARGS(dx), int_arg(rows), int_arg(length)));
}

cleat_tensor *cleat_softmax(cleat_tape *tape, cleat_tensor *x) {
  if (!check_operand(tape, "softmax", "the input", x, CLEAT_FLOAT32) || !check_whole_rows(tape, "softmax", x))
    return NULL;
  const softmax_node node = {x, tape_tensor_like(tape, x, x->shape)};
  const int rows = count_rows(x);
  const int length = last_dim(x->shape);
  launch_on_rows(tape->ctx, KERNEL("softmax", "softmax"), rows, length,
                 ARGS(tensor_arg(x), tensor_arg(node.y), int_arg(rows), int_arg(length)));
  return RECORD(tape, softmax_backward, node, TENSORS(x), TENSORS(node.y));
}
