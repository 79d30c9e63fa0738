/* The layers that read several results: add, multiply and concat. */
#include "nn/layer.h"
#include "ops/broadcast.h"

#include <cleat/axes.h>

static cleat_tensor *fail_to_join(cleat_tape *tape, const cleat_tensor *a, const cleat_tensor *b, const char *rule) {
  return FAIL_OP(tape, "the shapes %s and %s do not join: %s", SHAPE_TEXT(without_batch(a->shape)),
                 SHAPE_TEXT(without_batch(b->shape)), rule);
}

typedef cleat_tensor *binary_op(cleat_tape *tape, cleat_tensor *a, cleat_tensor *b);

static cleat_tensor *combine_two(cleat_tape *tape, binary_op *op, cleat_tensor *a, cleat_tensor *b) {
  cleat_tensor *first = one_a_channel(tape, a, b);
  cleat_tensor *second = one_a_channel(tape, b, a);
  if (!first || !second) return NULL;
  shape joined;
  if (first->shape.rank != second->shape.rank || !broadcast_shapes(first->shape, second->shape, &joined))
    return fail_to_join(tape, a, b, "each size must be the same or 1, or one input must be a value for each channel");
  return op(tape, first, second);
}

static cleat_tensor *combine(cleat_tape *tape, binary_op *op, tensor_list inputs) {
  cleat_tensor *y = inputs.items[0];
  for (int i = 1; y && i < inputs.count; i++) y = combine_two(tape, op, y, inputs.items[i]);
  return y;
}

static cleat_tensor *apply_add(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  (void)layer;
  return combine(tape, cleat_broadcast_add, inputs);
}

static cleat_tensor *apply_multiply(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  (void)layer;
  return combine(tape, cleat_broadcast_multiply, inputs);
}

static cleat_tensor *apply_concat(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  (void)layer;
  const cleat_tensor *first = inputs.items[0];
  const bool are_images = first->shape.rank == 4;
  const int axis = are_images ? 1 : first->shape.rank - 1;
  for (int i = 1; i < inputs.count; i++)
    if (!same_shape(with_dim(first->shape, axis, 0), with_dim(inputs.items[i]->shape, axis, 0)))
      return fail_to_join(tape, first, inputs.items[i],
                          are_images ? "only their channels may differ" : "only their last sizes may differ");
  return cleat_concatenate(tape, inputs.items, inputs.count, axis);
}

const layer_type add_layer = {.name = "add", .joins = true, .apply = apply_add};
const layer_type multiply_layer = {.name = "multiply", .joins = true, .apply = apply_multiply};
const layer_type concat_layer = {.name = "concat", .joins = true, .apply = apply_concat};
