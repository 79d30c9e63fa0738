/* A recurrent layer under the cpu preset: each work-item carries its share of the sequences through all of time,
 * against recurrent weights that are packed once. */
#include "common.cl"
#include "functions.cl"
#include "recurrence_cell.cl"
#include "tile.cl"

#define PANELS_A_BLOCK (GATE_SLOTS / TILE_VECTORS)

/* A block is one vector of units. Its panels hold that vector's gates, for each element of the state. */
KERNEL pack_for_forward(IN(float, w_hh), int units, OUT(floatv, packed)) {
  SEEK(w_hh);
  const int unit = GROUP_INDEX * WIDTH;
  for (int k = 0; k < GATE_SLOTS; k++)
    for (int p = 0; p < units; p += WIDTH) {
      global floatv *panel = packed + (GROUP_INDEX * PANELS_A_BLOCK + k / TILE_VECTORS) * units * TILE_VECTORS;
      floatv block[WIDTH];
      load_transposed(block, w_hh + (k * units + unit) * units + p, units, k < GATES ? units - unit : 0, units - p);
      for (int i = 0; i < min(WIDTH, units - p); i++) panel[(p + i) * TILE_VECTORS + k % TILE_VECTORS] = block[i];
    }
}

KERNEL pack_for_backward(IN(float, w_hh), int units, OUT(floatv, packed)) {
  SEEK(w_hh);
  for (int p = 0; p < GATES * units; p++)
    UNROLLED(j, TILE_VECTORS) {
      const int unit = GROUP_INDEX * PANEL + j * WIDTH;
      packed[(GROUP_INDEX * GATES * units + p) * TILE_VECTORS + j] = load(w_hh + p * units + unit, units - unit);
    }
}

/* Large weights come from the last-level cache at every step. The first two tiles on a panel each ask for half of what
 * follows, which spreads the traffic over the arithmetic. */
#define DEFINE_RECURRENT_TILE(name, rows)                                                                              \
  TILE_FUNCTION name(floatv zero, floatv *tile, global const float *a, long stride, global const floatv *panel,        \
                     global const float *coming, int depth) {                                                          \
    MULTIPLY_TILE_AND(tile, zero, rows, TILE_VECTORS, depth, a[i * stride + p], panel[p * TILE_VECTORS + j],           \
                      UNROLLED(line, (PANEL + 31) / 32) look_ahead(coming + p * (PANEL / 2) + 16 * line));             \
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

KERNEL sweep_forward(SEQUENCE_PARAMETERS(), OUT(float, y), IN(floatv, packed)) {
  const sequences s = SEQUENCES_OF();
  SEEK(y);
  const int units = layout.units;
  const int begin = share_edge(layout.batch, 0);
  const int end = share_edge(layout.batch, 1);
  for (int step = 0; step < layout.frames; step++)
    for (int unit = 0; unit < units; unit += WIDTH)
      for (int first = begin, rows, index = 0; first < end; first += rows, index++) {
        rows = rows_for_tile(end - first);
        for (int i = 0; i < rows && unit % 16 == 0; i++) look_ahead_to_cell(&s, first + i, step, unit, y);
        floatv tiles[PANELS_A_BLOCK][TILE_ROWS * TILE_VECTORS];
        for (int part = 0; part < PANELS_A_BLOCK; part++) {
          global const floatv *panel = packed + (unit / WIDTH * PANELS_A_BLOCK + part) * units * TILE_VECTORS;
          CALL_FOR_ROW_COUNT(recurrent_tile, rows,
                             (0.0f, tiles[part], hiddens + row_of(layout, first, step) * units, layout.frames * units,
                              panel, COMING(panel, PANELS_A_BLOCK, units, index), units));
        }
        for (int i = 0; i < rows; i++) {
          gate_values z;
          UNROLLED(k, GATES) z.of[k] = tiles[k / TILE_VECTORS][i * TILE_VECTORS + k % TILE_VECTORS];
          advance_cell(&s, first + i, step, unit, z, y);
        }
      }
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

KERNEL sweep_backward(SEQUENCE_PARAMETERS(), GRADIENT_PARAMETERS(), IN(floatv, packed)) {
  const sequences s = SEQUENCES_OF();
  const gradients d = GRADIENTS_OF();
  const int units = layout.units;
  const int depth = GATES * units;
  const int begin = share_edge(layout.batch, 0);
  const int end = share_edge(layout.batch, 1);
  for (int step = layout.frames - 1; step >= 0; step--) {
    for (int example = begin; example < end; example++)
      for (int unit = 0; unit < units; unit += WIDTH) rewind_cell(&s, &d, example, step, unit, 0.0f);
    for (int unit = 0; unit < units; unit += PANEL)
      for (int first = begin, rows, index = 0; first < end; first += rows, index++) {
        floatv tile[TILE_ROWS * TILE_VECTORS];
        rows = rows_for_tile(end - first);
        for (int i = 0; i < rows && step > 0; i++) look_back_to_cells(&s, &d, first + i, step - 1, unit);
        global const floatv *panel = packed + unit / WIDTH * depth;
        CALL_FOR_ROW_COUNT(recurrent_tile, rows,
                           (0.0f, tile, dgates + row_of(layout, first, step) * depth, layout.frames * depth, panel,
                            COMING(panel, 1, depth, index), depth));
        for (int i = 0; i < rows; i++)
          UNROLLED(j, TILE_VECTORS)
            store_or_add(tile[i * TILE_VECTORS + j], dh + (first + i) * units + unit + j * WIDTH,
                         units - unit - j * WIDTH, true);
      }
  }
}
