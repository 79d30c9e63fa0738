/* Users' own ops: launching their kernels on tensors, and recording their backward functions. */
#include "autograd/tape.h"
#include "runtime/user_kernel.h"

#include <string.h>

cleat_arg cleat_input_arg(const cleat_tensor *tensor) { return (cleat_arg){.kind = CLEAT_ARG_INPUT, .tensor = tensor}; }
cleat_arg cleat_output_arg(cleat_tensor *tensor) { return (cleat_arg){.kind = CLEAT_ARG_OUTPUT, .tensor = tensor}; }
cleat_arg cleat_int_arg(int32_t value) { return (cleat_arg){.kind = CLEAT_ARG_INT, .integer = value}; }
cleat_arg cleat_float_arg(float value) { return (cleat_arg){.kind = CLEAT_ARG_FLOAT, .real = value}; }

static argument convert(cleat_arg given) {
  if (given.kind == CLEAT_ARG_OUTPUT) tensor_changed_on_device((cleat_tensor *)given.tensor);
  return given.kind == CLEAT_ARG_INT     ? int_arg(given.integer)
         : given.kind == CLEAT_ARG_FLOAT ? float_arg(given.real)
                                         : tensor_arg(given.tensor);
}

bool cleat_launch(cleat_kernel *kernel, size_t items, size_t group_size, const cleat_arg *args, int count) {
  if (!kernel || !healthy(kernel->ctx)) return false;
  error_state *err = &kernel->ctx->error;
  if (count < 0 || (count > 0 && !args))
    return FAIL(err, "kernel %s: its arguments are missing", kernel->built.id.name);
  argument *arguments = NEW(err, argument, count);
  for (int i = 0; arguments && i < count; i++) {
    if (args[i].tensor && args[i].tensor->ctx != kernel->ctx)
      error_set(err, "kernel %s: argument %d belongs to another context", kernel->built.id.name, i);
    arguments[i] = convert(args[i]);
  }
  const bool launched = !err->failed && user_kernel_launch(kernel, items, group_size, arguments, count);
  free(arguments);
  return launched;
}

cleat_tensor *cleat_result(cleat_tape *tape, int rank, const int *dims) {
  shape s;
  return tape_ready(tape) && make_shape(&tape->ctx->error, rank, dims, &s) ? tape_tensor(tape, s) : NULL;
}

cleat_tensor *cleat_result_like(cleat_tape *tape, const cleat_tensor *x) {
  return check_operand(tape, "cleat_result_like", "x", x, cleat_tensor_type(x)) ? tape_tensor_like(tape, x, x->shape)
                                                                                : NULL;
}

enum { MAX_INPUTS = 16 };

typedef struct {
  cleat_backward_function *backward;
  cleat_tensor *inputs[MAX_INPUTS], *results[MAX_RESULTS];
  max_align_t saved[];
} custom_node;

static void custom_backward(cleat_context *ctx, const void *saved) {
  const custom_node *node = saved;
  const cleat_tensor *result_gradients[MAX_RESULTS];
  cleat_tensor *input_gradients[MAX_INPUTS];
  for (int i = 0; i < MAX_RESULTS; i++) result_gradients[i] = gradient_of(node->results[i]);
  /* Views, since the gradient of a reshaped input has its owner's shape. */
  for (int i = 0; i < MAX_INPUTS; i++)
    input_gradients[i] =
        node->inputs[i] ? tensor_view(gradient_to_add_to(node->inputs[i]), 0, node->inputs[i]->shape) : NULL;
  if (healthy(ctx))
    node->backward(
        &(cleat_backward_args){ctx, node->inputs, node->results, result_gradients, input_gradients, node->saved});
  for (int i = 0; i < MAX_INPUTS; i++) tensor_release(input_gradients[i]);
}

static bool is_fresh_result(const cleat_tape *tape, const cleat_tensor *result) {
  for (int i = tape->tensors.count - 1; i >= 0; i--)
    if (tape->tensors.items[i] == result)
      return result->references == 1 && !result->needs_gradient && !result->gradient_owner &&
             result->type == CLEAT_FLOAT32;
  return false;
}

cleat_tensor *cleat_record(cleat_tape *tape, cleat_backward_function *backward, cleat_tensor *const *inputs,
                           int input_count, cleat_tensor *const *results, int result_count, const void *saved,
                           size_t saved_size) {
  if (!tape_ready(tape)) return NULL;
  if (!backward || !inputs || !results || (saved_size && !saved))
    return FAIL_OP(tape, "cleat_record: an argument is NULL");
  if (input_count < 1 || input_count > MAX_INPUTS || result_count < 1 || result_count > MAX_RESULTS)
    return FAIL_OP(tape, "cleat_record: an op has 1 to %d inputs and 1 to %d results, not %d and %d", MAX_INPUTS,
                   MAX_RESULTS, input_count, result_count);
  for (int i = 0; i < input_count; i++)
    if (inputs[i] && !check_operand(tape, "cleat_record", "an input", inputs[i], inputs[i]->type)) return NULL;
  for (int i = 0; i < result_count; i++)
    if (!is_fresh_result(tape, results[i]))
      return FAIL_OP(tape, "cleat_record: result %d did not come fresh from cleat_result on this tape", i);

  custom_node *node = allocate(&tape->ctx->error, 1, sizeof *node + saved_size);
  if (!node) return NULL;
  node->backward = backward;
  memcpy(node->inputs, inputs, (size_t)input_count * sizeof *inputs);
  memcpy(node->results, results, (size_t)result_count * sizeof *results);
  if (saved_size) memcpy(node->saved, saved, saved_size);
  cleat_tensor *first = tape_record(tape, custom_backward, node, sizeof *node + saved_size,
                                    (tensor_list){inputs, input_count}, (tensor_list){results, result_count});
  free(node);
  return first;
}
