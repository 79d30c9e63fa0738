/* The forward pass of a convolution with few terms, as a first layer is. Writing the result is most of its cost, so a
 * work-item takes one position through a block of filters. The host defines the window, MOST_TERMS and BLOCK_FILTERS.
 */
#include "common.cl"
#include "conv_window.cl"

#define QUADS (BLOCK_FILTERS / 4)

/* Neighbouring groups take the same positions, each with its own block of filters. */
KERNEL convolve_shallow(conv_layout layout, IN(int, lengths), IN(float, x), IN(float, weight), IN(float, bias),
                        OUT(float, y)) {
  local float4 block[(MOST_TERMS + 1) * QUADS]; /* a row for each term, and then the biases */
  SEEK(lengths), SEEK(x), SEEK(weight), SEEK(bias), SEEK(y);
  const image_layout output = layout.output;
  const int terms = layout.input.planes * TAPS;
  const int blocks = divide_up(output.planes, BLOCK_FILTERS);
  const int first_filter = GROUP_INDEX % blocks * BLOCK_FILTERS;
  const int index = GROUP_INDEX / blocks * GROUP + LANE;
  FOR_LANES(i, (terms + 1) * BLOCK_FILTERS) {
    const int term = i / BLOCK_FILTERS;
    const int filter = first_filter + i % BLOCK_FILTERS;
    float value = 0.0f;
    if (filter < output.planes && term < terms) value = weight[filter * terms + term];
    if (filter < output.planes && term == terms && HAS(bias)) value = bias[filter];
    ((local float *)block)[i] = value;
  }
  local_barrier();

  if (index >= layout.examples * output.area.value) return;
  const position place = position_in(output, index);
  const window_point first = window_of(layout, place, filled_columns(layout, lengths, HAS(lengths), place.example));
  float4 sums[QUADS];
  UNROLLED(q, QUADS) sums[q] = block[terms * QUADS + q];
  for (int plane = 0; plane < layout.input.planes; plane++)
    UNROLLED(tap, TAPS) {
      window_point step = tap_of(layout.input, tap);
      step.offset += plane * layout.input.area.value;
      const float value = read_input(x, layout, first, step, true);
      UNROLLED(q, QUADS) sums[q] += value * block[(plane * TAPS + tap) * QUADS + q];
    }
  global float *out = y + place.example * output.example_stride + place.within_plane;
  UNROLLED(j, BLOCK_FILTERS)
    if (first_filter + j < output.planes)
      out[(first_filter + j) * output.area.value] = quad_element(sums[j / 4], j % 4);
}
