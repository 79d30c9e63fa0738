/* Max pooling, built for one window: the host defines TAPS_, STRIDE_ and PADDING_ for DOWN and ACROSS.
 * `chosen` holds the position of each maximum within its window, or -1 in padding. */
#include "common.cl"
#include "gather.cl"
#include "window.h"

/* The usual window, whose columns a vector can shuffle into place. */
#define IN_PAIRS (WIDTH > 1 && STRIDE_ACROSS == 2 && TAPS_ACROSS == 2 && PADDING_ACROSS == 0)

KERNEL maxpool(IN(float, x), IN(int, lengths), IN(int, output_lengths), window w, int planes, int channels,
               OUT(float, y), OUT(float, chosen)) {
  SEEK(x), SEEK(lengths), SEEK(output_lengths), SEEK(y), SEEK(chosen);
  FOR_ROWS(row, planes * w.down.output, w.across.output) {
    const int plane = row / w.down.output;
    const int top = row % w.down.output * STRIDE_DOWN - PADDING_DOWN;
    const int filled = HAS(lengths) ? lengths[plane / channels] : w.across.input;
    const int output_filled = HAS(lengths) ? output_lengths[plane / channels] : w.across.output;
    FOR_ROW(j, row, w.across.output) {
      floatv best = 0.0f;
      floatv best_tap = -1.0f;
      for (int u = max(0, -top); u < min(TAPS_DOWN, w.down.input - top); u++) {
        global const float *line = x + (plane * w.down.input + top + u) * w.across.input;
#if IN_PAIRS
        const floatv low = load(line + 2 * j, filled - 2 * j);
        const floatv high = load(line + 2 * j + WIDTH, filled - 2 * j - WIDTH);
#endif
        for (int v = 0; v < TAPS_ACROSS; v++) {
          const int first = j * STRIDE_ACROSS - PADDING_ACROSS + v;
          const intv column = first + PLACES * STRIDE_ACROSS;
#if IN_PAIRS
          const floatv value = v ? PICK(low, high, ODDS) : PICK(low, high, EVENS);
#else
          const floatv value = load_strided(line, first, STRIDE_ACROSS, filled, 0.0f);
#endif
          const intv wins = column >= 0 && column < filled && (best_tap < 0.0f || value > best || value != value);
          best = wins ? value : best;
          best_tap = wins ? (floatv)(u * TAPS_ACROSS + v) : best_tap;
        }
      }
      const int at = row * w.across.output + j;
      store(keep_first(best, output_filled - j, 0.0f), y + at, w.across.output - j);
      if (HAS(chosen)) store(keep_first(best_tap, output_filled - j, -1.0f), chosen + at, w.across.output - j);
    }
  }
}

/* At a stride of 2, how many windows lie between the last to cover a vector's first column and the last for another. */
#define WINDOWS_ON(i) (i + PADDING_ACROSS % 2) / 2

/* The outputs of the windows that lie `back` before the last to cover each column from `first` on. Their row has
 * `count` of them from `start`, and any beyond it read as 0. */
INLINE floatv covering(global const float *outputs, int start, int count, int first, int back) {
  const intv windows = (first + PLACES + PADDING_ACROSS) / STRIDE_ACROSS - back;
#if WIDTH > 1 && STRIDE_ACROSS <= 2
  if (start + windows.s0 >= 0) {
    floatv found = load(outputs + start + windows.s0, count - windows.s0);
    if (STRIDE_ACROSS == 2) found = PICK(found, found, WINDOWS_ON);
    return windows >= 0 ? found : 0.0f;
  }
#endif
  return gather(outputs + start, windows, count, 0.0f);
}

/* Each input gathers from the windows that cover it, so overlaps add up in a fixed order. */
KERNEL maxpool_backward(IN(float, dy), IN(float, chosen), window w, int planes, SINK(dx)) {
  SEEK(dy), SEEK(chosen), SEEK(dx);
  FOR_ROWS(row, planes * w.down.input, w.across.input) {
    const int plane = row / w.down.input;
    const int padded_row = row % w.down.input + PADDING_DOWN;
    FOR_ROW(j, row, w.across.input) {
      floatv sum = 0.0f;
      for (int above = 0; above * STRIDE_DOWN < TAPS_DOWN; above++)
        for (int back = 0; back * STRIDE_ACROSS < TAPS_ACROSS; back++) {
          const int i = padded_row / STRIDE_DOWN - above;
          if (i < 0 || i >= w.down.output) continue;
          const int start = (plane * w.down.output + i) * w.across.output;
          const intv v = as_intv(as_uintv(j + PLACES + PADDING_ACROSS) % STRIDE_ACROSS) + back * STRIDE_ACROSS;
          const floatv tap = convert_floatv((padded_row - i * STRIDE_DOWN) * TAPS_ACROSS + v);
          const intv won = v < TAPS_ACROSS && covering(chosen, start, w.across.output, j, back) == tap;
          sum += won ? covering(dy, start, w.across.output, j, back) : 0.0f;
        }
      SINK_STORE(sum, dx, row * w.across.input + j, w.across.input - j);
    }
  }
}
