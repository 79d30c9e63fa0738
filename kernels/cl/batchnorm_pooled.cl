/* Batch normalization, its activation and max pooling in one pass each way, under the gpu preset, for windows that
 * neither overlap nor are padded. The normalized image is never stored. The host defines what batchnorm.cl needs, and
 * TAPS_DOWN, TAPS_ACROSS, and IN_PAIRS if a window's rows can be moved in aligned pairs.
 *
 * A group takes a slice of a channel, and a work-item one window at a time. For each window, `chosen` holds the tap
 * that won, or NO_TAP in padding, and `winners` its standardized input. Those two are laid out by channel. */
#include "common.cl"
#include "functions.cl"
#include "reduce.cl"
#include "batchnorm_layout.cl"
#include "batchnorm_terms.cl"
#include "batchnorm_pooled.h"

#define TAPS (TAPS_DOWN * TAPS_ACROSS)
#define NO_TAP 255

#if IN_PAIRS
/* One word of 64 bits, since a compiler may split the load of a float2. */
#define PIECE_LENGTH 2
typedef ulong piece;
#define ELEMENT(word, e) as_float((uint)((word) >> 32 * (e)))
#define PIECE_OF(elements) ((ulong)as_uint((elements)[1]) << 32 | as_uint((elements)[0]))
#else
#define PIECE_LENGTH 1
typedef float piece;
#define ELEMENT(word, e) (word)
#define PIECE_OF(elements) (elements)[0]
#endif

/* The group's slice of a channel's windows or pieces. It starts at a multiple of the group, which keeps reads aligned.
 */
#define FOR_GRID(index, grid)                                                                                          \
  for (int channel = BLOCK, total = pooled.examples * (grid).area.value,                                               \
           stretch = divide_up(total, layout.slices * GROUP) * GROUP, index = SLICE * stretch + LANE,                  \
           index##_end = min((SLICE + 1) * stretch, total);                                                            \
       index < index##_end; index += GROUP)

typedef struct {
  int example, plane, row, column;
  int at; /* in the whole tensor */
} grid_place;

INLINE grid_place place_in(plane_grid grid, int index, int channels, int channel) {
  const int example = quotient(index, grid.area);
  const int within_plane = index - example * grid.area.value;
  const int plane = example * channels + channel;
  const int row = quotient(within_plane, grid.across);
  const grid_place found = {example, plane, row, within_plane - row * grid.across.value,
                            plane * grid.area.value + within_plane};
  return found;
}

#define FILLED_WIDTH(place) (HAS(lengths) ? lengths[(place).example] : pooled.width)
#define IS_WHOLE(window) (((window).column + 1) * TAPS_ACROSS <= FILLED_WIDTH(window))

/* Every other row of windows reads its lower row first. Its upper row then lies beside its neighbour's, so a narrow
 * image's requests are twice as long. */
INLINE void read_window(float values[TAPS], global const float *x, pooled_layout pooled, grid_place window) {
  x += (window.plane * pooled.height + window.row * TAPS_DOWN) * pooled.width + window.column * TAPS_ACROSS;
  const bool upwards = window.row % 2 == 0;
  UNROLLED(v, TAPS_ACROSS / PIECE_LENGTH) {
    piece found[TAPS_DOWN];
    UNROLLED(u, TAPS_DOWN) found[u] = ((global const piece *)(x + (upwards ? TAPS_DOWN - 1 - u : u) * pooled.width))[v];
    UNROLLED(u, TAPS_DOWN) {
      /* Choosing between the elements themselves would index the array, and so put it in scratch memory. */
      const piece straight = found[u];
      const piece mirrored = found[TAPS_DOWN - 1 - u];
      const piece own = upwards ? mirrored : straight;
      UNROLLED(e, PIECE_LENGTH) values[u * TAPS_ACROSS + v * PIECE_LENGTH + e] = ELEMENT(own, e);
    }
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
  const channel_moments m = combine(slices, layout, inverse_count, shared);
#endif
  save_moments(m, moments, layout);
  const channel_terms c = terms_of(m, layout, weight, bias, eps);
  FOR_GRID(index, pooled.windows) {
    const grid_place window = place_in(pooled.windows, index, layout.channels, channel);
    const bool is_whole = IS_WHOLE(window);
    float inputs[TAPS], best = 0.0f, winner = 0.0f;
    int best_tap = NO_TAP;
    read_window(inputs, x, pooled, window);
    UNROLLED(tap, TAPS) {
      const float standard = standardized(inputs[tap], c);
      const float value = output(standard, c);
      const bool wins = is_whole && (tap == 0 || value > best || value != value);
      best = wins ? value : best;
      winner = wins ? standard : winner;
      best_tap = wins ? tap : best_tap;
    }
    y[window.at] = best;
    if (!HAS(chosen)) continue;
    winners[channel * total + index] = winner;
    chosen[channel * total + index] = best_tap;
  }
}

/* Only winners have a gradient, so the sums need nothing of the image's size. */
KERNEL sum_winners(NORMALIZED_INPUT, pooled_layout pooled, IN(float, moments), IN(float, dy), IN(float, winners),
                   OUT(float, slices)) {
  local float shared[GROUP];
  SEEK(lengths), SEEK(weight), SEEK(bias), SEEK(dy);
  const channel_terms c = saved_terms(moments, layout, weight, bias, eps);
  float plain = 0.0f;
  float weighted = 0.0f;
  FOR_GRID(index, pooled.windows) {
    const grid_place window = place_in(pooled.windows, index, layout.channels, channel);
    if (!IS_WHOLE(window)) continue;
    const float standard = winners[channel * total + index];
    const float d = before_activation(output(standard, c), dy[window.at], ACTIVATION);
    plain += d;
    weighted += d * standard;
  }
  plain = channel_sum(plain, shared);
  weighted = channel_sum(weighted, shared);
  slice_store(plain, slices, PLAIN);
  slice_store(weighted, slices, WEIGHTED);
}

KERNEL unpool_and_normalize_backward(NORMALIZED_INPUT, pooled_layout pooled, IN(float, moments), IN(float, dy),
                                     IN(uchar, chosen), IN(float, slices), SINK(dx), SINK(dweight), SINK(dbias)) {
  local float shared[GROUP];
  SEEK(x), SEEK(lengths), SEEK(weight), SEEK(bias), SEEK(dy), SEEK(dx), SEEK(dweight), SEEK(dbias);
  const channel_terms c = saved_terms(moments, layout, weight, bias, eps);
  float plain = 0.0f;
  float weighted = 0.0f;
  add_slices(slices, layout, &plain, &weighted);
  plain = channel_sum(plain, shared);
  weighted = channel_sum(weighted, shared);
  STORE_AFFINE_GRADIENTS(c, plain, weighted);
  if (!HAS(dx)) return;

  FOR_GRID(index, pooled.pieces) {
    const grid_place place = place_in(pooled.pieces, index, layout.channels, channel);
    const int column = place.column * PIECE_LENGTH;
    const int i = (uint)place.row / TAPS_DOWN;
    const int j = (uint)column / TAPS_ACROSS;
    const bool is_pooled = i < pooled.windows_down && j < pooled.windows.across.value;
    const int window = i * pooled.windows.across.value + j;
    const int area = pooled.windows.area.value;
    const int first_tap = (place.row - i * TAPS_DOWN) * TAPS_ACROSS + column - j * TAPS_ACROSS;
    const int best_tap = is_pooled ? chosen[(channel * pooled.examples + place.example) * area + window] : NO_TAP;
    const float gradient = is_pooled ? dy[place.plane * area + window] : 0.0f;
    const piece inputs = ((global const piece *)x)[place.at];
    global piece *out = (global piece *)dx + place.at;
    const piece so_far = dx_adds ? *out : 0;
    float results[PIECE_LENGTH];
    UNROLLED(e, PIECE_LENGTH) {
      const float standard = standardized(ELEMENT(inputs, e), c);
      const float d = first_tap + e == best_tap ? before_activation(output(standard, c), gradient, ACTIVATION) : 0.0f;
      results[e] = ELEMENT(so_far, e);
      if (column + e < FILLED_WIDTH(place))
        results[e] += input_gradient(d, standard, c, inverse_count, plain, weighted);
    }
    *out = PIECE_OF(results);
  }
}
