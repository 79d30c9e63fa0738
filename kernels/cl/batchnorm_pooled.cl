/* Batch normalization, its activation and max pooling in one pass each way, under the gpu preset, for windows that
 * neither overlap nor are padded. The normalized image is never stored. The host defines what batchnorm.cl needs, and
 * TAPS_DOWN, TAPS_ACROSS, and IN_PAIRS if a window's rows can be moved as float2.
 *
 * A group takes a slice of a channel, and a work-item one cell at a time. For each window, `chosen` holds the tap that
 * won, or NO_TAP in padding, and `winners` its standardized input. */
#include "common.cl"
#include "functions.cl"
#include "reduce.cl"
#include "batchnorm_layout.cl"
#include "batchnorm_terms.cl"
#include "batchnorm_pooled.h"

#define TAPS (TAPS_DOWN * TAPS_ACROSS)
#define NO_TAP 255

typedef struct {
  int first_input, output; /* offsets */
  int rows, columns;       /* from the cell's corner to the plane's edges */
  int filled_columns;      /* and to the example's padding */
  bool is_window;
} cell;

#define CELLS_A_SLICE divide_up(pooled.examples *pooled.cells.value, layout.slices)
#define FOR_CELLS(index)                                                                                               \
  for (int channel = BLOCK, index = SLICE * CELLS_A_SLICE + LANE,                                                      \
           index##_end = min((SLICE + 1) * CELLS_A_SLICE, pooled.examples * pooled.cells.value);                       \
       index < index##_end; index += GROUP)
#define CELL_AT(index) find_cell(pooled, layout.channels, channel, index, lengths, HAS(lengths))

INLINE cell find_cell(pooled_layout pooled, int channels, int channel, int index, global const int *lengths,
                      bool ragged) {
  const int example = quotient(index, pooled.cells), within_plane = index - example * pooled.cells.value;
  const int i = quotient(within_plane, pooled.cells_across), j = within_plane - i * pooled.cells_across.value;
  const int plane = example * channels + channel, top = i * TAPS_DOWN, left = j * TAPS_ACROSS;
  const cell found = {(plane * pooled.height + top) * pooled.width + left,
                      (plane * pooled.windows_down + i) * pooled.windows_across + j,
                      pooled.height - top,
                      pooled.width - left,
                      (ragged ? lengths[example] : pooled.width) - left,
                      i < pooled.windows_down && j < pooled.windows_across};
  return found;
}

INLINE void read_cell(float values[TAPS], global const float *x, cell at, int width) {
  UNROLLED(tap, TAPS) values[tap] = 0.0f;
  UNROLLED(u, TAPS_DOWN) {
    global const float *row = x + at.first_input + u * width;
#if IN_PAIRS
    const float2 pair = u < at.rows ? *(global const float2 *)row : (float2)0.0f;
    values[2 * u] = pair.s0;
    values[2 * u + 1] = pair.s1;
#else
    UNROLLED(v, TAPS_ACROSS)
      if (u < at.rows && v < at.columns) values[u * TAPS_ACROSS + v] = row[v];
#endif
  }
}

INLINE void write_cell(const float values[TAPS], global float *dx, cell at, int width) {
  UNROLLED(u, TAPS_DOWN) {
    global float *row = dx + at.first_input + u * width;
#if IN_PAIRS
    if (u < at.rows) *(global float2 *)row = (float2)(values[2 * u], values[2 * u + 1]);
#else
    UNROLLED(v, TAPS_ACROSS)
      if (u < at.rows && v < at.columns) row[v] = values[u * TAPS_ACROSS + v];
#endif
  }
}

KERNEL normalize_and_pool(NORMALIZED_INPUT, pooled_layout pooled, IN(float, slices), IN(float, given_mean),
                          IN(float, given_variance), OUT(float, moments), OUT(float, y), OUT(float, winners),
                          OUT(uchar, chosen)) {
  local float shared[GROUP];
  SEEK(x), SEEK(lengths), SEEK(weight), SEEK(bias), SEEK(given_mean), SEEK(given_variance);
#if GIVEN
  const channel_moments m = {channel_load(given_mean), 0.0f, channel_load(given_variance)};
#else
  const channel_moments m = combine(slices, layout, share, shared);
#endif
  save_moments(m, moments, layout);
  const channel_terms c = terms_of(m, layout, weight, bias, eps);
  FOR_CELLS(index) {
    const cell at = CELL_AT(index);
    if (!at.is_window) continue;
    float inputs[TAPS], best = 0.0f, winner = 0.0f;
    int best_tap = NO_TAP;
    read_cell(inputs, x, at, pooled.width);
    UNROLLED(tap, TAPS) {
      const float standard = standardized(inputs[tap], c), value = output(standard, c);
      const bool wins = at.filled_columns >= TAPS_ACROSS && (tap == 0 || value > best || value != value);
      best = wins ? value : best;
      winner = wins ? standard : winner;
      best_tap = wins ? tap : best_tap;
    }
    y[at.output] = best;
    if (!HAS(chosen)) continue;
    winners[at.output] = winner;
    chosen[at.output] = best_tap;
  }
}

/* Only winners have a gradient, so the sums need nothing of the image's size. */
KERNEL sum_winners(NORMALIZED_INPUT, pooled_layout pooled, IN(float, moments), IN(float, dy), IN(float, winners),
                   OUT(float, slices)) {
  local float shared[GROUP];
  SEEK(lengths), SEEK(weight), SEEK(bias), SEEK(dy);
  const channel_terms c = saved_terms(moments, layout, weight, bias, eps);
  float plain = 0.0f, weighted = 0.0f;
  FOR_CELLS(index) {
    const cell at = CELL_AT(index);
    if (!at.is_window || at.filled_columns < TAPS_ACROSS) continue;
    const float standard = winners[at.output], d = before_activation(output(standard, c), dy[at.output], ACTIVATION);
    plain += d;
    weighted += d * standard;
  }
  plain = channel_sum(plain, shared);
  weighted = channel_sum(weighted, shared);
  slice_store(plain, slices, PLAIN), slice_store(weighted, slices, WEIGHTED);
}

KERNEL unpool_and_normalize_backward(NORMALIZED_INPUT, pooled_layout pooled, IN(float, moments), IN(float, dy),
                                     IN(uchar, chosen), IN(float, slices), SINK(dx), SINK(dweight), SINK(dbias)) {
  local float shared[GROUP];
  SEEK(x), SEEK(lengths), SEEK(weight), SEEK(bias), SEEK(dy), SEEK(dx), SEEK(dweight), SEEK(dbias);
  const channel_terms c = saved_terms(moments, layout, weight, bias, eps);
  float plain = 0.0f, weighted = 0.0f;
  FOR_SLICES(s) plain += slice_load(slices, PLAIN, s), weighted += slice_load(slices, WEIGHTED, s);
  plain = channel_sum(plain, shared);
  weighted = channel_sum(weighted, shared);
  POUR_AFFINE_GRADIENTS(c, plain, weighted);
  if (!HAS(dx)) return;

  FOR_CELLS(index) {
    const cell at = CELL_AT(index);
    const int best_tap = at.is_window ? chosen[at.output] : NO_TAP;
    const float gradient = at.is_window ? dy[at.output] : 0.0f;
    float inputs[TAPS], results[TAPS];
    read_cell(inputs, x, at, pooled.width);
    UNROLLED(tap, TAPS) results[tap] = 0.0f;
    if (dx_adds) read_cell(results, dx, at, pooled.width);
    UNROLLED(tap, TAPS) {
      const float standard = standardized(inputs[tap], c);
      const float d = tap == best_tap ? before_activation(output(standard, c), gradient, ACTIVATION) : 0.0f;
      if (tap % TAPS_ACROSS < at.filled_columns) results[tap] += input_gradient(d, standard, c, share, plain, weighted);
    }
    write_cell(results, dx, at, pooled.width);
  }
}
