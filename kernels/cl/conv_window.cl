/* Which element of an image a convolution's window reads, with no unfolded copy. The host defines TAPS_, STRIDE_ and
 * DILATION_ for DOWN and ACROSS. Offsets are unsigned, since those in the padding may wrap round unread. */
#include "conv_layout.h"

#define TAPS (TAPS_DOWN * TAPS_ACROSS)

typedef struct {
  int example, row, column;
  int within_plane;
} position;

/* Positions are counted through the whole batch. */
INLINE position position_in(image_layout image, uint index) {
  const int example = quotient(index, image.area);
  const int within_plane = index - example * image.area.value;
  const int row = quotient(within_plane, image.width);
  const position found = {example, row, within_plane - row * image.width.value, within_plane};
  return found;
}

/* A window's first tap, or the step from there to another. The two add up to an element. */
typedef struct {
  uint offset;
  int row, column;
  int filled; /* of a first tap: the example's columns that are not padding */
} window_point;

INLINE int filled_columns(conv_layout layout, global const int *lengths, bool ragged, int example) {
  return ragged ? lengths[min(example, layout.examples - 1)] : layout.input.width.value;
}

INLINE window_point window_of(conv_layout layout, position output, int filled) {
  const int row = output.row * STRIDE_DOWN - layout.top_padding;
  const int column = output.column * STRIDE_ACROSS - layout.left_padding;
  const uint start = (uint)output.example * layout.input.example_stride;
  const window_point first = {start + (uint)row * layout.input.width.value + column, row, column, filled};
  return first;
}

/* Terms count the taps of one plane, then those of the next. */
INLINE window_point tap_of(image_layout image, uint term) {
  const uint plane = term / TAPS;
  const uint tap = term % TAPS;
  const int row = tap / TAPS_ACROSS * DILATION_DOWN;
  const int column = tap % TAPS_ACROSS * DILATION_ACROSS;
  const window_point step = {plane * image.area.value + (uint)row * image.width.value + column, row, column, 0};
  return step;
}

INLINE float read_input(global const float *x, conv_layout layout, window_point first, window_point step, bool wanted) {
  const uint row = first.row + step.row;
  const uint column = first.column + step.column;
  const bool is_read = wanted & (row < layout.input.height) & (column < first.filled);
  return is_read ? x[first.offset + step.offset] : 0.0f;
}
