/* The activations that no other op takes in, since their gradient needs their input. */
#include "autograd/tape.h"

#include <activations.h>
#include <cleat/ops.h>
#include <float.h>
#include <math.h>

typedef struct {
  cleat_tensor *x, *y;
  activation_function function;
} activation_node;

static void activation_backward(cleat_context *ctx, const void *saved) {
  const activation_node *node = saved;
  const sink dx = gradient_sink(node->x);
  launch(ctx, KERNEL("activations", "apply_activation_backward"), over_elements(node->x->count),
         ARGS(tensor_arg(node->x), tensor_arg(gradient_of(node->y)), SINK_ARGS(dx), STRUCT_ARG(node->function),
              int_arg(node->x->count)));
}

static cleat_tensor *apply_activation(cleat_tape *tape, const char *op, activation_function function, cleat_tensor *x) {
  if (!check_operand(tape, op, "the input", x, CLEAT_FLOAT32)) return NULL;
  const activation_node node = {x, tape_tensor_like(tape, x, x->shape), function};
  launch(tape->ctx, KERNEL("activations", "apply_activation"), over_elements(x->count),
         ARGS(tensor_arg(x), tensor_arg(node.y), STRUCT_ARG(function), int_arg(x->count)));
  return RECORD(tape, activation_backward, node, TENSORS(x), TENSORS(node.y));
}

cleat_tensor *cleat_gelu(cleat_tape *tape, cleat_tensor *x) {
  return apply_activation(tape, "gelu", (activation_function){.kind = GELU}, x);
}

cleat_tensor *cleat_silu(cleat_tape *tape, cleat_tensor *x) {
  return apply_activation(tape, "silu", (activation_function){.kind = SILU}, x);
}

cleat_tensor *cleat_relu6(cleat_tape *tape, cleat_tensor *x) {
  return apply_activation(tape, "relu6", (activation_function){.kind = RELU6}, x);
}

cleat_tensor *cleat_hardswish(cleat_tape *tape, cleat_tensor *x) {
  return apply_activation(tape, "hardswish", (activation_function){.kind = HARDSWISH}, x);
}

cleat_tensor *cleat_hardsigmoid(cleat_tape *tape, cleat_tensor *x) {
  return apply_activation(tape, "hardsigmoid", (activation_function){.kind = HARDSIGMOID}, x);
}

cleat_tensor *cleat_leaky_relu(cleat_tape *tape, cleat_tensor *x, double slope) {
  if (!tape_ready(tape)) return NULL;
  if (!(fabs(slope) <= FLT_MAX)) return FAIL_OP(tape, "leaky_relu: slope must be finite in float32, not %g", slope);
  return apply_activation(tape, "leaky_relu", (activation_function){LEAKY_RELU, (float)slope}, x);
}
