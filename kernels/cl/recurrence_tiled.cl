/* A recurrent layer with one launch for each step of both directions: a tiled product whose ending is the cell. A step
 * reads one frame and writes the next, so no group reads what another writes. The host defines the tile, PIECE_LENGTH
 * and BACKWARD.
 *
 * Going forward, a tile's columns are the gate slots of each of its units. Going backward, they are the units whose
 * state the following step's gates were made from. */
#include "common.cl"
#include "functions.cl"
#include "recurrence_cell.cl"
#include "product_span.cl"

#define ALONG_TERMS(side) ((side) == LEFT || !BACKWARD)
#define COSTLY_TERMS 0
#define ENDING_LENGTH (BACKWARD ? 1 : GATE_SLOTS)

typedef struct {
  sequences s;
  gradients d;
  global const float *weights;
  global float *y;
  int step;
} operands;

typedef uint line; /* where it starts */
typedef piece_values piece;

INLINE piece_values values_of(int side, piece values) { return values; }

INLINE line find_line(const operands *o, int side, int signed_index) {
  const recurrence_layout layout = o->s.layout;
  const uint index = signed_index;
  const uint units = layout.units;
  const uint row = index * layout.frames + frame_of(layout, o->step + BACKWARD);
  if (BACKWARD) return side == LEFT ? row * GATES * units : index;
  const uint gate = min(index % GATE_SLOTS, (uint)GATES - 1); /* an empty slot repeats the last */
  return (side == LEFT ? row : gate * units + index / GATE_SLOTS) * units;
}

INLINE piece fetch_piece(const operands *o, int side, line start, int shared_term, int own_term, bool wanted) {
  global const float *factor = side == RIGHT ? o->weights : BACKWARD ? o->d.dgates : o->s.hiddens;
  const uint step = ALONG_TERMS(side) ? 1 : o->s.layout.units;
  const uint own = start + own_term * step;
  const int shared = ALONG_TERMS(side) ? shared_term : shared_term * step;
  return wanted ? *(global const piece *)(factor + shared + own) : (piece)0.0f;
}

INLINE void finish_sums(const operands *o, int example, int column, float4 sums) {
  if (!BACKWARD) {
    const gate_values recurrent = {{sums.s0, sums.s1, sums.s2, sums.s3}};
    advance_cell(&o->s, example, o->step, column / GATE_SLOTS, recurrent, o->y);
  } else if (o->step >= 0) {
    rewind_cell(&o->s, &o->d, example, o->step, column, sums.s0);
  } else {
    o->d.dh[example * o->s.layout.units + column] += sums.s0;
  }
}

#include "product_tile.cl"

/* Going backward, a step of -1 completes the gradient of the initial state. */
KERNEL tiled_step(SEQUENCE_PARAMETERS(first_), GRADIENT_PARAMETERS(first_), IN(float, first_weights),
                  SEQUENCE_PARAMETERS(second_), GRADIENT_PARAMETERS(second_), IN(float, second_weights), OUT(float, y),
                  tile_grid grid, int step) {
  local float4 room[TILE_ROOM];
  const int groups_a_direction = grid.across.value * grid.down.value;
  const int direction = GROUP_INDEX >= groups_a_direction;
  const int units = first_layout.units;
  const operands o = {direction ? SEQUENCES_OF(second_) : SEQUENCES_OF(first_),
                      direction ? GRADIENTS_OF(second_) : GRADIENTS_OF(first_),
                      direction ? SEEK(second_weights) : SEEK(first_weights), SEEK(y) + direction * units, step};
  const int columns = BACKWARD ? units : GATE_SLOTS * units;
  const int depth = !BACKWARD ? units : step + 1 < first_layout.frames ? GATES * units : 0;
  const int tile = GROUP_INDEX - direction * groups_a_direction;
  multiply_tile(&o, span_of(tile, grid, first_layout.batch, columns, depth), room);
}
