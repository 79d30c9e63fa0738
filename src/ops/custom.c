/* Users' own ops: launching their kernels on tensors, and recording their backward functions. */
#include "autograd/tape.h"
#include "runtime/user_kernel.h"

#include <string.h>

cleat_arg cleat_input_arg(const cleat_tensor *tensor) { return (cleat_arg){.kind = CLEAT_ARG_INPUT, .tensor = tensor}; }
cleat_arg cleat_output_arg(cleat_tensor *tensor) { return (cleat_arg){.kind = CLEAT_ARG_OUTPUT, .tensor = tensor}; }
cleat_arg cleat_int_arg(int32_t value) { return (cleat_arg){.kind = CLEAT_ARG_INT, .integer = value}; }
cleat_arg cleat_float_arg(float value) { return (cleat_arg){.kind = CLEAT_ARG_FLOAT, .real = value}; }

static bool is_tensor(cleat_arg given) { return given.kind == CLEAT_ARG_INPUT || given.kind == CLEAT_ARG_OUTPUT; }

static bool check_count(const cleat_kernel *kernel, const cleat_arg *args, int count) {
  cl_uint given = 0;
  for (int i = 0; args && i < count; i++) given += is_tensor(args[i]) ? 2 : 1;
  return (given == kernel->built.argument_count && (args || count == 0) && count >= 0) ||
         FAIL(&kernel->ctx->error,
              "kernel %s has %u parameters, and the arguments make %u; each tensor is a pointer and an int offset",
              kernel->name, kernel->built.argument_count, given);
}

/* Why an argument does not fit the parameters from `wanted` on, or NULL. */
static const char *misfit(const cleat_kernel *kernel, cleat_arg given, const parameter_kind *wanted) {
  if (given.tensor && given.tensor->ctx != kernel->ctx) return "belongs to another context";
  if (given.kind == CLEAT_ARG_OUTPUT && !given.tensor) return "is an output, and NULL";
  if (*wanted == PARAMETER_UNKNOWN) return NULL;
  if (*wanted == PARAMETER_INT) return given.kind == CLEAT_ARG_INT ? NULL : "must be an int";
  if (*wanted == PARAMETER_FLOAT) return given.kind == CLEAT_ARG_FLOAT ? NULL : "must be a float";
  if (!is_tensor(given)) return "must be a tensor";
  return wanted[1] == PARAMETER_INT || wanted[1] == PARAMETER_UNKNOWN
             ? NULL
             : "is a tensor, so an int offset must follow its pointer";
}

bool cleat_launch(cleat_kernel *kernel, size_t items, size_t group_size, const cleat_arg *args, int count) {
  if (!kernel || !healthy(kernel->ctx) || !check_count(kernel, args, count)) return false;
  error_state *err = &kernel->ctx->error;
  argument *arguments = NEW(err, argument, count);
  const parameter_kind *wanted = kernel->parameters;
  for (int i = 0; arguments && i < count; wanted += is_tensor(args[i++]) ? 2 : 1) {
    const cleat_arg given = args[i];
    const char *problem = misfit(kernel, given, wanted);
    if (problem) error_set(err, "kernel %s: argument %d %s", kernel->name, i, problem);
    if (given.kind == CLEAT_ARG_OUTPUT || *wanted == PARAMETER_WRITTEN)
      tensor_changed_on_device((cleat_tensor *)given.tensor);
    if (given.kind == CLEAT_ARG_OUTPUT) tensor_mark_written((cleat_tensor *)given.tensor);
    arguments[i] = is_tensor(given)              ? tensor_arg(given.tensor)
                   : given.kind == CLEAT_ARG_INT ? int_arg(given.integer)
                                                 : float_arg(given.real);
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
  if (first && wants_gradient(first)) tape->nodes.items[tape->nodes.count - 1].is_users = true;
  return first;
}
