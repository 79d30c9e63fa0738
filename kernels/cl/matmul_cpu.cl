/* c = activation(a b + bias) under the cpu preset. A work-item makes one block of c. It packs a slab of b into panels,
 * which stay in the second-level cache, and runs each few rows of a along them from the first. */
#include "common.cl"
#include "functions.cl"
#include "tile.cl"
#include "matmul_cpu.h"

/* Panel j begins `room` rows after panel j - 1. */
INLINE void pack_panels(local floatv *panels, int room, global const float *b, int stride, bool transposed, int depth,
                        int columns) {
  const int vectors = divide_up(columns, PANEL) * TILE_VECTORS;
#define PACKED(v, p) panels[((v) / TILE_VECTORS * room + (p)) * TILE_VECTORS + (v) % TILE_VECTORS]
  if (!transposed) {
    for (int p = 0; p < depth; p++)
      for (int v = 0; v < vectors; v += TILE_VECTORS) {
        look_ahead(b + (long)(p + 4) * stride + v * WIDTH);
        UNROLLED(j, TILE_VECTORS)
          (&PACKED((uint)v, p))[j] = load(b + p * stride + (v + j) * WIDTH, columns - (v + j) * WIDTH);
      }
    return;
  }
  for (int v = 0; v < vectors; v++)
    for (int p = 0; p < depth; p += WIDTH) {
      floatv block[WIDTH];
      load_transposed(block, b + v * WIDTH * stride + p, stride, columns - v * WIDTH, depth - p);
      UNROLLED(i, WIDTH) PACKED(v, p + i) = block[i];
    }
}

/* A transposed a has each step of k in another cache line, so a band of tiles copies its rows together first. */
#define BAND_TILES 8
#define BAND_ROWS (BAND_TILES * TILE_ROWS)
#define STEP_VECTORS ((TILE_ROWS + WIDTH - 1) / WIDTH)

INLINE void pack_band(floatv band[BAND_TILES][STRIDED_SLAB][STEP_VECTORS], global const float *a, int stride, int depth,
                      int rows) {
  for (int p = 0; p < depth; p++, a += stride) {
    UNROLLED(line, BAND_ROWS / 16 + 1) look_ahead(a + 8L * stride + 16 * line);
    UNROLLED(t, BAND_TILES)
      UNROLLED(j, STEP_VECTORS) band[t][p][j] = load(a + t * TILE_ROWS + j * WIDTH, rows - t * TILE_ROWS - j * WIDTH);
  }
}

/* Rows past the edge repeat the last, and are not stored. */
#define DEFINE_TILES(name, vectors)                                                                                    \
  TILE_FUNCTION name##_of_rows(floatv zero, floatv *tile, global const float *a, long stride, int rows,                \
                               local const floatv *panel, int depth) {                                                 \
    global const float *row[TILE_ROWS];                                                                                \
    UNROLLED(i, TILE_ROWS) row[i] = a + min(i, rows - 1) * stride;                                                     \
    MULTIPLY_TILE(tile, zero, TILE_ROWS, vectors, depth, row[i][p], panel[p * TILE_VECTORS + j]);                      \
  }                                                                                                                    \
  TILE_FUNCTION name##_of_band(floatv zero, floatv *tile, const float *a, local const floatv *panel, int depth) {      \
    MULTIPLY_TILE(tile, zero, TILE_ROWS, vectors, depth, a[p * STEP_VECTORS * WIDTH + i],                              \
                  panel[p * TILE_VECTORS + j]);                                                                        \
  }

DEFINE_TILES(narrow_tile, 1)
DEFINE_TILES(half_tile, TILE_VECTORS / 2)
DEFINE_TILES(full_tile, TILE_VECTORS)
#define CALL_FOR_COLUMNS(kind, columns, arguments)                                                                     \
  (columns > PANEL / 2 ? full_tile_##kind arguments                                                                    \
   : columns > WIDTH   ? half_tile_##kind arguments                                                                    \
                       : narrow_tile_##kind arguments)

INLINE void store_tile(const floatv *tile, global float *c, int stride, int rows, int columns, bool add,
                       global const float *bias, bool has_bias, int activation) {
  if (rows == TILE_ROWS && columns >= PANEL && activation <= RELU) {
    const floatv least = activation == RELU ? 0.0f : -INFINITY;
    UNROLLED(j, TILE_VECTORS) {
      const floatv shift = has_bias ? load_whole(global, bias + j * WIDTH) : 0.0f;
      UNROLLED(i, TILE_ROWS) {
        global float *out = c + (long)i * stride + j * WIDTH;
        const floatv sum = tile[i * TILE_VECTORS + j] + shift;
        store_whole(global, at_least(add ? sum + load_whole(global, out) : sum, least), out);
      }
    }
    return;
  }
  for (int j = 0; j * WIDTH < min(columns, PANEL); j++) {
    const int available = columns - j * WIDTH;
    const floatv shift = has_bias ? load(bias + j * WIDTH, available) : 0.0f;
    for (int i = 0; i < rows; i++) {
      global float *out = c + i * stride + j * WIDTH;
      const floatv sum = tile[i * TILE_VECTORS + j] + shift;
      store(activated(add ? sum + load(out, available) : sum, activation), out, available);
    }
  }
}

/* Where block `index` of `blocks` begins, in a range that is divided in whole `units`. */
INLINE int block_edge(int index, int blocks, int count, int unit) {
  return min((int)((long)divide_up(count, unit) * index / blocks) * unit, count);
}

KERNEL matmul(int m, int n, int k, IN(float, a), int a_stride, int a_transposed, IN(float, b), int b_stride,
              int b_transposed, SINK(c), int c_stride, IN(float, bias), int activation, product_blocks blocks,
              local floatv *panels) {
  SEEK(a), SEEK(b), SEEK(c), SEEK(bias);
  const int down = GROUP_INDEX / blocks.across;
  const int across = GROUP_INDEX % blocks.across;
  const int top = block_edge(down, blocks.down, m, TILE_ROWS);
  const int bottom = block_edge(down + 1, blocks.down, m, TILE_ROWS);
  const int left = block_edge(across, blocks.across, n, PANEL);
  const int right = block_edge(across + 1, blocks.across, n, PANEL);
  floatv band[BAND_TILES][STRIDED_SLAB][STEP_VECTORS], tile[TILE_ROWS * TILE_VECTORS];

  for (int p = 0; p == 0 || p < k; p += blocks.slab) {
    const int depth = min(k - p, blocks.slab);
    const bool last = p + depth == k;
    pack_panels(panels, blocks.slab, b + (b_transposed ? left * b_stride + p : p * b_stride + left), b_stride,
                b_transposed, depth, right - left);
    for (int row = top, in_band = 0; row < bottom; row += TILE_ROWS, in_band = (in_band + 1) % BAND_TILES) {
      const int rows = min(bottom - row, TILE_ROWS);
      if (a_transposed && in_band == 0) pack_band(band, a + p * a_stride + row, a_stride, depth, m - row);
      local const floatv *panel = panels;
      for (int column = left; column < right; column += PANEL, panel += blocks.slab * TILE_VECTORS) {
        global float *out = c + row * c_stride + column;
        UNROLLED(i, TILE_ROWS)
          UNROLLED(line, PANEL / 16 + 1) look_ahead(out + (long)i * c_stride + min(16 * line, PANEL - 1));
        if (a_transposed)
          CALL_FOR_COLUMNS(of_band, right - column, (0.0f, tile, (const float *)band[in_band], panel, depth));
        else
          CALL_FOR_COLUMNS(of_rows, right - column, (0.0f, tile, a + row * a_stride + p, a_stride, rows, panel, depth));
        store_tile(tile, out, c_stride, rows, right - column, c_adds || p > 0, bias + column, last && HAS(bias),
                   last ? activation : IDENTITY);
      }
    }
  }
}
