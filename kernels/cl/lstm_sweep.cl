/* An LSTM under the cpu preset: each work-item carries its share of the sequences through all of time, against
 * recurrent weights that are packed once. */
#include "common.cl"
#include "functions.cl"
#include "lstm_cell.cl"
#include "tile.cl"

#define PANELS_A_BLOCK (GATES / TILE_VECTORS)

/* A block is one vector of units. Its panels hold that vector's four gates, for each element of the state. */
KERNEL pack_for_forward(IN(float, w_hh), int units, OUT(floatv, packed)) {
  SEEK(w_hh);
  const int unit = GROUP_INDEX * WIDTH;
  for (int k = 0; k < GATES; k++)
    for (int p = 0; p < units; p += WIDTH) {
      global floatv *panel = packed + (GROUP_INDEX * PANELS_A_BLOCK + k / TILE_VECTORS) * units * TILE_VECTORS;
      floatv block[WIDTH];
      load_transposed(block, w_hh + (k * units + unit) * units + p, units, units - unit, units - p);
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

#define DEFINE_RECURRENT_TILE(name, rows)                                                                              \
  TILE_FUNCTION name(floatv zero, floatv *tile, global const float *a, long stride, global const floatv *panel,        \
                     int depth) {                                                                                      \
    MULTIPLY_TILE(tile, zero, rows, TILE_VECTORS, depth, a[i * stride + p], panel[p * TILE_VECTORS + j]);              \
  }
DEFINE_FOR_ROW_COUNTS(DEFINE_RECURRENT_TILE, recurrent_tile)

KERNEL sweep_forward(SEQUENCE_PARAMETERS, OUT(float, y), IN(floatv, packed)) {
  FIND_SEQUENCES(s);
  SEEK(y);
  const int units = layout.units, begin = share_edge(layout.batch, 0), end = share_edge(layout.batch, 1);
  for (int step = 0; step < layout.frames; step++)
    for (int unit = 0; unit < units; unit += WIDTH)
      for (int first = begin, rows; first < end; first += rows) {
        rows = rows_for_tile(end - first);
        for (int i = 0; i < rows; i++)
          UNROLLED(k, GATES) look_ahead(gates + (row_of(layout, first + i, step) * GATES + k) * units + unit);
        floatv tiles[PANELS_A_BLOCK][TILE_ROWS * TILE_VECTORS];
        for (int part = 0; part < PANELS_A_BLOCK; part++)
          CALL_FOR_ROW_COUNT(recurrent_tile, rows,
                             (0.0f, tiles[part], hiddens + row_of(layout, first, step) * units, layout.frames * units,
                              packed + (unit / WIDTH * PANELS_A_BLOCK + part) * units * TILE_VECTORS, units));
        for (int i = 0; i < rows; i++) {
          floatv z[GATES];
          UNROLLED(k, GATES) z[k] = tiles[k / TILE_VECTORS][i * TILE_VECTORS + k % TILE_VECTORS];
          advance_cell(&s, first + i, step, unit, z, y);
        }
      }
}

KERNEL sweep_backward(SEQUENCE_PARAMETERS, GRADIENT_PARAMETERS, IN(floatv, packed)) {
  FIND_SEQUENCES(s);
  FIND_GRADIENTS(d);
  const int units = layout.units, depth = GATES * units, begin = share_edge(layout.batch, 0),
            end = share_edge(layout.batch, 1);
  for (int step = layout.frames - 1; step >= 0; step--) {
    for (int example = begin; example < end; example++)
      for (int unit = 0; unit < units; unit += WIDTH) rewind_cell(&s, &d, example, step, unit);
    for (int unit = 0; unit < units; unit += PANEL)
      for (int first = begin, rows; first < end; first += rows) {
        floatv tile[TILE_ROWS * TILE_VECTORS];
        rows = rows_for_tile(end - first);
        CALL_FOR_ROW_COUNT(recurrent_tile, rows,
                           (0.0f, tile, dgates + row_of(layout, first, step) * depth, layout.frames * depth,
                            packed + unit / WIDTH * depth, depth));
        for (int i = 0; i < rows; i++)
          UNROLLED(j, TILE_VECTORS)
            store_or_add(tile[i * TILE_VECTORS + j], dh + (first + i) * units + unit + j * WIDTH,
                         units - unit - j * WIDTH, true);
      }
  }
}
