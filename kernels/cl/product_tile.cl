/* One tile of a matrix product under the gpu preset: the core of matmul, of convolution and of a large LSTM's step.
 *
 * A group takes TILE_HEIGHT rows by TILE_WIDTH columns, and passes their terms through local memory in slabs of
 * SLAB_DEPTH. A work-item always has at least 4 by 4 sums, so in a small tile several slices of the group divide each
 * slab's terms. The host defines those three sizes. The including file says what is multiplied:
 *
 *   operands                          all that the functions below need
 *   ALONG_TERMS(side)                 whether a row's, or a column's, terms are neighbours in memory
 *   COSTLY_TERMS                      whether finding a term takes more than an addition
 *   find_line(o, side, index)         a `line`: what a row or column needs, worked out before the loop
 *   fetch_piece(o, side, line, shared_term, own_term, wanted)
 *                                     starts to read a `piece`, which is zeros unless it is wanted. Its term is the
 *                                     sum of one that the whole group shares and one that never changes
 *   values_of(side, piece)            the piece_values to multiply, once the piece has arrived
 *   ENDING_LENGTH                     1, or 4 if an ending wants neighbouring columns together
 *   finish_sums(o, row, column, sums) the ending
 *   finish_row(o, row, sum)           with ROW_SUMS, the ending for the sum of a row's own terms
 */

/* How the work-items stand. Each has QUADS_DOWN by QUADS_ACROSS blocks of 4 by 4 sums. */
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define BLOCKS (TILE_HEIGHT * TILE_WIDTH / 16)
#define BLOCKS_EACH (BLOCKS > GROUP ? BLOCKS / GROUP : 1)
#define ROOT(n) ((n) >= 256 ? 16 : (n) >= 64 ? 8 : (n) >= 16 ? 4 : (n) >= 4 ? 2 : 1)
#define QUADS_DOWN SMALLER(TILE_HEIGHT / 4, BLOCKS_EACH / ROOT(BLOCKS_EACH))
#define QUADS_ACROSS (BLOCKS_EACH / QUADS_DOWN)
#define LANES_DOWN (TILE_HEIGHT / 4 / QUADS_DOWN)
#define LANES_ACROSS (TILE_WIDTH / 4 / QUADS_ACROSS)
#define SLICES (GROUP / (LANES_DOWN * LANES_ACROSS))

/* A slab has a row of local memory for each term. The padding spreads a line's terms over the memory's banks. */
#define LINES(side) ((side) == LEFT ? TILE_HEIGHT : TILE_WIDTH)
#define PITCH(side) (LINES(side) + 4)
#define SLAB_START(side) ((side) == LEFT ? 0 : SLAB_DEPTH * PITCH(LEFT))
#define SLAB_PAIR (SLAB_DEPTH * (PITCH(LEFT) + PITCH(RIGHT)))

/* One pair of slabs is filled while another is read, which saves a barrier. */
#define SLAB_ROOM (2 * SLAB_PAIR)
#define TILE_ROOM (SLAB_ROOM > 16 * GROUP ? SLAB_ROOM / 4 : 4 * GROUP) /* in float4 */

#define PIECES(side) (LINES(side) * SLAB_DEPTH / PIECE_LENGTH)
#define PIECES_EACH(side) ((PIECES(side) + GROUP - 1) / GROUP)
#define MOST_PIECES (TILE_HEIGHT > TILE_WIDTH ? PIECES_EACH(LEFT) : PIECES_EACH(RIGHT))
#define FOR_PIECES(side, i)                                                                                            \
  UNROLLED(side, 2)                                                                                                    \
    UNROLLED(i, MOST_PIECES)                                                                                           \
      if (i < PIECES_EACH(side))

/* The remainder changes nothing, but tells the compiler which bits can be set. */
#define ITEM ((uint)LANE % GROUP)

/* A piece's line (x) and term (y). Neighbouring work-items take neighbouring addresses. Along terms they take 32 bytes
 * of each line, and a work-item's own pieces share a line; with COSTLY_TERMS they take a slab's depth, and share a
 * term. */
INLINE int2 place_of(int side, uint number) {
  const uint element = number * PIECE_LENGTH;
  if (!ALONG_TERMS(side)) return (int2)(element % LINES(side), element / LINES(side));
  const uint run = COSTLY_TERMS ? SLAB_DEPTH : 8;
  return (int2)(element / run % LINES(side), element % run + element / run / LINES(side) * run);
}

INLINE int2 own_place(int side, int i) { return place_of(side, ITEM) + place_of(side, i * GROUP); }

INLINE bool has_piece(int side) { return PIECES(side) >= GROUP || ITEM < PIECES(side); }

INLINE int offset_of(int side, int2 place) { return place.y * PITCH(side) + place.x; }

INLINE void stage(local float *slabs, int side, int i, piece_values values) {
  /* The second step is a constant, which becomes part of the instruction. */
  local float *to = slabs + offset_of(side, place_of(side, ITEM));
  to += SLAB_START(side) + offset_of(side, place_of(side, i * GROUP));
  if (!has_piece(side)) return;
#if PIECE_LENGTH == 4
  if (ALONG_TERMS(side)) {
    UNROLLED(term, 4) to[term * PITCH(side)] = quad_element(values, term);
    return;
  }
#endif
  *(local piece_values *)to = values;
}

/* A line past the product's edge repeats the last, whose sums are then dropped. That spares the loop a test. */
INLINE line find_own_line(const operands *o, tile_span span, int side, int i) {
  const int last = (side == LEFT ? span.rows : span.columns) - (ALONG_TERMS(side) ? 1 : PIECE_LENGTH);
  return find_line(o, side, (side == LEFT ? span.top : span.left) + min(own_place(side, i).x, last));
}

/* From the slab that has the `depth` terms from `start` on. */
INLINE piece fetch_own(const operands *o, int side, int i, line from, int start, int depth) {
  const bool wanted = has_piece(side) && (depth == SLAB_DEPTH || own_place(side, i).y < depth);
  /* Along a line, the step to a work-item's next piece is a constant in the instruction, and needs no register. */
  const int step = ALONG_TERMS(side) ? place_of(side, i * GROUP).y : 0;
  return fetch_piece(o, side, from, start + step, own_place(side, i).y - step, wanted);
}

typedef float4 item_sums[4 * QUADS_DOWN][QUADS_ACROSS];

INLINE void multiply_slabs(item_sums sums, local const float *slabs) {
  const uint across = ITEM % LANES_ACROSS;
  const uint down = ITEM / LANES_ACROSS % LANES_DOWN;
  const uint slice = ITEM / (LANES_ACROSS * LANES_DOWN);
  local const float4 *rows = (local const float4 *)(slabs + slice * PITCH(LEFT)) + down;
  local const float4 *columns = (local const float4 *)(slabs + SLAB_START(RIGHT) + slice * PITCH(RIGHT)) + across;
  UNROLLED(step, SLAB_DEPTH / SLICES) {
    UNROLLED(i, QUADS_DOWN)
      UNROLLED(j, QUADS_ACROSS) {
        const float4 a = rows[step * SLICES * PITCH(LEFT) / 4 + i * LANES_DOWN];
        const float4 b = columns[step * SLICES * PITCH(RIGHT) / 4 + j * LANES_ACROSS];
        sums[4 * i][j] += a.s0 * b;
        sums[4 * i + 1][j] += a.s1 * b;
        sums[4 * i + 2][j] += a.s2 * b;
        sums[4 * i + 3][j] += a.s3 * b;
      }
  }
}

/* The sums leave through local memory, a block from each work-item at a time. That adds up the slices, gives
 * neighbouring work-items neighbouring columns, and keeps the ending's code in a loop, away from the registers. */
INLINE void finish_blocks(const operands *o, tile_span span, int top, int left, local const float *blocks) {
  const uint width = 4 * LANES_ACROSS;
  const uint area = 4 * LANES_DOWN * width;
  _Pragma("unroll 1") for (uint at = ITEM * ENDING_LENGTH; at < area; at += GROUP * ENDING_LENGTH) {
    const int row = top + at / width;
    const int column = left + at % width;
    float4 sum = 0.0f;
    UNROLLED(slice, SLICES) {
      local const float *part = blocks + slice * area + at;
      sum += ENDING_LENGTH == 4 ? *(local const float4 *)part : (float4)(*part);
    }
    if (row < span.rows && column < span.columns) finish_sums(o, span.top + row, span.left + column, sum);
  }
}

#if ROW_SUMS
/* Each work-item has summed the pieces that passed through it, so those sums make a slab. */
INLINE void finish_rows(const operands *o, tile_span span, const piece_values piece_sums[], local float *slabs) {
  local_barrier();
  UNROLLED(i, PIECES_EACH(LEFT)) stage(slabs, LEFT, i, piece_sums[i]);
  local_barrier();
  FOR_LANES(row, span.left == 0 ? min(span.rows, TILE_HEIGHT) : 0) {
    float sum = 0.0f;
    for (int term = 0; term < SLAB_DEPTH; term++) sum += slabs[term * PITCH(LEFT) + row];
    finish_row(o, span.top + row, sum);
  }
}
#endif

/* The whole group calls it. `room` is TILE_ROOM long. */
INLINE void multiply_tile(const operands *o, tile_span span, local float4 *room) {
  line lines[2][MOST_PIECES];
  piece coming[2][MOST_PIECES];
  piece_values piece_sums[MOST_PIECES];
  item_sums sums;
  UNROLLED(i, 4 * QUADS_DOWN)
    UNROLLED(j, QUADS_ACROSS) sums[i][j] = 0.0f;
  UNROLLED(i, MOST_PIECES) piece_sums[i] = 0.0f;
  /* Only the first slab may be short, so the loop's fetches need no test of their terms. */
  const int first_depth = span.end > span.begin ? (span.end - span.begin - 1) % SLAB_DEPTH + 1 : 0;
  FOR_PIECES(side, i) {
    lines[side][i] = find_own_line(o, span, side, i);
    coming[side][i] = fetch_own(o, side, i, lines[side][i], span.begin, first_depth);
  }

  int next = span.begin + first_depth;
  int turn = 0;
  for (bool goes_on = first_depth > 0; goes_on; next += SLAB_DEPTH, turn ^= SLAB_PAIR) {
    local float *slabs = (local float *)room + turn;
    FOR_PIECES(side, i) {
      const piece_values values = values_of(side, coming[side][i]);
      stage(slabs, side, i, values);
      if (side == LEFT) piece_sums[i] += values;
    }
    local_barrier();
    /* The next slabs travel while these are multiplied. */
    goes_on = next < span.end;
    if (goes_on)
      FOR_PIECES(side, i) coming[side][i] = fetch_own(o, side, i, lines[side][i], next, SLAB_DEPTH);
    multiply_slabs(sums, slabs);
  }

  UNROLLED(i, QUADS_DOWN)
    UNROLLED(j, QUADS_ACROSS) {
      local_barrier();
      UNROLLED(row, 4)
        room[(ITEM / LANES_ACROSS * 4 + row) * LANES_ACROSS + ITEM % LANES_ACROSS] = sums[4 * i + row][j];
      local_barrier();
      finish_blocks(o, span, i * 4 * LANES_DOWN, j * 4 * LANES_ACROSS, (local const float *)room);
    }
#if ROW_SUMS
  finish_rows(o, span, piece_sums, (local float *)room);
#endif
}
