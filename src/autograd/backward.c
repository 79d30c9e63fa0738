/* The backward pass: seeding gradients, and running the tape's nodes in reverse. */
#include "autograd/tape.h"

static bool check_unchanged(const cleat_tensor *x, const tape_node *node, const char *use) {
  return !x || !tensor_written_after(x, node->recorded_at) ||
         FAIL(&x->ctx->error,
              "backward: the %s %s was overwritten after an op %s it, so the gradient would be wrong; write or step "
              "after the backward pass, or give the op a copy from cleat_detach",
              x->micro_batches ? "parameter" : "tensor", SHAPE_TEXT(x->shape), use);
}

static bool check_operands_unchanged(const cleat_tape *tape, const tape_node *node) {
  for (int i = 0; i < node->input_count; i++) check_unchanged(tape->tensors.items[node->first_input + i], node, "read");
  for (int i = 0; i < MAX_RESULTS && !node->is_users; i++) check_unchanged(node->results[i], node, "made");
  return tape_ready(tape);
}

static void run_node(const cleat_tape *tape, const tape_node *node) {
  bool reached = false;
  for (int i = 0; i < MAX_RESULTS; i++) reached |= gradient_of(node->results[i]) != NULL;
  if (reached && check_operands_unchanged(tape, node)) node->backward(tape->ctx, node->saved);
  /* Giving the buffers back at once lets the next node reuse them while they are in cache. */
  for (int i = 0; i < MAX_RESULTS; i++)
    if (node->results[i] && !node->results[i]->keeps_gradient) forget_gradient(node->results[i]);
}

/* A gradient that is still pending belongs to another tape's result, whose own inputs were not reached. */
static bool check_nothing_pending(cleat_tape *tape) {
  for (int i = 0; i < tape->tensors.count; i++) {
    const cleat_tensor *tensor = tape->tensors.items[i];
    if (tensor->gradient_owner) tensor = tensor->gradient_owner;
    if (tensor->has_gradient && !tensor->keeps_gradient && !tensor->micro_batches)
      return FAIL(&tape->ctx->error, "backward: the tensor %s was computed on another tape", SHAPE_TEXT(tensor->shape));
  }
  return true;
}

static bool check_result(cleat_tape *tape, const cleat_tensor *result) {
  if (!check_operand(tape, "backward", "the result", result, CLEAT_FLOAT32)) return false;
  return wants_gradient(result) ||
         FAIL(&tape->ctx->error, "backward: the result depends on nothing that is trained or watched, or was computed "
                                 "in inference mode");
}

bool cleat_backward_from(cleat_tape *tape, cleat_tensor *const *results, cleat_tensor *const *gradients, int count) {
  if (!tape_ready(tape) || !check_not_rewinding(tape)) return false;
  if (count < 1 || !results || !gradients) return FAIL(&tape->ctx->error, "backward: no results were given");
  for (int i = 0; i < count; i++)
    if (!check_result(tape, results[i]) ||
        !check_shaped(tape, "backward", "the gradient", gradients[i], CLEAT_FLOAT32, results[i]->shape))
      return false;

  /* One of them may be a watched result's gradient, which is about to be forgotten. */
  for (int i = 0; i < count; i++) tape_keep(tape, tensor_retain(gradients[i]));
  for (int i = 0; i < tape->nodes.count; i++)
    if (tape->nodes.items[i].results[0]->keeps_gradient) forget_gradient(tape->nodes.items[i].results[0]);
  tape->ctx->backward_passes++;
  for (int i = 0; i < count; i++) pass_gradient(tape_keep(tape, tensor_retain(results[i])), gradients[i]);
  tape->rewinding = true;
  for (int i = tape->nodes.count - 1; i >= 0 && tape_ready(tape); i--) {
    run_node(tape, &tape->nodes.items[i]);
    tape->nodes_left = i;
    if (tape->after_node) tape->after_node(tape->watcher);
  }
  tape->nodes_left = 0;
  tape->rewinding = false;
  return tape_ready(tape) && check_nothing_pending(tape);
}

bool cleat_backward(cleat_tape *tape, cleat_tensor *loss) {
  if (!check_result(tape, loss)) return false;
  if (loss->count != 1)
    return FAIL(&tape->ctx->error, "backward: the loss must be a scalar, not %s; take its mean or sum",
                SHAPE_TEXT(loss->shape));
  if (!tape->one) tape->one = tensor_from_host(tape->ctx, CLEAT_FLOAT32, SCALAR_SHAPE, &(float){1});
  cleat_tensor *seed = tape_keep(tape, tensor_view(tape->one, 0, loss->shape));
  return cleat_backward_from(tape, &loss, &seed, 1);
}

typedef struct {
  cleat_tensor *x, *watched;
} watch_node;

static void watch_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const watch_node *node = saved;
  pass_gradient(node->x, gradient_of(node->watched));
}

cleat_tensor *cleat_watch(cleat_tape *tape, cleat_tensor *x) {
  if (!check_operand(tape, "watch", "the input", x, CLEAT_FLOAT32)) return NULL;
  const watch_node node = {x, tape_keep(tape, tensor_view(x, 0, x->shape))};
  if (!node.watched) return NULL;
  tensor_set_lengths(node.watched, x->lengths, x->length_axis);
  node.watched->needs_gradient = node.watched->keeps_gradient = tape->mode == CLEAT_TRAINING;
  return RECORD(tape, watch_backward, node, TENSORS(x, node.watched), TENSORS(node.watched));
}
