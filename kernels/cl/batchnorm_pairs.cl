/* batchnorm_pooled.cl's kernels for the cpu preset, and for windows of 2 by 2, whose columns a vector can shuffle into
 * place. `winners` holds each window's winning input, laid out as the result. Going backward, the first tap that equals
 * it is the one that won, so there is no `chosen`. */
#include "common.cl"
#include "functions.cl"
#include "reduce.cl"
#include "batchnorm_layout.cl"
#include "batchnorm_terms.cl"
#include "batchnorm_pooled.h"

#define TAPS 4

/* A pair of an image's rows, of which the last may be alone. */
typedef struct {
  int input, output; /* where it begins */
  int rows, filled;
  int whole_windows;
} row_pair;

INLINE int pairs_an_image(pooled_layout pooled) { return divide_up(pooled.height, 2); }

#define FOR_ROW_PAIRS(index)                                                                                           \
  for (int total = pooled.examples * pairs_an_image(pooled), stretch = divide_up(total, layout.slices),                \
           index = SLICE * stretch;                                                                                    \
       index < min((SLICE + 1) * stretch, total); index++)

INLINE row_pair find_pair(pooled_layout pooled, channel_layout layout, int index, global const int *lengths,
                          bool ragged) {
  const int example = index / pairs_an_image(pooled);
  const int row = index % pairs_an_image(pooled);
  const int plane = example * layout.channels + BLOCK;
  row_pair found = {.input = (plane * pooled.height + 2 * row) * pooled.width,
                    .output = plane * pooled.windows.area.value + row * pooled.windows.across.value,
                    .rows = min(pooled.height - 2 * row, 2),
                    .filled = ragged ? lengths[example] : pooled.width};
  found.whole_windows = found.rows == 2 ? found.filled / 2 : 0;
  return found;
}

/* A channel's next plane is a whole example away, which the processor does not foresee. */
#define look_to_next_image(p) look_ahead((p) + (long)layout.channels * pooled.height * pooled.width)
#define look_to_next_result(p) look_ahead((p) + (long)layout.channels * pooled.windows.area.value)

/* Of the vector of windows from `first` on. */
INLINE void read_taps(floatv taps[TAPS], global const float *x, pooled_layout pooled, channel_layout layout,
                      row_pair pair, int first) {
  UNROLLED(u, 2) {
    global const float *line = x + pair.input + u * pooled.width + 2 * first;
    const int available = u < pair.rows ? pair.filled - 2 * first : 0;
    look_to_next_image(line);
    look_to_next_image(line + WIDTH);
    const floatv low = load(line, available);
    const floatv high = load(line + WIDTH, available - WIDTH);
    taps[2 * u] = PICK(low, high, EVENS);
    taps[2 * u + 1] = PICK(low, high, ODDS);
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
  FOR_ROW_PAIRS(index) {
    const row_pair pair = find_pair(pooled, layout, index, lengths, HAS(lengths));
    const int windows = pair.rows == 2 ? pooled.windows.across.value : 0;
    FOR_VECTORS(j, 0, windows) {
      floatv taps[TAPS];
      read_taps(taps, x, pooled, layout, pair, j);
      floatv winner = taps[0];
      floatv best = output(standardized(winner, c), c);
      UNROLLED(tap, TAPS - 1) {
        const floatv value = output(standardized(taps[tap + 1], c), c);
        const intv wins = value > best || value != value;
        best = wins ? value : best;
        winner = wins ? taps[tap + 1] : winner;
      }
      look_to_next_result(y + pair.output + j);
      store(keep_first(best, pair.whole_windows - j, 0.0f), y + pair.output + j, windows - j);
      if (!HAS(winners)) continue;
      look_to_next_result(winners + pair.output + j);
      store(winner, winners + pair.output + j, windows - j);
    }
  }
}

KERNEL sum_winners(NORMALIZED_INPUT, pooled_layout pooled, IN(float, moments), IN(float, dy), IN(float, winners),
                   OUT(float, slices)) {
  local float shared[GROUP];
  SEEK(lengths), SEEK(weight), SEEK(bias), SEEK(dy);
  const channel_terms c = saved_terms(moments, layout, weight, bias, eps);
  floatv plain = 0.0f;
  floatv weighted = 0.0f;
  FOR_ROW_PAIRS(index) {
    const row_pair pair = find_pair(pooled, layout, index, lengths, HAS(lengths));
    floatv row_plain = 0.0f;
    floatv row_weighted = 0.0f;
    FOR_VECTORS(j, 0, pair.whole_windows) {
      look_to_next_result(winners + pair.output + j);
      look_to_next_result(dy + pair.output + j);
      const floatv standard = standardized(load(winners + pair.output + j, pair.whole_windows - j), c);
      const floatv d = gradient_at(dy + pair.output + j, pair.whole_windows - j, standard, c);
      row_plain += d;
      row_weighted += d * standard;
    }
    plain += row_plain;
    weighted += row_weighted;
  }
  slice_store(channel_sum(plain, shared), slices, PLAIN);
  slice_store(channel_sum(weighted, shared), slices, WEIGHTED);
}

/* The first and second halves of two vectors' elements taken in turn. */
#define FIRST_IN_TURN(i) (i / 2 + i % 2 * WIDTH)
#define SECOND_IN_TURN(i) (FIRST_IN_TURN(i) + WIDTH / 2)

KERNEL unpool_and_normalize_backward(NORMALIZED_INPUT, pooled_layout pooled, IN(float, moments), IN(float, dy),
                                     IN(float, winners), IN(float, slices), SINK(dx), SINK(dweight), SINK(dbias)) {
  local float shared[GROUP];
  SEEK(x), SEEK(lengths), SEEK(weight), SEEK(bias), SEEK(dy), SEEK(dx), SEEK(dweight), SEEK(dbias);
  const channel_terms c = saved_terms(moments, layout, weight, bias, eps);
  floatv plain = 0.0f;
  floatv weighted = 0.0f;
  add_slices(slices, layout, &plain, &weighted);
  plain = channel_sum(plain, shared);
  weighted = channel_sum(weighted, shared);
  STORE_AFFINE_GRADIENTS(c, plain, weighted);
  if (!HAS(dx)) return;

  FOR_ROW_PAIRS(index) {
    const row_pair pair = find_pair(pooled, layout, index, lengths, HAS(lengths));
    FOR_VECTORS(j, 0, divide_up(pooled.width, 2)) {
      look_to_next_result(winners + pair.output + j);
      look_to_next_result(dy + pair.output + j);
      const floatv winner = load(winners + pair.output + j, pair.whole_windows - j);
      floatv unclaimed = gradient_at(dy + pair.output + j, pair.whole_windows - j, standardized(winner, c), c);
      floatv taps[TAPS];
      read_taps(taps, x, pooled, layout, pair, j);
      UNROLLED(tap, TAPS) {
        const intv won = taps[tap] == winner;
        taps[tap] =
            input_gradient(won ? unclaimed : 0.0f, standardized(taps[tap], c), c, inverse_count, plain, weighted);
        unclaimed = won ? 0.0f : unclaimed;
      }
      UNROLLED(u, 2) {
        const floatv halves[] = {PICK(taps[2 * u], taps[2 * u + 1], FIRST_IN_TURN),
                                 PICK(taps[2 * u], taps[2 * u + 1], SECOND_IN_TURN)};
        UNROLLED(side, 2) {
          const int column = 2 * j + side * WIDTH;
          const int at = pair.input + u * pooled.width + column;
          look_to_next_image(dx + at);
          SINK_STORE(keep_first(halves[side], pair.filled - column, 0.0f), dx, at,
                     u < pair.rows ? pooled.width - column : 0);
        }
      }
    }
  }
}
