/* Convolution as a tiled product that reads images in place. The host defines the tile, the window and PASS:
 *
 *   PASS              rows       columns            terms
 *   FORWARD_PASS      filters    output positions   channels and taps
 *   INPUT_GRADIENT    channels   input positions    filters and taps
 *   WEIGHT_GRADIENT   filters    channels and taps  output positions, which may be divided into parts
 *
 * The second takes the weight as [channels, filters, taps]. In the last, a row's own sum is the gradient of its bias,
 * and the host defines ROW_SUMS. */
#include "common.cl"
#include "conv_window.cl"

#define PIECE_LENGTH 1
#include "product_span.cl"

#define ALONG_TERMS(side) ((side) == LEFT || PASS == WEIGHT_GRADIENT)
#define COSTLY_TERMS (PASS == WEIGHT_GRADIENT)
#define ENDING_LENGTH 1

typedef struct {
  conv_layout layout;
  global const float *left, *right, *bias;
  global const int *lengths;
  global float *result, *row_sums;
  bool ragged, has_bias, has_row_sums, result_adds, row_sums_add;
} operands;

typedef window_point line;
typedef piece_values piece;

INLINE piece_values values_of(int side, piece value) { return value; }

INLINE int filled_in(const operands *o, int example) {
  return filled_columns(o->layout, o->lengths, o->ragged, example);
}

INLINE line starting_at(uint offset) {
  const line start = {offset, 0, 0, 0};
  return start;
}

INLINE line find_line(const operands *o, int side, int index) {
  const conv_layout layout = o->layout;
  if (PASS == WEIGHT_GRADIENT)
    return side == LEFT ? starting_at((uint)index * layout.output.area.value) : tap_of(layout.input, index);
  if (side == LEFT) return starting_at(index * (PASS == FORWARD_PASS ? layout.input : layout.output).planes * TAPS);
  if (PASS == FORWARD_PASS) {
    const position output = position_in(layout.output, index);
    return window_of(layout, output, filled_in(o, output.example));
  }
  const position input = position_in(layout.input, index);
  const line padded = {(uint)input.example * layout.output.example_stride, input.row + layout.top_padding,
                       input.column + layout.left_padding, 0};
  return padded;
}

/* The gradient of the output, if there is one, that reads an input position through a filter's tap. */
INLINE float read_reader(const operands *o, line padded, uint term, bool wanted) {
  const image_layout output = o->layout.output;
  const window_point tap = tap_of(output, term % TAPS);
  const uint down = padded.row - tap.row;
  const uint across = padded.column - tap.column;
  const uint row = down / STRIDE_DOWN;
  const uint column = across / STRIDE_ACROSS;
  const bool on_stride = (down % STRIDE_DOWN == 0) & (across % STRIDE_ACROSS == 0);
  const bool inside = (row < output.height) & (column < output.width.value);
  const uint at = padded.offset + term / TAPS * output.area.value + row * output.width.value + column;
  const bool is_read = wanted & on_stride & inside;
  return is_read ? o->right[at] : 0.0f;
}

INLINE piece fetch_piece(const operands *o, int side, line from, int shared_term, int own_term, bool wanted) {
  const conv_layout layout = o->layout;
  const uint term = shared_term + own_term;
  if (PASS != WEIGHT_GRADIENT && side == LEFT) return wanted ? (o->left + shared_term)[from.offset + own_term] : 0.0f;
  if (PASS == FORWARD_PASS) return read_input(o->right, layout, from, tap_of(layout.input, term), wanted);
  if (PASS == INPUT_GRADIENT) return read_reader(o, from, term, wanted);
  const position output = position_in(layout.output, term);
  const uint in_first_plane = (uint)output.example * layout.output.example_stride + output.within_plane;
  if (side == LEFT) return wanted ? o->left[from.offset + in_first_plane] : 0.0f;
  return read_input(o->right, layout, window_of(layout, output, filled_in(o, output.example)), from, wanted);
}

INLINE void finish_sums(const operands *o, int row, int column, float4 sums) {
  float sum = sums.s0;
  int at = row * o->layout.input.planes * TAPS + column;
  if (PASS != WEIGHT_GRADIENT) {
    const image_layout image = PASS == FORWARD_PASS ? o->layout.output : o->layout.input;
    const position place = position_in(image, column);
    at = place.example * image.example_stride + row * image.area.value + place.within_plane;
    if (PASS == FORWARD_PASS && o->has_bias) sum += o->bias[row];
    if (PASS == INPUT_GRADIENT && place.column >= filled_in(o, place.example)) sum = 0.0f;
  }
  store_or_add(sum, o->result + at, 1, o->result_adds);
}

INLINE void finish_row(const operands *o, int row, float sum) {
  if (o->has_row_sums) store_or_add(sum, o->row_sums + row, 1, o->row_sums_add);
}

#include "product_tile.cl"

KERNEL convolve(int m, int n, int k, conv_layout layout, IN(int, lengths), IN(float, left), IN(float, right),
                IN(float, bias), SINK(result), SINK(row_sums), tile_grid grid) {
  local float4 room[TILE_ROOM];
  const tile_span span = span_of(GROUP_INDEX, grid, m, n, k);
  const operands o = {.layout = layout,
                      .left = SEEK(left),
                      .right = SEEK(right),
                      .bias = SEEK(bias),
                      .lengths = SEEK(lengths),
                      .result = SEEK(result) + span.part * m * n,
                      .row_sums = SEEK(row_sums) + span.part * m,
                      .ragged = HAS(lengths),
                      .has_bias = HAS(bias),
                      .has_row_sums = HAS(row_sums),
                      .result_adds = result_adds,
                      .row_sums_add = row_sums_adds};
  multiply_tile(&o, span, room);
}
