/* Self-attention. attention.cl works on transposed copies, whose rows run along time. */
#include "base/numeric.h"
#include "ops/lengths.h"
#include "ops/sequence.h"
#include "ops/transpose.h"

#include <attention.h>
#include <math.h>

static const option attention_options[] = {
    INT_OPTION(cleat_attention_options, heads, 1, AT_LEAST(1)),
    FLAG_OPTION(cleat_attention_options, causal, false),
    REAL_OPTION(cleat_attention_options, dropout, 0, BELOW_ONE),
    FLAG_OPTION(cleat_attention_options, bias, true),
};
const option_table attention_option_table = OPTION_TABLE("attention", cleat_attention_options, attention_options);

void cleat_attention_options_init_sized(cleat_attention_options *options, size_t size) {
  options_init(&attention_option_table, options, size);
}

typedef struct {
  cleat_tensor *x, *y;
  cleat_tensor *x_by_time, *y_by_time, *softmax;
  attention_layout layout;
  stream_id stream;
} attention_node;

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
  const kernel_id id = kernel_variant("attention", name, "-DDROPOUT=%d", s.dropout > 0);
  if (node->x->count == 0 || !check_loop(ctx, name, (int64_t)divide_up(s.frames, FRAMES_A_BLOCK) * s.features)) return;
  const int group = group_size_of(ctx, id);
  const int vectors = round_up(s.frames, FRAME_MULTIPLE) / geometry_for(ctx, FAMILY_ATTENTION)->width;
  if (group > 0) launch(ctx, id, in_groups(divide_up(s.examples * s.heads * vectors, group)), arguments, count);
}

#define ATTENTION_ARGS(node)                                                                                           \
  STRUCT_ARG((node)->layout), tensor_arg((node)->x->lengths), STRUCT_ARG((node)->stream), tensor_arg((node)->x_by_time)

static void attention_backward(cleat_context *ctx, const void *saved) {
  const attention_node *node = saved;
  const attention_layout s = node->layout;
  cleat_tensor *dy = tensor_new(ctx, CLEAT_FLOAT32, by_time(s, 1));
  cleat_tensor *dx = tensor_new(ctx, CLEAT_FLOAT32, by_time(s, ATTENTION_PARTS));
  transpose_each(gradient_of(node->y), overwriting(dy), into_time(s, 1));
  launch_pass(node, "attend_back_to_queries",
              ARGS(ATTENTION_ARGS(node), tensor_arg(node->y_by_time), tensor_arg(dy), tensor_arg(node->softmax),
                   tensor_arg(dx)));
  launch_pass(node, "attend_back_to_keys",
              ARGS(ATTENTION_ARGS(node), tensor_arg(dy), tensor_arg(node->softmax), tensor_arg(dx)));
  transpose_each(dx, gradient_sink(node->x), out_of_time(s, ATTENTION_PARTS));
  tensor_release(dy);
  tensor_release(dx);
}

static attention_layout layout_of(const cleat_tape *tape, shape input, const cleat_attention_options *o) {
  const int features = input.dims[2] / ATTENTION_PARTS / o->heads;
  const int multiples = divide_up(input.dims[1], FRAME_MULTIPLE);
  /* An odd number keeps a head's rows from falling in the same sets of a CPU's cache. */
  const int pitch = (tape->ctx->preset.kind == PRESET_CPU ? multiples | 1 : multiples) * FRAME_MULTIPLE;
  return (attention_layout){.examples = input.dims[0],
                            .heads = o->heads,
                            .features = features,
                            .frames = input.dims[1],
                            .pitch = pitch,
                            .causal = o->causal,
                            .scale = (float)(1 / sqrt(features)),
                            .dropout = tape->mode == CLEAT_TRAINING ? (float)o->dropout : 0};
}

cleat_tensor *cleat_attention(cleat_tape *tape, cleat_tensor *projections, const cleat_attention_options *options) {
  cleat_attention_options o;
  if (!check_sequences(tape, "attention", projections) ||
      !options_adopt(&tape->ctx->error, &attention_option_table, &o, options))
    return NULL;
  const shape input = projections->shape;
  const int channels = input.dims[2] / ATTENTION_PARTS;
  if (channels == 0 || input.dims[2] % ATTENTION_PARTS != 0)
    return FAIL_OP(tape, "attention: the input must be queries, keys and values [B, T, 3C], not %s", SHAPE_TEXT(input));
  if (channels % o.heads != 0)
    return FAIL_OP(tape, "attention: %d channels do not divide among %d heads", channels, o.heads);

  const attention_layout s = layout_of(tape, input, &o);
  attention_node node = {.x = projections,
                         .y = tape_tensor_like(tape, projections, with_dim(input, 2, channels)),
                         .x_by_time = tape_tensor(tape, by_time(s, ATTENTION_PARTS)),
                         .y_by_time = tape_tensor(tape, by_time(s, 1)),
                         .softmax = tape_tensor(tape, SHAPE(s.examples, s.heads, SOFTMAX_ROWS, s.pitch)),
                         .layout = s};
  if (!tape_ready(tape)) return NULL;
  if (s.dropout > 0) node.stream = context_random(tape->ctx, FOR_DROPOUT).id;
  transpose_each(projections, overwriting(node.x_by_time), into_time(s, ATTENTION_PARTS));
  launch_pass(&node, "attend", ARGS(ATTENTION_ARGS(&node), tensor_arg(node.y_by_time), tensor_arg(node.softmax)));
  transpose_each(node.y_by_time, overwriting(node.y), out_of_time(s, 1));
  return RECORD(tape, attention_backward, node, TENSORS(projections), TENSORS(node.y));
}
