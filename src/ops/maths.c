/* Functions of one element, and division. Any of them can be infinite in padding, so each zeroes it afterwards. */
#include "ops/elementwise.h"
#include "ops/lengths.h"

#include <maths_functions.h>

typedef struct {
  cleat_tensor *x, *y;
  maths_function which;
} function_node;

static void function_backward(cleat_context *ctx, const void *saved) {
  const function_node *node = saved;
  const sink dx = gradient_sink(node->x);
  if (!dx.tensor) return;
  launch(ctx, KERNEL("maths", "apply_function_backward"), over_elements(node->x->count),
         ARGS(tensor_arg(node->x), tensor_arg(node->y), tensor_arg(gradient_of(node->y)), SINK_ARGS(dx),
              int_arg((int)node->which), int_arg(node->x->count)));
}

static cleat_tensor *apply_function(cleat_tape *tape, const char *op, maths_function which, cleat_tensor *x) {
  if (!check_operand(tape, op, "the input", x, CLEAT_FLOAT32)) return NULL;
  const function_node node = {x, tape_tensor_like(tape, x, x->shape), which};
  launch(tape->ctx, KERNEL("maths", "apply_function"), over_elements(x->count),
         ARGS(tensor_arg(x), tensor_arg(node.y), int_arg((int)which), int_arg(x->count)));
  return zero_padding(tape, RECORD(tape, function_backward, node, TENSORS(x), TENSORS(node.y)));
}

cleat_tensor *cleat_exp(cleat_tape *tape, cleat_tensor *x) { return apply_function(tape, "exp", EXP, x); }
cleat_tensor *cleat_log(cleat_tape *tape, cleat_tensor *x) { return apply_function(tape, "log", LOG, x); }
cleat_tensor *cleat_sqrt(cleat_tape *tape, cleat_tensor *x) { return apply_function(tape, "sqrt", SQRT, x); }
cleat_tensor *cleat_softplus(cleat_tape *tape, cleat_tensor *x) {
  return apply_function(tape, "softplus", SOFTPLUS, x);
}

typedef struct {
  cleat_tensor *a, *b, *y;
} quotient_node;

static void divide_backward(cleat_context *ctx, const void *saved) {
  const quotient_node *node = saved;
  const sink da = gradient_sink(node->a);
  const sink db = gradient_sink(node->b);
  launch(ctx, KERNEL("maths", "divide_backward"), over_elements(node->y->count),
         ARGS(tensor_arg(node->b), tensor_arg(node->y), tensor_arg(gradient_of(node->y)), SINK_ARGS(da), SINK_ARGS(db),
              int_arg(node->y->count)));
}

cleat_tensor *cleat_divide(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b) {
  if (!match_operands(tape, "divide", &a, &b)) return NULL;
  const quotient_node node = {a, b, tape_tensor_like(tape, a, a->shape)};
  launch(tape->ctx, KERNEL("maths", "divide"), over_elements(a->count),
         ARGS(tensor_arg(a), tensor_arg(b), tensor_arg(node.y), int_arg(a->count)));
  return zero_padding(tape, RECORD(tape, divide_backward, node, TENSORS(a, b), TENSORS(node.y)));
}
