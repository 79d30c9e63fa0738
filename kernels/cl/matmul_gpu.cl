/* c = activation(a b + bias) under the gpu preset. The host defines the tile, A_TRANSPOSED, B_TRANSPOSED and
 * PIECE_LENGTH, and for a gradient A_ACTIVATION and ROW_SUMS.
 *
 * If the sums are divided, c and the row sums are stacks of their parts. */
#include "common.cl"
#include "functions.cl"
#include "product_span.cl"

#define ALONG_TERMS(side) ((side) == LEFT ? !A_TRANSPOSED : B_TRANSPOSED)
#define COSTLY_TERMS 0
#define ENDING_LENGTH 1

typedef struct {
  global const float *a, *a_output, *b, *bias;
  global float *c, *row_sums;
  int a_stride, b_stride, c_stride, activation;
  bool has_bias, has_row_sums, c_adds, row_sums_add;
} operands;

typedef uint line; /* where it starts */

typedef struct {
  piece_values values, outputs;
} piece;

INLINE uint stride_of(const operands *o, int side) { return side == LEFT ? o->a_stride : o->b_stride; }

INLINE line find_line(const operands *o, int side, int index) {
  return ALONG_TERMS(side) ? index * stride_of(o, side) : index;
}

INLINE piece_values read_piece(global const float *p) { return *(global const piece_values *)p; }

INLINE piece fetch_piece(const operands *o, int side, line start, int shared_term, int own_term, bool wanted) {
  const uint step = ALONG_TERMS(side) ? 1 : stride_of(o, side);
  const uint own = start + own_term * step;
  const int shared = ALONG_TERMS(side) ? shared_term : shared_term * step;
  piece fetched = {(piece_values)0.0f, (piece_values)0.0f};
  if (wanted) fetched.values = read_piece((side == LEFT ? o->a : o->b) + shared + own);
  if (wanted && side == LEFT && A_ACTIVATION != IDENTITY) fetched.outputs = read_piece(o->a_output + shared + own);
  return fetched;
}

INLINE piece_values values_of(int side, piece p) {
  const int activation = side == LEFT ? A_ACTIVATION : IDENTITY;
#if PIECE_LENGTH == 4
  return (float4)(before_activation(p.outputs.s0, p.values.s0, activation),
                  before_activation(p.outputs.s1, p.values.s1, activation),
                  before_activation(p.outputs.s2, p.values.s2, activation),
                  before_activation(p.outputs.s3, p.values.s3, activation));
#else
  return before_activation(p.outputs, p.values, activation);
#endif
}

INLINE void finish_sums(const operands *o, int row, int column, float4 sums) {
  global float *out = o->c + row * o->c_stride + column;
  float sum = sums.s0;
  if (o->has_bias) sum += o->bias[column];
  if (o->c_adds) sum += *out;
  *out = activated(sum, o->activation);
}

INLINE void finish_row(const operands *o, int row, float sum) {
  if (o->has_row_sums) store_or_add(sum, o->row_sums + row, 1, o->row_sums_add);
}

#include "product_tile.cl"

KERNEL matmul(int m, int n, int k, IN(float, a), int a_stride, IN(float, a_output), IN(float, b), int b_stride, SINK(c),
              int c_stride, IN(float, bias), int activation, SINK(row_sums), tile_grid grid) {
  local float4 room[TILE_ROOM];
  const tile_span span = span_of(GROUP_INDEX, grid, m, n, k);
  const operands o = {.a = SEEK(a),
                      .a_output = SEEK(a_output),
                      .b = SEEK(b),
                      .bias = SEEK(bias),
                      .c = SEEK(c) + span.part * m * n,
                      .row_sums = SEEK(row_sums) + span.part * m,
                      .a_stride = a_stride,
                      .b_stride = b_stride,
                      .c_stride = c_stride,
                      .activation = activation,
                      .has_bias = HAS(bias),
                      .has_row_sums = HAS(row_sums),
                      .c_adds = c_adds,
                      .row_sums_add = row_sums_adds};
  multiply_tile(&o, span, room);
}
