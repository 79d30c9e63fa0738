/* Self-attention under the gpu preset. attention.cl works on transposed copies, whose rows run along time. */
#include "base/numeric.h"
#include "ops/attention.h"
#include "ops/sequence.h"
#include "ops/transpose.h"

static shape by_time(attention_layout s, int parts) { return SHAPE(s.examples, parts * s.heads * s.features, s.pitch); }

static transposition into_time(attention_layout s, int parts) {
  transposition sizes = transposition_of(s.examples, s.frames, parts * s.heads * s.features);
  sizes.to_pitch = s.pitch;
  return sizes;
}

static transposition out_of_time(attention_layout s, int parts) {
  transposition sizes = transposition_of(s.examples, parts * s.heads * s.features, s.frames);
  sizes.from_pitch = s.pitch;
  return sizes;
}

static void launch_pass(const attention_node *node, const char *name, const argument *arguments, int count) {
  enum { FRAMES_A_BLOCK = 8 };
  cleat_context *ctx = node->x->ctx;
  const attention_layout s = node->layout;
  const kernel_id id = ATTENTION_KERNEL(node, "attention", name);
  if (node->x->count == 0 || !check_loop(ctx, name, (int64_t)divide_up(s.frames, FRAMES_A_BLOCK) * s.features)) return;
  const int group = group_size_of(ctx, id);
  if (group > 0) launch(ctx, id, in_groups(divide_up(s.examples * s.heads * s.pitch, group)), arguments, count);
}

#define TRANSPOSED_ARGS(node) ATTENTION_ARGS(node), tensor_arg((node)->x_by_time)

static void transposed_backward(cleat_context *ctx, const void *saved) {
  const attention_node *node = saved;
  const attention_layout s = node->layout;
  cleat_tensor *dy = tensor_new(ctx, CLEAT_FLOAT32, by_time(s, 1));
  cleat_tensor *dx = tensor_new(ctx, CLEAT_FLOAT32, by_time(s, ATTENTION_PARTS));
  transpose_each(gradient_of(node->y), overwriting(dy), into_time(s, 1));
  launch_pass(node, "attend_back_to_queries",
              ARGS(TRANSPOSED_ARGS(node), tensor_arg(node->y_by_time), tensor_arg(dy), tensor_arg(node->softmax),
                   tensor_arg(dx)));
  launch_pass(node, "attend_back_to_keys",
              ARGS(TRANSPOSED_ARGS(node), tensor_arg(dy), tensor_arg(node->softmax), tensor_arg(dx)));
  transpose_each(dx, gradient_sink(node->x), out_of_time(s, ATTENTION_PARTS));
  tensor_release(dy);
  tensor_release(dx);
}

cleat_tensor *attend_transposed(cleat_tape *tape, attention_node node) {
  const attention_layout s = node.layout;
  node.x_by_time = tape_tensor(tape, by_time(s, ATTENTION_PARTS));
  node.y_by_time = tape_tensor(tape, by_time(s, 1));
  transpose_each(node.x, overwriting(node.x_by_time), into_time(s, ATTENTION_PARTS));
  launch_pass(&node, "attend", ARGS(TRANSPOSED_ARGS(&node), tensor_arg(node.y_by_time), tensor_arg(node.softmax)));
  transpose_each(node.y_by_time, overwriting(node.y), out_of_time(s, 1));
  return RECORD(tape, transposed_backward, node, TENSORS(node.x), TENSORS(node.y));
}
