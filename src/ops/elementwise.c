#include "ops/elementwise.h"

#include "ops/layout.h"
#include "ops/lengths.h"

const char *const activation_names[] = {"identity", "relu", "sigmoid", "tanh", NULL};

bool check_activation(cleat_tape *tape, const char *op, cleat_activation activation) {
  return (unsigned)activation <= CLEAT_TANH || FAIL(&tape->ctx->error, "%s: unknown activation %d", op, activation);
}

typedef struct {
  cleat_tensor *x, *y;
  cleat_activation activation;
} activation_node;

static void activation_backward(cleat_context *ctx, const void *saved) {
  const activation_node *node = saved;
  const sink dx = gradient_sink(node->x);
  if (!dx.tensor) return;
  launch(ctx, KERNEL("elementwise", "activate_backward"), over_elements(node->y->count),
         ARGS(tensor_arg(node->y), tensor_arg(gradient_of(node->y)), SINK_ARGS(dx), int_arg((int)node->activation),
              int_arg(node->y->count)));
}

cleat_tensor *activate(cleat_tape *tape, cleat_tensor *x, cleat_activation activation) {
  if (!check_operand(tape, activation_names[activation], "the input", x, CLEAT_FLOAT32)) return NULL;
  if (activation == CLEAT_IDENTITY) return x;
  const activation_node node = {x, tape_tensor_like(tape, x, x->shape), activation};
  launch(tape->ctx, KERNEL("elementwise", "activate"), over_elements(x->count),
         ARGS(tensor_arg(x), tensor_arg(node.y), int_arg((int)activation), int_arg(x->count)));
  return RECORD(tape, activation_backward, node, TENSORS(x), TENSORS(node.y));
}

cleat_tensor *cleat_relu(cleat_tape *tape, cleat_tensor *x) { return activate(tape, x, CLEAT_RELU); }
cleat_tensor *cleat_sigmoid(cleat_tape *tape, cleat_tensor *x) { return activate(tape, x, CLEAT_SIGMOID); }
cleat_tensor *cleat_tanh(cleat_tape *tape, cleat_tensor *x) { return activate(tape, x, CLEAT_TANH); }

typedef struct {
  cleat_tensor *x, *y;
  double factor;
} scale_node;

static void scale_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const scale_node *node = saved;
  write_scaled(gradient_sink(node->x), gradient_of(node->y), node->factor);
}

cleat_tensor *cleat_scale(cleat_tape *tape, cleat_tensor *x, double factor) {
  if (!check_operand(tape, "scale", "the input", x, CLEAT_FLOAT32)) return NULL;
  const scale_node node = {x, tape_tensor_like(tape, x, x->shape), factor};
  write_scaled(overwriting(node.y), x, factor);
  return RECORD(tape, scale_backward, node, TENSORS(x), TENSORS(node.y));
}

typedef struct {
  cleat_tensor *a, *b, *y;
} binary_node;

static void combine(const char *op, const cleat_tensor *a, const cleat_tensor *b, sink y) {
  if (!y.tensor) return;
  launch(a->ctx, KERNEL("elementwise", op), over_elements(a->count),
         ARGS(tensor_arg(a), tensor_arg(b), SINK_ARGS(y), int_arg(a->count)));
}

static void add_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const binary_node *node = saved;
  pass_gradient(node->a, gradient_of(node->y));
  pass_gradient(node->b, gradient_of(node->y));
}

static void multiply_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const binary_node *node = saved;
  combine("multiply", node->b, gradient_of(node->y), gradient_sink(node->a));
  combine("multiply", node->a, gradient_of(node->y), gradient_sink(node->b));
}

/* Whether `part`, without any leading axes of size 1, is the trailing axes of `whole`. */
static bool repeats_into(const cleat_tensor *part, shape whole) {
  const shape s = part->shape;
  int first = 0;
  while (first < s.rank && s.dims[first] == 1) first++;
  for (int axis = first; axis < s.rank && s.rank <= whole.rank; axis++)
    if (s.dims[axis] != whole.dims[whole.rank - s.rank + axis]) return false;
  return s.rank <= whole.rank && !part->lengths;
}

bool match_operands(cleat_tape *tape, const char *op, cleat_tensor **a, cleat_tensor **b) {
  if (!check_operand(tape, op, "a", *a, CLEAT_FLOAT32) || !check_operand(tape, op, "b", *b, CLEAT_FLOAT32))
    return false;
  const shape a_shape = (*a)->shape;
  const shape b_shape = (*b)->shape;
  if (same_shape(a_shape, b_shape)) return unify_lengths(tape, op, a, b);
  if (repeats_into(*b, a_shape))
    *b = repeat(tape, *b, a_shape);
  else if (repeats_into(*a, b_shape))
    *a = repeat(tape, *a, b_shape);
  else
    error_set(&tape->ctx->error, "%s: the shapes %s and %s do not match", op, SHAPE_TEXT(a_shape), SHAPE_TEXT(b_shape));
  return *a && *b && unify_lengths(tape, op, a, b);
}

static cleat_tensor *binary_op(cleat_tape *tape, const char *op, cleat_tensor *a, cleat_tensor *b,
                               backward_function *backward) {
  if (!match_operands(tape, op, &a, &b)) return NULL;
  const binary_node node = {a, b, tape_tensor_like(tape, a, a->shape)};
  combine(op, a, b, overwriting(node.y));
  return RECORD(tape, backward, node, TENSORS(a, b), TENSORS(node.y));
}

cleat_tensor *cleat_add(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b) {
  return binary_op(tape, "add", a, b, add_backward);
}

cleat_tensor *cleat_multiply(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b) {
  return binary_op(tape, "multiply", a, b, multiply_backward);
}

cleat_tensor *cleat_subtract(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b) {
  return match_operands(tape, "subtract", &a, &b) ? cleat_add(tape, a, cleat_scale(tape, b, -1)) : NULL;
}
