/* One time step of one vector of an LSTM's units, forward and backward. The host defines PEEPHOLES and CELL_TANH. */

enum { INPUT_GATE, FORGET_GATE, CANDIDATE, OUTPUT_GATE, GATES };

/* One direction. `gates` [B, T, 4H] holds the input's projection, which the forward pass replaces by the activated
 * gates. `hiddens` and `cells` [B, T, H] are the states that enter each frame; `hn` and `cn` those that leave the last.
 * A step beyond a sequence's length passes the state on untouched, so a reverse pass begins at the sequence's own end.
 */
typedef struct {
  int batch, frames, units, reversed, y_stride;
} lstm_layout;

#define SEQUENCE_PARAMETERS                                                                                            \
  lstm_layout layout, IN(int, lengths), IN(float, peep), OUT(float, gates), OUT(float, hiddens), OUT(float, cells),    \
      OUT(float, hn), OUT(float, cn)
#define GRADIENT_PARAMETERS                                                                                            \
  IN(float, dy), OUT(float, dgates), OUT(float, dh), OUT(float, dc), OUT(float, dbias), OUT(float, dpeep)

typedef struct {
  lstm_layout layout;
  global const int *lengths;
  bool ragged;
  global const float *peep;
  global float *gates, *hiddens, *cells, *hn, *cn;
} sequences;

/* `dh` and `dc` [B, H] are carried from step to step. `dbias` and `dpeep` are summed over time, a row an example. */
typedef struct {
  global const float *dy;
  bool has_dy;
  global float *dgates, *dh, *dc, *dbias, *dpeep;
} gradients;

#define FIND_SEQUENCES(name)                                                                                           \
  const sequences name = {layout,        SEEK(lengths), HAS(lengths), SEEK(peep), SEEK(gates),                         \
                          SEEK(hiddens), SEEK(cells),   SEEK(hn),     SEEK(cn)}
#define FIND_GRADIENTS(name)                                                                                           \
  const gradients name = {SEEK(dy), HAS(dy), SEEK(dgates), SEEK(dh), SEEK(dc), SEEK(dbias), SEEK(dpeep)}

INLINE int frame_of(lstm_layout layout, int step) { return layout.reversed ? layout.frames - 1 - step : step; }

/* The row of [B, T, ...] that holds an example's step. */
INLINE int row_of(lstm_layout layout, int example, int step) {
  return example * layout.frames + frame_of(layout, step);
}

INLINE bool is_active(const sequences *s, int example, int step) {
  return !s->ragged || frame_of(s->layout, step) < s->lengths[example];
}

INLINE global float *state_after(lstm_layout layout, global float *entering, global float *last, int example,
                                 int step) {
  return step + 1 == layout.frames ? last + example * layout.units
                                   : entering + row_of(layout, example, step + 1) * layout.units;
}

INLINE floatv peephole(const sequences *s, int which, int unit) {
  return load(s->peep + which * s->layout.units + unit, s->layout.units - unit);
}

/* `z` is added to the projection: the recurrent product, or zeros if that is in `gates` already. */
INLINE void advance_cell(const sequences *s, int example, int step, int unit, floatv z[GATES], global float *y) {
  const int units = s->layout.units, available = units - unit, row = row_of(s->layout, example, step);
  global float *gates = s->gates + row * GATES * units + unit;
  floatv c = load(s->cells + row * units + unit, available), h;
  const bool active = is_active(s, example, step);
  if (active) {
    UNROLLED(k, GATES) z[k] += load(gates + k * units, available);
    z[INPUT_GATE] = logistic(PEEPHOLES ? z[INPUT_GATE] + peephole(s, 0, unit) * c : z[INPUT_GATE]);
    z[FORGET_GATE] = logistic(PEEPHOLES ? z[FORGET_GATE] + peephole(s, 1, unit) * c : z[FORGET_GATE]);
    z[CANDIDATE] = hyperbolic_tangent(z[CANDIDATE]);
    c = z[FORGET_GATE] * c + z[INPUT_GATE] * z[CANDIDATE];
    z[OUTPUT_GATE] = logistic(PEEPHOLES ? z[OUTPUT_GATE] + peephole(s, 2, unit) * c : z[OUTPUT_GATE]);
    h = z[OUTPUT_GATE] * (CELL_TANH ? hyperbolic_tangent(c) : c);
    UNROLLED(k, GATES) store(z[k], gates + k * units, available);
  } else {
    h = load(s->hiddens + row * units + unit, available);
  }
  store(active ? h : 0.0f, y + row * s->layout.y_stride + unit, available);
  store(h, state_after(s->layout, s->hiddens, s->hn, example, step) + unit, available);
  store(c, state_after(s->layout, s->cells, s->cn, example, step) + unit, available);
}

/* Leaves in `dh` only what bypasses the step. The caller then adds the step's dgates times w_hh. */
INLINE void rewind_cell(const sequences *s, const gradients *d, int example, int step, int unit) {
  const int units = s->layout.units, available = units - unit, row = row_of(s->layout, example, step);
  const int carried = example * units + unit, at = row * GATES * units + unit;
  floatv dz[GATES] = {0.0f, 0.0f, 0.0f, 0.0f};
  if (is_active(s, example, step)) {
    const floatv i = load(s->gates + at + INPUT_GATE * units, available),
                 f = load(s->gates + at + FORGET_GATE * units, available);
    const floatv g = load(s->gates + at + CANDIDATE * units, available),
                 o = load(s->gates + at + OUTPUT_GATE * units, available);
    const floatv before = load(s->cells + row * units + unit, available);
    const floatv after = load(state_after(s->layout, s->cells, s->cn, example, step) + unit, available);
    const floatv shown = CELL_TANH ? hyperbolic_tangent(after) : after;
    const floatv dh = load(d->dh + carried, available) +
                      (d->has_dy ? load(d->dy + row * s->layout.y_stride + unit, available) : 0.0f);

    dz[OUTPUT_GATE] = dh * shown * o * (1.0f - o);
    floatv dc = load(d->dc + carried, available) + dh * o * (CELL_TANH ? 1.0f - shown * shown : 1.0f);
    if (PEEPHOLES) dc += dz[OUTPUT_GATE] * peephole(s, 2, unit);
    dz[INPUT_GATE] = dc * g * i * (1.0f - i);
    dz[FORGET_GATE] = dc * before * f * (1.0f - f);
    dz[CANDIDATE] = dc * i * (1.0f - g * g);
    dc *= f;
    if (PEEPHOLES) {
      dc += dz[INPUT_GATE] * peephole(s, 0, unit) + dz[FORGET_GATE] * peephole(s, 1, unit);
      const floatv dpeep[3] = {dz[INPUT_GATE] * before, dz[FORGET_GATE] * before, dz[OUTPUT_GATE] * after};
      UNROLLED(k, 3) store_or_add(dpeep[k], d->dpeep + (example * 3 + k) * units + unit, available, true);
    }
    store(dc, d->dc + carried, available);
    store(0.0f, d->dh + carried, available);
    UNROLLED(k, GATES) store_or_add(dz[k], d->dbias + (example * GATES + k) * units + unit, available, true);
  }
  UNROLLED(k, GATES) store(dz[k], d->dgates + at + k * units, available);
}
