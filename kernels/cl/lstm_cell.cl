/* One time step of one vector of an LSTM's units, forward and backward. The host defines PEEPHOLES and CELL_TANH.
 *
 * The recurrence_ files know a cell only by the types and functions here, so another kind can take its place. */
#include "recurrence.h"

enum { INPUT_GATE, FORGET_GATE, CANDIDATE, OUTPUT_GATE, GATES };
enum { PEEP_INPUT, PEEP_FORGET, PEEP_OUTPUT, PEEPHOLE_ROWS };

/* One direction. `gates` [B, T, 4H] holds the input's projection, which the forward pass replaces by the activated
 * gates. `hiddens` and `cells` [B, T, H] are the states that enter each frame; `hn` and `cn` those that leave the last.
 * A step beyond a sequence's length passes the state on untouched, so a reverse pass begins at the sequence's own end.
 */
typedef struct {
  recurrence_layout layout;
  global const int *lengths;
  bool ragged;
  global const float *peep;
  global float *gates, *hiddens, *cells, *hn, *cn;
} sequences;

/* `dh` and `dc` [B, H] are carried from step to step. `dbias`, if it is wanted, and `dpeep` are summed over time, a row
 * an example. */
typedef struct {
  global const float *dy;
  bool has_dy, has_dbias;
  global float *dgates, *dh, *dc, *dbias, *dpeep;
} gradients;

/* A kernel's parameters for one direction, and the structs made from them. The prefix `d` tells directions apart. */
#define SEQUENCE_PARAMETERS(d)                                                                                         \
  recurrence_layout d##layout, IN(int, d##lengths), IN(float, d##peep), OUT(float, d##gates), OUT(float, d##hiddens),  \
      OUT(float, d##cells), OUT(float, d##hn), OUT(float, d##cn)
#define GRADIENT_PARAMETERS(d)                                                                                         \
  IN(float, d##dy), OUT(float, d##dgates), OUT(float, d##dh), OUT(float, d##dc), OUT(float, d##dbias),                 \
      OUT(float, d##dpeep)
#define SEQUENCES_OF(d)                                                                                                \
  ((sequences){d##layout, SEEK(d##lengths), HAS(d##lengths), SEEK(d##peep), SEEK(d##gates), SEEK(d##hiddens),          \
               SEEK(d##cells), SEEK(d##hn), SEEK(d##cn)})
#define GRADIENTS_OF(d)                                                                                                \
  ((gradients){SEEK(d##dy), HAS(d##dy), HAS(d##dbias), SEEK(d##dgates), SEEK(d##dh), SEEK(d##dc), SEEK(d##dbias),      \
               SEEK(d##dpeep)})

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
  floatv peep[PEEPHOLE_ROWS];
} cell;

/* A state, or its gradient. Only `h` meets the recurrent weights. */
typedef struct {
  floatv h, c;
} cell_state;

typedef struct {
  floatv of[GATES];
} gate_values;

INLINE cell find_cell(const sequences *s, int example, int unit) {
  const int units = s->layout.units;
  cell found = {example, unit, units - unit, s->ragged ? s->lengths[example] : s->layout.frames};
  UNROLLED(k, PEEPHOLE_ROWS) found.peep[k] = PEEPHOLES ? load(s->peep + k * units + unit, found.available) : 0.0f;
  return found;
}

INLINE bool is_active(const sequences *s, cell at, int step) { return frame_of(s->layout, step) < at.length; }

INLINE gate_values read_gates(const sequences *s, cell at, int step) {
  global const float *row = s->gates + row_of(s->layout, at.example, step) * GATES * s->layout.units + at.unit;
  gate_values found;
  UNROLLED(k, GATES) found.of[k] = load(row + k * s->layout.units, at.available);
  return found;
}

INLINE cell_state read_state(const sequences *s, cell at, int step) {
  const int place = row_of(s->layout, at.example, step) * s->layout.units + at.unit;
  const cell_state found = {load(s->hiddens + place, at.available), load(s->cells + place, at.available)};
  return found;
}

/* Takes a state through a step, and records the step. */
INLINE cell_state advance(const sequences *s, cell at, int step, cell_state state, gate_values projected,
                          gate_values recurrent, global float *y) {
  const int units = s->layout.units;
  const int row = row_of(s->layout, at.example, step);
  const bool active = is_active(s, at, step);
  if (active) {
    floatv z[GATES];
    UNROLLED(k, GATES) z[k] = recurrent.of[k] + projected.of[k];
    z[INPUT_GATE] = logistic(PEEPHOLES ? z[INPUT_GATE] + at.peep[PEEP_INPUT] * state.c : z[INPUT_GATE]);
    z[FORGET_GATE] = logistic(PEEPHOLES ? z[FORGET_GATE] + at.peep[PEEP_FORGET] * state.c : z[FORGET_GATE]);
    z[CANDIDATE] = hyperbolic_tangent(z[CANDIDATE]);
    state.c = z[FORGET_GATE] * state.c + z[INPUT_GATE] * z[CANDIDATE];
    z[OUTPUT_GATE] = logistic(PEEPHOLES ? z[OUTPUT_GATE] + at.peep[PEEP_OUTPUT] * state.c : z[OUTPUT_GATE]);
    state.h = z[OUTPUT_GATE] * (CELL_TANH ? hyperbolic_tangent(state.c) : state.c);
    UNROLLED(k, GATES) store(z[k], s->gates + (row * GATES + k) * units + at.unit, at.available);
  }
  store(active ? state.h : 0.0f, y + row * s->layout.y_stride + at.unit, at.available);
  store(state.h, state_after(s->layout, s->hiddens, s->hn, at.example, step) + at.unit, at.available);
  store(state.c, state_after(s->layout, s->cells, s->cn, at.example, step) + at.unit, at.available);
  return state;
}

/* The same for a caller that keeps nothing between steps. */
INLINE void advance_cell(const sequences *s, int example, int step, int unit, gate_values recurrent, global float *y) {
  const cell at = find_cell(s, example, unit);
  advance(s, at, step, read_state(s, at, step), read_gates(s, at, step), recurrent, y);
}

/* What going back through a step reads. */
typedef struct {
  gate_values gates;
  floatv before, after; /* the cell's state */
  floatv dy;
} step_record;

INLINE step_record read_record(const sequences *s, const gradients *d, cell at, int step) {
  const int row = row_of(s->layout, at.example, step);
  const step_record found = {read_gates(s, at, step), load(s->cells + row * s->layout.units + at.unit, at.available),
                             load(state_after(s->layout, s->cells, s->cn, at.example, step) + at.unit, at.available),
                             d->has_dy ? load(d->dy + row * s->layout.y_stride + at.unit, at.available) : 0.0f};
  return found;
}

INLINE cell_state read_carried(const sequences *s, const gradients *d, cell at) {
  const int place = at.example * s->layout.units + at.unit;
  const cell_state found = {load(d->dh + place, at.available), load(d->dc + place, at.available)};
  return found;
}

INLINE void write_carried(const sequences *s, const gradients *d, cell at, cell_state carried) {
  const int place = at.example * s->layout.units + at.unit;
  store(carried.h, d->dh + place, at.available);
  store(carried.c, d->dc + place, at.available);
}

INLINE void add_to_row(floatv value, global float *sums, int row, int units, cell at) {
  store_or_add(value, sums + row * units + at.unit, at.available, true);
}

/* Records and returns the gates' gradients. It leaves in `carried->h` only what bypasses the step, to which the caller
 * adds those gradients times w_hh. */
INLINE gate_values rewind(const sequences *s, const gradients *d, cell at, int step, step_record record,
                          cell_state *carried) {
  const int units = s->layout.units;
  const int row = row_of(s->layout, at.example, step);
  gate_values result;
  floatv *dz = result.of;
  UNROLLED(k, GATES) dz[k] = 0.0f;
  if (is_active(s, at, step)) {
    const floatv i = record.gates.of[INPUT_GATE];
    const floatv f = record.gates.of[FORGET_GATE];
    const floatv g = record.gates.of[CANDIDATE];
    const floatv o = record.gates.of[OUTPUT_GATE];
    const floatv shown = CELL_TANH ? hyperbolic_tangent(record.after) : record.after;
    const floatv dh = carried->h + record.dy;

    dz[OUTPUT_GATE] = dh * shown * o * (1.0f - o);
    floatv dc = carried->c + dh * o * (CELL_TANH ? 1.0f - shown * shown : 1.0f);
    if (PEEPHOLES) dc += dz[OUTPUT_GATE] * at.peep[PEEP_OUTPUT];
    dz[INPUT_GATE] = dc * g * i * (1.0f - i);
    dz[FORGET_GATE] = dc * record.before * f * (1.0f - f);
    dz[CANDIDATE] = dc * i * (1.0f - g * g);
    dc *= f;
    if (PEEPHOLES) {
      dc += dz[INPUT_GATE] * at.peep[PEEP_INPUT] + dz[FORGET_GATE] * at.peep[PEEP_FORGET];
      const floatv dpeep[] = {dz[INPUT_GATE] * record.before, dz[FORGET_GATE] * record.before,
                              dz[OUTPUT_GATE] * record.after};
      UNROLLED(k, PEEPHOLE_ROWS) add_to_row(dpeep[k], d->dpeep, at.example * PEEPHOLE_ROWS + k, units, at);
    }
    carried->h = 0.0f;
    carried->c = dc;
    if (d->has_dbias)
      UNROLLED(k, GATES) add_to_row(dz[k], d->dbias, at.example * GATES + k, units, at);
  }
  UNROLLED(k, GATES) store(dz[k], d->dgates + (row * GATES + k) * units + at.unit, at.available);
  return result;
}

/* The same for a caller that keeps nothing between steps. `recurrent` is added to the carried gradient first. */
INLINE void rewind_cell(const sequences *s, const gradients *d, int example, int step, int unit, floatv recurrent) {
  const cell at = find_cell(s, example, unit);
  cell_state carried = read_carried(s, d, at);
  carried.h += recurrent;
  rewind(s, d, at, step, read_record(s, d, at, step), &carried);
  write_carried(s, d, at, carried);
}
