/* A recurrent layer with all of time in one launch. Sequences are independent, so a group
 * carries SEQUENCES of them in one direction, with a work-item for each cell, and waits for no other group.
 *
 * The states lie in local memory. A work-item keeps its first KEPT_TERMS of the weights in registers, and streams the
 * rest from cache at every step, TERMS_TOGETHER at a time. The host defines those three. */
#include "common.cl"
#include "functions.cl"
#include "recurrence_cell.cl"

/* Room for the terms of SEQUENCES products, and their padding. */
#define STATE_QUADS ((GATES + 1) * GROUP / 4 + SEQUENCES * TERMS_IN_A_BLOCK)

/* A work-item's part in the product of each step. */
typedef struct {
  resident_plan plan;
  int slice, slots; /* the second is the padded depth */
  global const float4 *streamed;
  float4 kept[KEPT_TERMS + 1];
} multiplier;

INLINE void set_up(multiplier *m, resident_plan plan, global const float4 *packed, int direction, local float4 *state) {
  m->plan = plan;
  m->slice = LANE / plan.quads;
  m->slots = plan.slices * plan.terms;
  m->streamed = packed + direction * plan.terms * GROUP + LANE;
  UNROLLED(term, KEPT_TERMS) m->kept[term] = term < plan.terms ? m->streamed[term * GROUP] : (float4)0.0f;
  FOR_LANES(i, STATE_QUADS) state[i] = 0.0f;
  local_barrier();
}

INLINE void add_four_terms(float4 sums[SEQUENCES], local const float4 *terms, int slots, const float4 weights[4]) {
  UNROLLED(e, SEQUENCES) {
    const float4 x = terms[e * (slots / 4)];
    sums[e] += x.s0 * weights[0];
    sums[e] += x.s1 * weights[1];
    sums[e] += x.s2 * weights[2];
    sums[e] += x.s3 * weights[3];
  }
}

/* The whole group calls it. It leaves each work-item's sums in `parts`, which is [SEQUENCES, GROUP]. */
INLINE void multiply_state(const multiplier *m, local const float4 *state, local float4 *parts) {
  local_barrier();
  if (m->slice < m->plan.slices) {
    local const float4 *terms = state + m->slice * (m->plan.terms / 4);
    float4 sums[SEQUENCES];
    UNROLLED(e, SEQUENCES) sums[e] = 0.0f;
    UNROLLED(block, KEPT_TERMS / TERMS_IN_A_BLOCK)
      if (block * TERMS_IN_A_BLOCK < m->plan.terms)
        UNROLLED(i, TERMS_IN_A_BLOCK / 4) {
          const int four = block * (TERMS_IN_A_BLOCK / 4) + i;
          add_four_terms(sums, terms + four, m->slots, m->kept + 4 * four);
        }
    /* The loads are issued together. A loop that could end after any of them would wait for each in turn. */
    _Pragma("unroll 1") for (uint term = KEPT_TERMS; term < m->plan.terms; term += TERMS_TOGETHER) {
      float4 weights[TERMS_TOGETHER];
      UNROLLED(i, TERMS_TOGETHER) weights[i] = m->streamed[(term + i) * GROUP];
      UNROLLED(i, TERMS_TOGETHER / 4) add_four_terms(sums, terms + term / 4 + i, m->slots, weights + 4 * i);
    }
    UNROLLED(e, SEQUENCES) parts[e * GROUP + LANE] = sums[e];
  }
  local_barrier();
}

/* Which cell a work-item has. One that has none is given the first, to read from and never to write. */
typedef struct {
  int direction, sequence, example, unit;
  bool present;
} assignment;

INLINE assignment assign_cell(recurrence_layout layout) {
  const int groups = divide_up(layout.batch, SEQUENCES);
  const int direction = GROUP_INDEX >= groups;
  const int sequence = LANE / layout.units;
  const int example = (GROUP_INDEX - direction * groups) * SEQUENCES + sequence;
  const bool present = sequence < SEQUENCES && example < layout.batch;
  const assignment own = {direction, sequence, present ? example : 0, LANE - sequence * layout.units, present};
  return own;
}

/* Both take at most `steps` from `begin` on. */
KERNEL resident_forward(SEQUENCE_PARAMETERS(first_), SEQUENCE_PARAMETERS(second_), OUT(float, y), IN(float4, packed),
                        resident_plan plan, int steps, int begin) {
  local float4 state[STATE_QUADS], parts[SEQUENCES * GROUP];
  const assignment own = assign_cell(first_layout);
  const sequences s = own.direction ? SEQUENCES_OF(second_) : SEQUENCES_OF(first_);
  SEEK(y);
  y += own.direction * s.layout.units;
  multiplier m;
  set_up(&m, plan, packed, own.direction, state);
  const cell at = find_cell(&s, own.example, own.unit);
  cell_state current;
  if (own.present) current = read_state(&s, at, begin);

  for (int step = begin, end = min(begin + steps, first_layout.frames); step < end; step++) {
    gate_values projected; /* travels during the product */
    if (own.present) {
      projected = read_gates(&s, at, step);
      ((local float *)state)[own.sequence * m.slots + own.unit] = current.h;
    }
    multiply_state(&m, state, parts);
    if (own.present) {
      float4 sum = 0.0f;
      for (int slice = 0; slice < plan.slices; slice++)
        sum += parts[own.sequence * GROUP + slice * plan.quads + own.unit];
      const gate_values recurrent = {{sum.s0, sum.s1, sum.s2, sum.s3}};
      current = advance(&s, at, step, current, projected, recurrent, y);
    }
  }
}

KERNEL resident_backward(SEQUENCE_PARAMETERS(first_), GRADIENT_PARAMETERS(first_), SEQUENCE_PARAMETERS(second_),
                         GRADIENT_PARAMETERS(second_), IN(float4, packed), resident_plan plan, int steps, int begin) {
  local float4 state[STATE_QUADS], parts[SEQUENCES * GROUP];
  const assignment own = assign_cell(first_layout);
  const sequences s = own.direction ? SEQUENCES_OF(second_) : SEQUENCES_OF(first_);
  const gradients d = own.direction ? GRADIENTS_OF(second_) : GRADIENTS_OF(first_);
  multiplier m;
  set_up(&m, plan, packed, own.direction, state);
  const cell at = find_cell(&s, own.example, own.unit);
  const int own_part = (own.sequence * GROUP + own.unit % plan.quads) * 4 + own.unit / plan.quads;
  cell_state carried;
  step_record record;
  if (own.present) {
    carried = read_carried(&s, &d, at);
    record = read_record(&s, &d, at, begin);
  }

  for (int step = begin, end = max(begin - steps, -1); step > end; step--) {
    if (own.present) {
      const gate_values dgates = rewind(&s, &d, at, step, record, &carried);
      UNROLLED(k, GATES) ((local float *)state)[own.sequence * m.slots + k * s.layout.units + own.unit] = dgates.of[k];
      record = read_record(&s, &d, at, max(step - 1, 0)); /* travels during the product */
    }
    multiply_state(&m, state, parts);
    if (own.present) {
#pragma unroll 4
      for (int slice = 0; slice < plan.slices; slice++)
        carried.h += ((local float *)parts)[own_part + slice * plan.quads * 4];
    }
  }
  if (own.present) write_carried(&s, &d, at, carried);
}
