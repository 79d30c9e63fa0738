/* Splitting planes into their phases, which are the elements a stride apart, under the cpu preset.
 *
 * An axis's `input` elements, after its `padding`, become `taps` phases of `output` elements each. The host defines
 * STRIDE_ACROSS. */
#include "common.cl"
#include "gather.cl"
#include "window.h"

KERNEL split_phases(IN(float, x), IN(int, lengths), window w, int planes, int channels, OUT(float, phases)) {
  SEEK(x), SEEK(lengths), SEEK(phases);
  const int area = w.down.output * w.across.output;
  FOR_SHARE(line, planes * w.down.taps * w.down.output) {
    const int plane = line / (w.down.taps * w.down.output);
    const int phase_down = line % w.down.taps;
    const int i = line / w.down.taps % w.down.output;
    const int row = i * w.down.stride + phase_down - w.down.padding;
    const bool is_inside = row >= 0 && row < w.down.input;
    const int filled = !is_inside ? 0 : HAS(lengths) ? lengths[plane / channels] : w.across.input;
    global const float *from = x + (plane * w.down.input + (is_inside ? row : 0)) * w.across.input;
    global float *to = phases + (plane * w.down.taps + phase_down) * w.across.taps * area + i * w.across.output;
    for (int phase = 0; phase < w.across.taps; phase++, to += area)
      FOR_VECTORS(j, 0, w.across.output) {
        const int first = j * STRIDE_ACROSS + phase - w.across.padding;
        store(load_strided(from, first, STRIDE_ACROSS, filled, 0.0f), to + j, w.across.output - j);
      }
  }
}

/* Writes element `first` on of a row, where any outside it are dropped. */
INLINE void store_within(floatv values, global float *row, int first, int width, int filled, bool add) {
  const vector_parts kept = {keep_first(values, filled - first, 0.0f)};
  if (first >= 0) {
    store_or_add(kept.whole, row + first, width - first, add);
    return;
  }
  for (int i = -first; i < min(WIDTH, width - first); i++)
    row[first + i] = add ? row[first + i] + kept.elements[i] : kept.elements[i];
}

#define LOWER_HALVES(i) i / 2 + i % 2 * WIDTH
#define UPPER_HALVES(i) (WIDTH + i) / 2 + i % 2 * WIDTH

/* A vector of each phase becomes as many vectors of the row. */
INLINE void interleave_phases(floatv merged[STRIDE_ACROSS], const vector_parts phases[STRIDE_ACROSS]) {
#if STRIDE_ACROSS == 2
  merged[0] = PICK(phases[0].whole, phases[1].whole, LOWER_HALVES);
  merged[1] = PICK(phases[0].whole, phases[1].whole, UPPER_HALVES);
#else
  UNROLLED(k, STRIDE_ACROSS) {
    vector_parts part;
    UNROLLED(i, WIDTH)
      part.elements[i] = phases[(k * WIDTH + i) % STRIDE_ACROSS].elements[(k * WIDTH + i) / STRIDE_ACROSS];
    merged[k] = part.whole;
  }
#endif
}

/* An element that is in no phase gets 0. */
KERNEL merge_phases(IN(float, phases), IN(int, lengths), window w, int planes, int channels, SINK(x)) {
  SEEK(phases), SEEK(lengths), SEEK(x);
  const int area = w.down.output * w.across.output;
  FOR_SHARE(line, planes * w.down.input) {
    const int plane = line / w.down.input;
    const int phase_down = (line % w.down.input + w.down.padding) % w.down.stride;
    const int i = (line % w.down.input + w.down.padding) / w.down.stride;
    const bool is_kept = phase_down < w.down.taps && i < w.down.output;
    const int filled = HAS(lengths) ? lengths[plane / channels] : w.across.input;
    const int start = is_kept ? (plane * w.down.taps + phase_down) * w.across.taps * area + i * w.across.output : 0;
    FOR_VECTORS(j, 0, divide_up(w.across.padding + w.across.input, STRIDE_ACROSS)) {
      vector_parts found[STRIDE_ACROSS];
      floatv merged[STRIDE_ACROSS];
      UNROLLED(phase, STRIDE_ACROSS) {
        const bool is_there = is_kept && phase < w.across.taps;
        found[phase].whole = is_there ? load(phases + start + phase * area + j, w.across.output - j) : 0.0f;
      }
      interleave_phases(merged, found);
      UNROLLED(k, STRIDE_ACROSS)
        store_within(merged[k], x + line * w.across.input, j * STRIDE_ACROSS + k * WIDTH - w.across.padding,
                     w.across.input, filled, x_adds);
    }
  }
}
