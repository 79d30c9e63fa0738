/* An LSTM's part of recurrence_cell.cl. `vectors` are its peepholes, and `cells` and `cn` its second state. */

#define PEEPHOLES HAS_VECTORS

enum { INPUT_GATE, FORGET_GATE, CANDIDATE, OUTPUT_GATE };
enum { PEEP_INPUT, PEEP_FORGET, PEEP_OUTPUT };

typedef struct {
  floatv h, c;
} cell_state;

INLINE cell_state read_state(const sequences *s, cell at, int step) {
  const int place = row_of(s->layout, at.example, step) * s->layout.units + at.unit;
  const cell_state found = {load(s->hiddens + place, at.available), load(s->cells + place, at.available)};
  return found;
}

INLINE cell_state advance(const sequences *s, cell at, int step, cell_state state, gate_values projected,
                          gate_values recurrent, global float *y) {
  const int units = s->layout.units;
  const int row = row_of(s->layout, at.example, step);
  const bool active = is_active(s, at, step);
  if (active) {
    floatv z[GATES];
    UNROLLED(k, GATES) z[k] = recurrent.of[k] + projected.of[k];
    z[INPUT_GATE] = logistic(PEEPHOLES ? z[INPUT_GATE] + at.vectors[PEEP_INPUT] * state.c : z[INPUT_GATE]);
    z[FORGET_GATE] = logistic(PEEPHOLES ? z[FORGET_GATE] + at.vectors[PEEP_FORGET] * state.c : z[FORGET_GATE]);
    z[CANDIDATE] = hyperbolic_tangent(z[CANDIDATE]);
    state.c = z[FORGET_GATE] * state.c + z[INPUT_GATE] * z[CANDIDATE];
    z[OUTPUT_GATE] = logistic(PEEPHOLES ? z[OUTPUT_GATE] + at.vectors[PEEP_OUTPUT] * state.c : z[OUTPUT_GATE]);
    state.h = z[OUTPUT_GATE] * (CELL_TANH ? hyperbolic_tangent(state.c) : state.c);
    UNROLLED(k, GATES) store(z[k], s->gates + (row * GATES + k) * units + at.unit, at.available);
  }
  store(active ? state.h : 0.0f, y + row * s->layout.y_stride + at.unit, at.available);
  store(state.h, state_after(s->layout, s->hiddens, s->hn, at.example, step) + at.unit, at.available);
  store(state.c, state_after(s->layout, s->cells, s->cn, at.example, step) + at.unit, at.available);
  return state;
}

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
    if (PEEPHOLES) dc += dz[OUTPUT_GATE] * at.vectors[PEEP_OUTPUT];
    dz[INPUT_GATE] = dc * g * i * (1.0f - i);
    dz[FORGET_GATE] = dc * record.before * f * (1.0f - f);
    dz[CANDIDATE] = dc * i * (1.0f - g * g);
    dc *= f;
    if (PEEPHOLES) {
      dc += dz[INPUT_GATE] * at.vectors[PEEP_INPUT] + dz[FORGET_GATE] * at.vectors[PEEP_FORGET];
      const floatv dpeep[] = {dz[INPUT_GATE] * record.before, dz[FORGET_GATE] * record.before,
                              dz[OUTPUT_GATE] * record.after};
      UNROLLED(k, CELL_VECTORS) add_to_row(dpeep[k], d->dvectors, at.example * CELL_VECTORS + k, units, at);
    }
    carried->h = 0.0f;
    carried->c = dc;
    if (d->has_dbias)
      UNROLLED(k, GATES) add_to_row(dz[k], d->dbias, at.example * GATES + k, units, at);
  }
  UNROLLED(k, GATES) store(dz[k], d->dgates + (row * GATES + k) * units + at.unit, at.available);
  return result;
}
