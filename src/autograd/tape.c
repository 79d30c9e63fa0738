#include "autograd/tape.h"

#include <string.h>

static void destroy_held(void *tape) { cleat_tape_destroy(tape); }
static void discard_work(void *tape) { cleat_tape_reset(tape); }

cleat_tape *cleat_tape_create(cleat_context *ctx) {
  cleat_tape *tape = healthy(ctx) ? NEW(&ctx->error, cleat_tape, 1) : NULL;
  if (!tape) return NULL;
  tape->ctx = ctx;
  context_own(ctx, &tape->held, tape, destroy_held);
  tape->held.discard_work = discard_work;
  return tape;
}

bool check_not_rewinding(cleat_tape *tape) {
  return !tape->rewinding ||
         FAIL(&tape->ctx->error, "a backward function may not reset, destroy or rewind its own tape");
}

void cleat_tape_destroy(cleat_tape *tape) {
  if (!tape || !check_not_rewinding(tape)) return;
  cleat_tape_reset(tape);
  context_disown(tape->ctx, &tape->held);
  tensor_release(tape->one);
  free(tape->tensors.items);
  free(tape->nodes.items);
  free(tape);
}

void cleat_tape_set_mode(cleat_tape *tape, cleat_mode mode) {
  if (!tape) return;
  if (mode == CLEAT_TRAINING || mode == CLEAT_INFERENCE)
    tape->mode = mode;
  else
    error_set(&tape->ctx->error, "cleat_tape_set_mode: unknown mode %d", mode);
}

void cleat_tape_reset(cleat_tape *tape) {
  if (!tape || !check_not_rewinding(tape)) return;
  while (tape->nodes.count > 0) free(tape->nodes.items[--tape->nodes.count].saved);
  tape_release_from(tape, 0);
}

void tape_release_from(cleat_tape *tape, int count) {
  while (tape->tensors.count > count) tensor_release(tape->tensors.items[--tape->tensors.count]);
}

cleat_tensor *tape_keep(cleat_tape *tape, cleat_tensor *tensor) {
  if (tensor && APPEND(&tape->ctx->error, tape->tensors, tensor)) return tensor;
  tensor_release(tensor);
  return NULL;
}

cleat_tensor *tape_tensor(cleat_tape *tape, shape s) {
  return tape_keep(tape, tensor_new(tape->ctx, CLEAT_FLOAT32, s));
}

cleat_tensor *tape_tensor_like(cleat_tape *tape, const cleat_tensor *like, shape s) {
  cleat_tensor *tensor = tape_tensor(tape, s);
  tensor_set_lengths(tensor, like->lengths, like->length_axis);
  return tensor;
}

cleat_tensor *tape_view(cleat_tape *tape, cleat_tensor *x, shape s) {
  cleat_tensor *view = tape_keep(tape, tensor_view(x, 0, s));
  if (view) view->gradient_owner = tensor_retain(x->gradient_owner ? x->gradient_owner : x);
  return view;
}

bool tape_records(const cleat_tape *tape, tensor_list inputs) {
  for (int i = 0; tape->mode == CLEAT_TRAINING && !tape->rewinding && i < inputs.count; i++)
    if (wants_gradient(inputs.items[i])) return true;
  return false;
}

static bool add_node(cleat_tape *tape, backward_function *backward, const void *saved, size_t saved_size,
                     tensor_list inputs, tensor_list results) {
  error_state *err = &tape->ctx->error;
  tape_node node = {.backward = backward, .saved = allocate(err, 1, saved_size), .recorded_at = tape->ctx->writes};
  if (!node.saved) return false;
  memcpy(node.saved, saved, saved_size);
  for (int i = 0; i < results.count; i++) {
    node.results[i] = results.items[i];
    if (node.results[i]) node.results[i]->needs_gradient = true;
  }
  node.first_input = tape->tensors.count;
  for (int i = 0; i < inputs.count; i++) tape_keep(tape, tensor_retain(inputs.items[i]));
  node.input_count = tape->tensors.count - node.first_input;
  if (APPEND(err, tape->nodes, node)) return true;
  free(node.saved);
  return false;
}

cleat_tensor *tape_record(cleat_tape *tape, backward_function *backward, const void *saved, size_t saved_size,
                          tensor_list inputs, tensor_list results) {
  if (tape_ready(tape) && tape_records(tape, inputs)) add_node(tape, backward, saved, saved_size, inputs, results);
  return tape_ready(tape) ? results.items[0] : NULL;
}

bool tape_may_add_to(const cleat_tape *tape, const cleat_tensor *tensor) {
  for (const tape_node *node = tape->nodes.items; node && node < tape->nodes.items + tape->nodes_left; node++)
    for (int i = 0; i < node->input_count; i++) {
      const cleat_tensor *input = tape->tensors.items[node->first_input + i];
      if (input == tensor || input->gradient_owner == tensor) return true;
    }
  return false;
}

bool check_operand(cleat_tape *tape, const char *op, const char *name, const cleat_tensor *x, cleat_type type) {
  return tape && check_tensor(tape->ctx, op, name, x, type);
}

bool check_shaped(cleat_tape *tape, const char *op, const char *name, const cleat_tensor *x, cleat_type type, shape s) {
  return check_operand(tape, op, name, x, type) && check_shape(op, name, x, s);
}
