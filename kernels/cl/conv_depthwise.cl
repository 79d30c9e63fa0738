/* Convolution in which each filter reads one channel or a few. The host defines the window. With no `weight`, every tap
 * weighs `constant_weight`, which serves average pooling and upsampling. */
#include "common.cl"
#include "gather.cl"
#include "reduce.cl"
#include "window.h"
#include "depthwise_layout.h"

#define TAPS (TAPS_DOWN * TAPS_ACROSS)
#define WEIGHT_AT(i) (HAS(weight) ? weight[i] : constant_weight)

/* The first of the input's planes that an output plane reads. */
INLINE int first_plane_read(depthwise_layout s, int output_plane) {
  return quotient(output_plane, s.filters_a_group) * s.channels_a_group.value;
}

INLINE int filled_of(depthwise_layout s, global const int *lengths, bool ragged, int example) {
  return ragged ? lengths[example] : s.w.across.input;
}

/* What tap `v` of the windows from `first` on reads in a line. */
INLINE floatv read_tap(depthwise_layout s, global const float *line, int first, int v, int filled) {
  const int column = first * STRIDE_ACROSS - s.w.across.padding + v * DILATION_ACROSS;
  return load_strided(line, column, STRIDE_ACROSS, filled, 0.0f);
}

KERNEL depthwise_forward(depthwise_layout s, IN(int, lengths), IN(float, x), IN(float, weight), float constant_weight,
                         IN(float, bias), SINK(y)) {
  SEEK(lengths), SEEK(x), SEEK(weight), SEEK(bias), SEEK(y);
  const window w = s.w;
  const int channels = s.channels_a_group.value;
  FOR_ROWS(row, s.examples * s.filters.value * w.down.output, w.across.output) {
    const int plane = quotient(row, s.output_height);
    const int example = quotient(plane, s.filters);
    const int filter = plane - example * s.filters.value;
    const int top = (row - plane * w.down.output) * STRIDE_DOWN - w.down.padding;
    const int filled = filled_of(s, lengths, HAS(lengths), example);
    global const float *image = x + first_plane_read(s, plane) * w.down.input * w.across.input;
    FOR_ROW(j, row, w.across.output) {
      floatv sum = HAS(bias) ? bias[filter] : 0.0f;
      for (int channel = 0; channel < channels; channel++)
        for (int u = 0; u < TAPS_DOWN; u++) {
          const int i = top + u * DILATION_DOWN;
          if (i < 0 || i >= w.down.input) continue;
          global const float *line = image + (channel * w.down.input + i) * w.across.input;
          const int first_tap = (filter * channels + channel) * TAPS + u * TAPS_ACROSS;
          for (int v = 0; v < TAPS_ACROSS; v++) sum += WEIGHT_AT(first_tap + v) * read_tap(s, line, j, v, filled);
        }
      SINK_STORE(sum, y, row * w.across.output + j, w.across.output - j);
    }
  }
}

#define HALVES(i) i / 2

/* The outputs whose tap `v` reads the columns from `first` on, or 0 where there is none. */
INLINE floatv outputs_reading(depthwise_layout s, global const float *line, int first, int v) {
  const int start = first + s.w.across.padding - v * DILATION_ACROSS;
  if (STRIDE_ACROSS == 1) return load_strided(line, start, 1, s.w.across.output, 0.0f);
  const intv starts = start + PLACES;
#if WIDTH > 1 && STRIDE_ACROSS == 2
  const floatv found = load_strided(line, (start + 1) >> 1, 1, s.w.across.output, 0.0f);
  return (starts & 1) == 0 ? PICK(found, found, HALVES) : 0.0f;
#else
  return gather(line, starts % STRIDE_ACROSS == 0 ? starts / STRIDE_ACROSS : -1, s.w.across.output, 0.0f);
#endif
}

/* Each input gathers from the windows that cover it, so overlaps add up in a fixed order. */
KERNEL depthwise_to_input(depthwise_layout s, IN(int, lengths), IN(float, dy), IN(float, weight), float constant_weight,
                          SINK(dx)) {
  SEEK(lengths), SEEK(dy), SEEK(weight), SEEK(dx);
  const window w = s.w;
  const int channels = s.channels_a_group.value;
  const int filters = s.filters_a_group.value;
  FOR_ROWS(row, s.examples * s.channels.value * w.down.input, w.across.input) {
    const int plane = quotient(row, s.input_height);
    const int example = quotient(plane, s.channels);
    const int group = quotient(plane, s.channels_a_group); /* counted through the batch */
    const int channel = plane - group * channels;
    const int padded_row = row - plane * w.down.input + w.down.padding;
    const int filled = filled_of(s, lengths, HAS(lengths), example);
    FOR_ROW(j, row, w.across.input) {
      floatv sum = 0.0f;
      for (int output_plane = group * filters; output_plane < (group + 1) * filters; output_plane++)
        for (int u = 0; u < TAPS_DOWN; u++) {
          const int top = padded_row - u * DILATION_DOWN;
          if (top < 0 || top % STRIDE_DOWN != 0 || top / STRIDE_DOWN >= w.down.output) continue;
          global const float *line = dy + (output_plane * w.down.output + top / STRIDE_DOWN) * w.across.output;
          const int filter = output_plane - example * s.filters.value;
          const int first_tap = (filter * channels + channel) * TAPS + u * TAPS_ACROSS;
          for (int v = 0; v < TAPS_ACROSS; v++) sum += WEIGHT_AT(first_tap + v) * outputs_reading(s, line, j, v);
        }
      SINK_STORE(keep_first(sum, filled - j, 0.0f), dx, row * w.across.input + j, w.across.input - j);
    }
  }
}

#define RUN_LENGTH (TAPS_ACROSS < LONGEST_RUN_OF_TAPS ? TAPS_ACROSS : LONGEST_RUN_OF_TAPS)
#define RUNS_A_LINE ((TAPS_ACROSS + RUN_LENGTH - 1) / RUN_LENGTH)

/* Each example's own gradient of the weight. A crew takes a run of neighbouring taps through a whole plane. */
KERNEL depthwise_to_weight(depthwise_layout s, IN(int, lengths), IN(float, x), IN(float, dy), OUT(float, dweights)) {
  local float shared[GROUP];
  SEEK(lengths), SEEK(x), SEEK(dy), SEEK(dweights);
  const window w = s.w;
  const int channels = s.channels_a_group.value;
  FOR_CREWS(run, spare, s.examples * s.filters.value * channels * TAPS_DOWN * RUNS_A_LINE) {
    const int first_tap = run % RUNS_A_LINE * RUN_LENGTH;
    const int line_of_taps = run / RUNS_A_LINE;
    const int u = line_of_taps % TAPS_DOWN;
    const int plane = quotient(line_of_taps / TAPS_DOWN, s.channels_a_group);
    const int channel = line_of_taps / TAPS_DOWN - plane * channels;
    const int filled = filled_of(s, lengths, HAS(lengths), quotient(plane, s.filters));
    global const float *image = x + (first_plane_read(s, plane) + channel) * w.down.input * w.across.input;
    floatv sums[RUN_LENGTH];
    UNROLLED(v, RUN_LENGTH) sums[v] = 0.0f;
    FOR_SHORT_LINES(line, j, w.down.output, w.across.output) {
      const int i = line * STRIDE_DOWN - w.down.padding + u * DILATION_DOWN;
      if (i < 0 || i >= w.down.input) continue;
      const int available = w.across.output - j;
      const floatv d = load(dy + (plane * w.down.output + line) * w.across.output + j, available);
      UNROLLED(v, RUN_LENGTH)
        sums[v] += keep_first(d * read_tap(s, image + i * w.across.input, j, first_tap + v, filled), available, 0.0f);
    }
    UNROLLED(v, RUN_LENGTH) {
      const float total = group_sum(sums[v], shared);
      if (CREW_LANE == 0 && !spare && first_tap + v < TAPS_ACROSS)
        dweights[line_of_taps * TAPS_ACROSS + first_tap + v] = total;
    }
  }
}
