#include "ops/window.h"

#include "ops/lengths.h"

int windows_within(window_axis axis, int length) {
  const int64_t room = (int64_t)length + 2 * axis.padding - (int64_t)axis.dilation * (axis.taps - 1) - 1;
  return length == 0 || room < 0 ? 0 : (int)(room / axis.stride + 1);
}

int64_t covered_by(window_axis axis, int windows) {
  const int64_t covered = (int64_t)(windows - 1) * axis.stride + reach_of(axis) + 1 - 2 * axis.padding;
  return windows == 0 || covered < 0 ? 0 : covered;
}

bool check_images(cleat_tape *tape, const char *op, const cleat_tensor *x) {
  return check_operand(tape, op, "the input", x, CLEAT_FLOAT32) &&
         (x->shape.rank == 4 ||
          FAIL(&tape->ctx->error, "%s: the input must be images [B, C, H, W], not %s", op, SHAPE_TEXT(x->shape))) &&
         check_length_axis(tape, op, x, WIDTH_AXIS);
}

/* Host and device each work out their own copy, which saves an upload in the middle of a step. */
static cleat_tensor *map_lengths(cleat_tape *tape, cleat_tensor *lengths, window_axis axis, bool spreads) {
  const int reach = reach_of(axis);
  if (axis.stride == 1 && 2 * axis.padding == reach) return lengths;
  const int32_t *before = tensor_integers(lengths);
  cleat_tensor *mapped = tape_keep(tape, tensor_new(tape->ctx, CLEAT_INT32, lengths->shape));
  int32_t *after = mapped ? tensor_mirror(mapped) : NULL;
  if (!after) return NULL;
  for (int b = 0; b < lengths->count; b++)
    after[b] = spreads ? (int)covered_by(axis, before[b]) : windows_within(axis, before[b]);
  launch(tape->ctx, KERNEL("layout", spreads ? "count_covered" : "count_windows"), in_groups(lengths->count > 0),
         ARGS(tensor_arg(lengths), tensor_arg(mapped), int_arg(lengths->count), int_arg(axis.padding), int_arg(reach),
              int_arg(axis.stride)));
  return mapped;
}

cleat_tensor *slide_window(cleat_tape *tape, const char *op, const cleat_tensor *x, window *w, int channels) {
  w->down.input = x->shape.dims[2];
  w->across.input = x->shape.dims[WIDTH_AXIS];
  w->down.output = windows_within(w->down, w->down.input);
  w->across.output = windows_within(w->across, w->across.input);
  /* A line too narrow for any window has no frames, whether it is alone or beside wider ones. */
  if (w->down.output == 0 || (w->across.output == 0 && !x->lengths))
    return FAIL_OP(tape, "%s: the %d by %d window does not fit in images of %d by %d", op, w->down.taps, w->across.taps,
                   w->down.input, w->across.input);
  cleat_tensor *y = tape_tensor(tape, SHAPE(x->shape.dims[0], channels, w->down.output, w->across.output));
  if (x->lengths) tensor_set_lengths(y, map_lengths(tape, x->lengths, w->across, false), WIDTH_AXIS);
  return tape_ready(tape) ? y : NULL;
}

cleat_tensor *spread_window(cleat_tape *tape, const char *op, const cleat_tensor *x, window *w, int channels) {
  w->down.output = x->shape.dims[2];
  w->across.output = x->shape.dims[WIDTH_AXIS];
  const int64_t height = covered_by(w->down, w->down.output);
  const int64_t width = covered_by(w->across, w->across.output);
  if (height == 0 || (width == 0 && !x->lengths))
    return FAIL_OP(tape, "%s: the padding leaves nothing of images of %d by %d", op, w->down.output, w->across.output);
  if (height > MAX_ELEMENTS || width > MAX_ELEMENTS) return FAIL_OP(tape, "%s: the result is too large", op);
  w->down.input = (int)height;
  w->across.input = (int)width;
  cleat_tensor *y = tape_tensor(tape, SHAPE(x->shape.dims[0], channels, w->down.input, w->across.input));
  if (y && x->lengths) tensor_set_lengths(y, map_lengths(tape, x->lengths, w->across, true), WIDTH_AXIS);
  return tape_ready(tape) ? y : NULL;
}
