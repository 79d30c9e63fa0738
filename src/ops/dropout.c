/* Inverted dropout. */
#include "ops/broadcast.h"

#include <cleat/axes.h>
#include <cleat/ops.h>

typedef struct {
  cleat_tensor *x, *y;
  stream_id stream;
  double rate;
} dropout_node;

static void drop(const dropout_node *node, const cleat_tensor *from, sink to) {
  if (!to.tensor) return;
  launch(from->ctx, KERNEL("dropout", "dropout"), over_elements(from->count),
         ARGS(tensor_arg(from), SINK_ARGS(to), STRUCT_ARG(node->stream), float_arg(node->rate),
              float_arg(1 / (1 - node->rate)), int_arg(from->count)));
}

static void dropout_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const dropout_node *node = saved;
  drop(node, gradient_of(node->y), gradient_sink(node->x));
}

cleat_tensor *cleat_dropout(cleat_tape *tape, cleat_tensor *x, double rate) {
  if (!check_operand(tape, "dropout", "the input", x, CLEAT_FLOAT32)) return NULL;
  if (!(rate >= 0 && rate < 1)) return FAIL_OP(tape, "dropout: rate must be at least 0 and below 1, not %g", rate);
  if (rate == 0 || tape->mode == CLEAT_INFERENCE) return x;
  const dropout_node node = {x, tape_tensor_like(tape, x, x->shape), context_random(tape->ctx, FOR_DROPOUT).id, rate};
  drop(&node, x, overwriting(node.y));
  return RECORD(tape, dropout_backward, node, TENSORS(x), TENSORS(node.y));
}

cleat_tensor *cleat_channel_dropout(cleat_tape *tape, cleat_tensor *x, double rate) {
  if (!check_operand(tape, "dropout", "the input", x, CLEAT_FLOAT32)) return NULL;
  const int rank = x->shape.rank;
  if (rank < 2 || rank > 4)
    return FAIL_OP(tape, "dropout: to drop channels, the input must be features, sequences or images, not %s",
                   SHAPE_TEXT(x->shape));
  if (rank == 2 || rate == 0 || tape->mode == CLEAT_INFERENCE) return cleat_dropout(tape, x, rate);
  cleat_tensor *ones = tape_tensor(tape, SHAPE(x->shape.dims[0], x->shape.dims[rank == 4 ? 1 : 2]));
  tensor_fill(ones, 1);
  cleat_tensor *factors = cleat_dropout(tape, ones, rate);
  return cleat_broadcast_multiply(tape, x, one_a_channel(tape, factors, x));
}
