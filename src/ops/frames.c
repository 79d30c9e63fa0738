/* Places in a sequence: picking one frame, and the vectors that tell frames apart. */
#include "ops/lengths.h"
#include "ops/sequence.h"

#include <cleat/sequence.h>
#include <math.h>

typedef struct {
  cleat_tensor *x, *y;
  int index;
} frame_node;

#define FRAME_ARGS(node)                                                                                               \
  tensor_arg((node)->x->lengths), int_arg((node)->index), int_arg((node)->x->shape.dims[0]),                           \
      int_arg((node)->x->shape.dims[1]), int_arg((node)->x->shape.dims[2])

static void frame_backward(cleat_context *ctx, const void *saved) {
  const frame_node *node = saved;
  const sink dx = gradient_sink(node->x);
  launch(ctx, KERNEL("frames", "pick_frame_backward"), over_split_rows(count_rows(node->x), last_dim(node->x->shape)),
         ARGS(tensor_arg(gradient_of(node->y)), FRAME_ARGS(node), SINK_ARGS(dx)));
}

static bool check_long_enough(error_state *err, int length, int index) {
  return length == 0 || (index >= -length && index < length) ||
         FAIL(err, "frame: a sequence of %d frames has no frame %d", length, index);
}

cleat_tensor *cleat_frame(cleat_tape *tape, cleat_tensor *x, int index) {
  if (!check_sequences(tape, "frame", x) || !check_long_enough(&tape->ctx->error, x->shape.dims[1], index)) return NULL;
  const int examples = x->shape.dims[0];
  const int channels = x->shape.dims[2];
  const int32_t *lengths = x->lengths ? tensor_integers(x->lengths) : NULL;
  for (int example = 0; lengths && example < examples; example++)
    if (!check_long_enough(&tape->ctx->error, lengths[example], index)) return NULL;
  const frame_node node = {x, tape_tensor(tape, SHAPE(examples, channels)), index};
  launch(tape->ctx, KERNEL("frames", "pick_frame"), over_split_rows(examples, channels),
         ARGS(tensor_arg(x), FRAME_ARGS(&node), tensor_arg(node.y)));
  return RECORD(tape, frame_backward, node, TENSORS(x), TENSORS(node.y));
}

cleat_tensor *cleat_sinusoids(cleat_tape *tape, int frames, int channels) {
  if (!tape_ready(tape)) return NULL;
  if (frames < 0 || channels < 1) return FAIL_OP(tape, "sinusoids: there cannot be %d frames of %d", frames, channels);
  cleat_tensor *y = tape_tensor(tape, SHAPE(frames, channels));
  launch(tape->ctx, KERNEL("frames", "make_sinusoids"), over_split_rows(frames, channels),
         ARGS(int_arg(frames), int_arg(channels), float_arg(-2 * log(SINUSOID_RANGE) / channels), tensor_arg(y)));
  return tape_ready(tape) ? y : NULL;
}
