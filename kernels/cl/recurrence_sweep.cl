/* A recurrent layer under the cpu preset: each work-item carries its share of the sequences through time, against
 * recurrent weights that are packed once. */
#include "common.cl"
#include "functions.cl"
#include "recurrence_cell.cl"
#include "tile.cl"
#include "sweep_plan.h"

/* Going forward, a block is the fewest vectors of units whose gates fill whole panels. */
#define BLOCK_VECTORS (GATES % TILE_VECTORS == 0 ? 1 : TILE_VECTORS)
#define BLOCK_UNITS (BLOCK_VECTORS * WIDTH)
#define PANELS_A_BLOCK (BLOCK_VECTORS * GATES / TILE_VECTORS)

/* Sequences that go through time together, few enough for their states to stay in cache. */
#define BAND (16 * TILE_ROWS)

/* A work-item packs PANEL units of one direction. */
#define PACKING_PARAMETERS IN(float, first_w_hh), IN(float, second_w_hh), int units, OUT(floatv, packed)
#define PACKED_DIRECTION (GROUP_INDEX / divide_up(units, PANEL))
#define PACKED_UNIT (GROUP_INDEX % divide_up(units, PANEL) * PANEL)

/* The panels hold the gates of one vector of units after another, for each element of the state. */
KERNEL pack_for_forward(PACKING_PARAMETERS) {
  global const float *w_hh = PACKED_DIRECTION ? SEEK(second_w_hh) : SEEK(first_w_hh);
  for (int column = 0; column < TILE_VECTORS * GATES; column++) {
    const int unit = PACKED_UNIT + column / GATES * WIDTH;
    global floatv *panel = packed + (GROUP_INDEX * GATES + column / TILE_VECTORS) * units * TILE_VECTORS;
    for (int p = 0; p < units; p += WIDTH) {
      floatv block[WIDTH];
      load_transposed(block, w_hh + (column % GATES * units + unit) * units + p, units, units - unit, units - p);
      UNROLLED(i, WIDTH)
        if (p + i < units) panel[(p + i) * TILE_VECTORS + column % TILE_VECTORS] = block[i];
    }
  }
}

KERNEL pack_for_backward(PACKING_PARAMETERS) {
  global const float *w_hh = PACKED_DIRECTION ? SEEK(second_w_hh) : SEEK(first_w_hh);
  for (int p = 0; p < GATES * units; p++)
    UNROLLED(j, TILE_VECTORS) {
      const int unit = PACKED_UNIT + j * WIDTH;
      look_ahead(w_hh + (long)(p + 8) * units + unit);
      packed[(GROUP_INDEX * GATES * units + p) * TILE_VECTORS + j] = load(w_hh + p * units + unit, units - unit);
    }
}

typedef struct {
  int direction;
  int begin, end;             /* examples */
  int first_unit, unit_count; /* in whole panels, but for the layer's last */
} assignment;

INLINE assignment assign(recurrence_layout layout, sweep_plan plan) {
  const int unit_part = GROUP_INDEX % plan.unit_parts;
  const long batch_part = GROUP_INDEX / plan.unit_parts % plan.batch_parts;
  const int panels = divide_up(layout.units, PANEL);
  const int first_unit = panels * unit_part / plan.unit_parts * PANEL;
  const int end_unit = min(panels * (unit_part + 1) / plan.unit_parts * PANEL, layout.units);
  const assignment own = {GROUP_INDEX / (plan.unit_parts * plan.batch_parts),
                          layout.batch * batch_part / plan.batch_parts,
                          layout.batch * (batch_part + 1) / plan.batch_parts, first_unit, end_unit - first_unit};
  return own;
}

/* Odd steps go through the units from the end, and so begin on the weights that are still in cache. */
INLINE int heading_of(int step) { return step % 2 ? -1 : 1; }

INLINE int unit_at(assignment own, int step, int turn, int block_units) {
  const int last_turn = divide_up(own.unit_count, block_units) - 1;
  return own.first_unit + (heading_of(step) < 0 ? last_turn - turn : turn) * block_units;
}

/* Large weights come from the last-level cache at every step. The first two tiles on a panel each ask for half of what
 * follows, which spreads the traffic over the arithmetic. A tile of few rows has too little of that, and leaves it to
 * the processor. */
#define DEFINE_RECURRENT_TILE(name, rows)                                                                              \
  TILE_FUNCTION name(floatv zero, floatv *tile, global const float *a, long stride, global const floatv *panel,        \
                     global const float *coming, int depth) {                                                          \
    MULTIPLY_TILE_AND(tile, zero, rows, TILE_VECTORS, depth, a[i * stride + p], panel[p * TILE_VECTORS + j],           \
                      UNROLLED(line, rows > 3 ? (PANEL + 31) / 32 : 0)                                                 \
                          look_ahead(coming + p * (PANEL / 2) + 16 * line));                                           \
  }
#define COMING(panel, panels_ahead, depth, tile_index)                                                                 \
  ((global const float *)(panel) + (long)(2 * (panels_ahead) + min(tile_index, 1)) * (depth) * (PANEL / 2))
DEFINE_FOR_ROW_COUNTS(DEFINE_RECURRENT_TILE, recurrent_tile)

INLINE void look_ahead_to_cell(const sequences *s, int example, int step, int unit, global float *y) {
  const int units = s->layout.units;
  const int row = row_of(s->layout, example, step);
  UNROLLED(k, GATES) look_ahead(s->gates + (row * GATES + k) * units + unit);
  look_ahead(y + row * s->layout.y_stride + unit);
  look_ahead(state_after(s->layout, s->hiddens, s->hn, example, step) + unit);
  look_ahead((IS_GRU ? s->cells + row * units : state_after(s->layout, s->cells, s->cn, example, step)) + unit);
}

/* Takes a block of units through a step, for the examples from `begin` to `end`. */
INLINE void advance_block(const sequences *s, global const floatv *packed, int begin, int end, int step, int unit,
                          global float *y) {
  const int units = s->layout.units;
  const int vectors = min(divide_up(units - unit, WIDTH), BLOCK_VECTORS);
  for (int first = begin, rows, index = 0; first < end; first += rows, index++) {
    rows = rows_for_tile(end - first);
    floatv tiles[PANELS_A_BLOCK][TILE_ROWS * TILE_VECTORS];
    for (int i = 0; i < rows; i++)
      for (int at = unit; at < unit + vectors * WIDTH && unit % 16 == 0; at += 16)
        look_ahead_to_cell(s, first + i, step, at, y);
    for (int part = 0; part < divide_up(vectors * GATES, TILE_VECTORS); part++) {
      global const floatv *panel = packed + (unit / BLOCK_UNITS * PANELS_A_BLOCK + part) * units * TILE_VECTORS;
      CALL_FOR_ROW_COUNT(recurrent_tile, rows,
                         (0.0f, tiles[part], s->hiddens + row_of(s->layout, first, step) * units,
                          s->layout.frames * units, panel,
                          COMING(panel, heading_of(step) * PANELS_A_BLOCK, units, index), units));
    }
    for (int i = 0; i < rows; i++)
      for (int vector = 0; vector < vectors; vector++) {
        gate_values z;
        UNROLLED(k, GATES) {
          const uint column = vector * GATES + k;
          z.of[k] = tiles[column / TILE_VECTORS][i * TILE_VECTORS + column % TILE_VECTORS];
        }
        advance_cell(s, first + i, step, unit + vector * WIDTH, z, y);
      }
  }
}

KERNEL sweep_forward(SEQUENCE_PARAMETERS(first_), SEQUENCE_PARAMETERS(second_), OUT(float, y), IN(floatv, packed),
                     sweep_plan plan, int first_step) {
  const assignment own = assign(first_layout, plan);
  const sequences s = own.direction ? SEQUENCES_OF(second_) : SEQUENCES_OF(first_);
  SEEK(y);
  y += own.direction * s.layout.units;
  packed += own.direction * plan.packed_vectors;
  for (int band = own.begin; band < own.end; band += BAND)
    for (int step = first_step; step < first_step + plan.steps; step++)
      for (int turn = 0; turn * BLOCK_UNITS < own.unit_count; turn++)
        advance_block(&s, packed, band, min(band + BAND, own.end), step, unit_at(own, step, turn, BLOCK_UNITS), y);
}

/* What rewind_cell will want for PANEL units. */
INLINE void look_back_to_cells(const sequences *s, const gradients *d, int example, int step, int unit) {
  const int units = s->layout.units;
  const int row = row_of(s->layout, example, step);
  for (int at = unit; at < unit + PANEL; at += 16) {
    UNROLLED(k, GATES) {
      look_ahead(s->gates + (row * GATES + k) * units + at);
      look_ahead(d->dgates + (row * GATES + k) * units + at);
    }
    look_ahead(s->cells + row * units + at);
    look_ahead(d->dy + row * s->layout.y_stride + at);
  }
}

/* Takes PANEL units back through a step, with what the step after it hands back through the weights. Step -1 stands for
 * the initial states, which only receive. */
INLINE void rewind_panel(const sequences *s, const gradients *d, global const floatv *packed, int begin, int end,
                         int step, int unit) {
  const int units = s->layout.units;
  const int depth = GATES * units;
  const bool is_last = step + 1 == s->layout.frames;
  global const floatv *panel = packed + unit / WIDTH * depth;
  for (int first = begin, rows, index = 0; first < end; first += rows, index++) {
    floatv tile[TILE_ROWS * TILE_VECTORS];
    rows = rows_for_tile(end - first);
    for (int i = 0; i < rows && step >= 0; i++) look_back_to_cells(s, d, first + i, step, unit);
    CALL_FOR_ROW_COUNT(recurrent_tile, rows,
                       (0.0f, tile, d->dgates + (is_last ? 0 : row_of(s->layout, first, step + 1)) * depth,
                        s->layout.frames * depth, panel, COMING(panel, heading_of(step), depth, index),
                        is_last ? 0 : depth));
    for (int i = 0; i < rows; i++)
      for (int j = 0, at = unit; j < TILE_VECTORS && at < units; j++, at += WIDTH) {
        if (step >= 0)
          rewind_cell(s, d, first + i, step, at, tile[i * TILE_VECTORS + j]);
        else
          store_or_add(tile[i * TILE_VECTORS + j], d->dh + (first + i) * units + at, units - at, true);
      }
  }
}

KERNEL sweep_backward(SEQUENCE_PARAMETERS(first_), GRADIENT_PARAMETERS(first_), SEQUENCE_PARAMETERS(second_),
                      GRADIENT_PARAMETERS(second_), IN(floatv, packed), sweep_plan plan, int first_step) {
  const assignment own = assign(first_layout, plan);
  const sequences s = own.direction ? SEQUENCES_OF(second_) : SEQUENCES_OF(first_);
  const gradients d = own.direction ? GRADIENTS_OF(second_) : GRADIENTS_OF(first_);
  packed += own.direction * plan.packed_vectors;
  for (int band = own.begin; band < own.end; band += BAND)
    for (int step = first_step; step > first_step - plan.steps; step--)
      for (int turn = 0; turn * PANEL < own.unit_count; turn++)
        rewind_panel(&s, &d, packed, band, min(band + BAND, own.end), step, unit_at(own, step, turn, PANEL));
}
