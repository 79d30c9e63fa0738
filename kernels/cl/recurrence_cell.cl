/* One time step of one vector of a recurrent layer's units, forward and backward. The host defines IS_GRU, HAS_VECTORS
 * and CELL_TANH. The algorithms know a cell only by the types and functions here. */
#include "recurrence.h"

#define GATES (IS_GRU ? GRU_GATES : LSTM_GATES)

/* One direction. `gates` [B, T, GATES H] holds the input's projection, which the forward pass replaces by the activated
 * gates. `hiddens` [B, T, H] are the states that enter each frame, and `hn` the one that leaves the last. Each kind of
 * cell has its own use for `vectors` [3, H], `cells` and `cn`. A step beyond a sequence's length passes the state on
 * untouched, so a reverse pass begins at the sequence's own end. */
typedef struct {
  recurrence_layout layout;
  global const int *lengths;
  bool ragged;
  global const float *vectors;
  global float *gates, *hiddens, *cells, *hn, *cn;
} sequences;

/* `dgates` is the gradient of the recurrent product. That of the input's projection is the same, or else `dprojected`.
 * `dh` and `dc` [B, H] are carried from step to step. `dbias` and `dvectors` are summed over time, a row an example. */
typedef struct {
  global const float *dy;
  bool has_dy, has_dbias;
  global float *dgates, *dprojected, *dh, *dc, *dbias, *dvectors;
} gradients;

/* A kernel's parameters for one direction, and the structs made from them. The prefix `d` tells directions apart. */
#define SEQUENCE_PARAMETERS(d)                                                                                         \
  recurrence_layout d##layout, IN(int, d##lengths), IN(float, d##vectors), OUT(float, d##gates),                       \
      OUT(float, d##hiddens), OUT(float, d##cells), OUT(float, d##hn), OUT(float, d##cn)
#define GRADIENT_PARAMETERS(d)                                                                                         \
  IN(float, d##dy), OUT(float, d##dgates), OUT(float, d##dprojected), OUT(float, d##dh), OUT(float, d##dc),            \
      OUT(float, d##dbias), OUT(float, d##dvectors)
#define SEQUENCES_OF(d)                                                                                                \
  ((sequences){d##layout, SEEK(d##lengths), HAS(d##lengths), SEEK(d##vectors), SEEK(d##gates), SEEK(d##hiddens),       \
               SEEK(d##cells), SEEK(d##hn), SEEK(d##cn)})
#define GRADIENTS_OF(d)                                                                                                \
  ((gradients){SEEK(d##dy), HAS(d##dy), HAS(d##dbias), SEEK(d##dgates), SEEK(d##dprojected), SEEK(d##dh), SEEK(d##dc), \
               SEEK(d##dbias), SEEK(d##dvectors)})

INLINE int frame_of(recurrence_layout layout, int step) { return layout.reversed ? layout.frames - 1 - step : step; }

/* The row of [B, T, ...] that holds an example's step. */
INLINE int row_of(recurrence_layout layout, int example, int step) {
  return example * layout.frames + frame_of(layout, step);
}

INLINE global float *state_after(recurrence_layout layout, global float *entering, global float *last, int example,
                                 int step) {
  return step + 1 == layout.frames ? last + example * layout.units
                                   : entering + row_of(layout, example, step + 1) * layout.units;
}

/* What stays the same through time. */
typedef struct {
  int example, unit, available, length;
  floatv vectors[CELL_VECTORS];
} cell;

typedef struct {
  floatv of[GATE_SLOTS];
} gate_values;

INLINE cell find_cell(const sequences *s, int example, int unit) {
  const int units = s->layout.units;
  cell found = {example, unit, units - unit, s->ragged ? s->lengths[example] : s->layout.frames};
  UNROLLED(k, CELL_VECTORS)
    found.vectors[k] = HAS_VECTORS ? load(s->vectors + k * units + unit, found.available) : 0.0f;
  return found;
}

INLINE bool is_active(const sequences *s, cell at, int step) { return frame_of(s->layout, step) < at.length; }

INLINE gate_values read_gates(const sequences *s, cell at, int step) {
  global const float *row = s->gates + row_of(s->layout, at.example, step) * GATES * s->layout.units + at.unit;
  gate_values found;
  UNROLLED(k, GATES) found.of[k] = load(row + k * s->layout.units, at.available);
  return found;
}

/* Each has a cell_state, of which only `h` meets the recurrent weights, and a step_record of what going back through a
 * step reads. `advance` takes a state through a step, and records the step. `rewind` records and returns the gates'
 * gradients. It leaves in `carried->h` only what bypasses the product, to which the caller adds those times w_hh. */
#if IS_GRU
#include "gru_cell.cl"
#else
#include "lstm_cell.cl"
#endif

/* Both are for a caller that keeps nothing between steps. */
INLINE void advance_cell(const sequences *s, int example, int step, int unit, gate_values recurrent, global float *y) {
  const cell at = find_cell(s, example, unit);
  advance(s, at, step, read_state(s, at, step), read_gates(s, at, step), recurrent, y);
}

/* `recurrent` is added to the carried gradient first. */
INLINE void rewind_cell(const sequences *s, const gradients *d, int example, int step, int unit, floatv recurrent) {
  const cell at = find_cell(s, example, unit);
  cell_state carried = read_carried(s, d, at);
  carried.h += recurrent;
  rewind(s, d, at, step, read_record(s, d, at, step), &carried);
  write_carried(s, d, at, carried);
}
