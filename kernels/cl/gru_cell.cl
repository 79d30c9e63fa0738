/* A GRU's part of recurrence_cell.cl. `vectors` is the recurrent bias. `cells` keeps the candidate's recurrent term,
 * which the reset gate scales. */

enum { RESET_GATE, UPDATE_GATE, CANDIDATE };

typedef struct {
  floatv h;
} cell_state;

INLINE cell_state read_state(const sequences *s, cell at, int step) {
  const int place = row_of(s->layout, at.example, step) * s->layout.units + at.unit;
  const cell_state found = {load(s->hiddens + place, at.available)};
  return found;
}

INLINE cell_state advance(const sequences *s, cell at, int step, cell_state state, gate_values projected,
                          gate_values recurrent, global float *y) {
  const int units = s->layout.units;
  const int row = row_of(s->layout, at.example, step);
  const bool active = is_active(s, at, step);
  if (active) {
    floatv z[GATES];
    UNROLLED(k, GATES) recurrent.of[k] += at.vectors[k];
    z[RESET_GATE] = logistic(projected.of[RESET_GATE] + recurrent.of[RESET_GATE]);
    z[UPDATE_GATE] = logistic(projected.of[UPDATE_GATE] + recurrent.of[UPDATE_GATE]);
    z[CANDIDATE] = hyperbolic_tangent(projected.of[CANDIDATE] + z[RESET_GATE] * recurrent.of[CANDIDATE]);
    state.h = z[CANDIDATE] + z[UPDATE_GATE] * (state.h - z[CANDIDATE]);
    UNROLLED(k, GATES) store(z[k], s->gates + (row * GATES + k) * units + at.unit, at.available);
    store(recurrent.of[CANDIDATE], s->cells + row * units + at.unit, at.available);
  }
  store(active ? state.h : 0.0f, y + row * s->layout.y_stride + at.unit, at.available);
  store(state.h, state_after(s->layout, s->hiddens, s->hn, at.example, step) + at.unit, at.available);
  return state;
}

typedef struct {
  gate_values gates;
  floatv before, recurrent_term;
  floatv dy;
} step_record;

INLINE step_record read_record(const sequences *s, const gradients *d, cell at, int step) {
  const int row = row_of(s->layout, at.example, step);
  const int place = row * s->layout.units + at.unit;
  const step_record found = {read_gates(s, at, step), load(s->hiddens + place, at.available),
                             load(s->cells + place, at.available),
                             d->has_dy ? load(d->dy + row * s->layout.y_stride + at.unit, at.available) : 0.0f};
  return found;
}

INLINE cell_state read_carried(const sequences *s, const gradients *d, cell at) {
  const cell_state found = {load(d->dh + at.example * s->layout.units + at.unit, at.available)};
  return found;
}

INLINE void write_carried(const sequences *s, const gradients *d, cell at, cell_state carried) {
  store(carried.h, d->dh + at.example * s->layout.units + at.unit, at.available);
}

INLINE gate_values rewind(const sequences *s, const gradients *d, cell at, int step, step_record record,
                          cell_state *carried) {
  gate_values dprojected = {{0.0f}};
  gate_values drecurrent = {{0.0f}};
  if (is_active(s, at, step)) {
    const floatv r = record.gates.of[RESET_GATE];
    const floatv z = record.gates.of[UPDATE_GATE];
    const floatv n = record.gates.of[CANDIDATE];
    const floatv dh = carried->h + record.dy;

    dprojected.of[CANDIDATE] = dh * (1.0f - z) * (1.0f - n * n);
    dprojected.of[UPDATE_GATE] = dh * (record.before - n) * z * (1.0f - z);
    dprojected.of[RESET_GATE] = dprojected.of[CANDIDATE] * record.recurrent_term * r * (1.0f - r);
    drecurrent = dprojected;
    drecurrent.of[CANDIDATE] *= r;
    carried->h = dh * z;
  }
  UNROLLED(k, GATES) {
    const int place = (row_of(s->layout, at.example, step) * GATES + k) * s->layout.units + at.unit;
    store(dprojected.of[k], d->dprojected + place, at.available);
    store(drecurrent.of[k], d->dgates + place, at.available);
  }
  return drecurrent;
}
