/* 1x1 convolution under the cpu preset: a product with each example as it lies, with vectors along the positions. With
 * few channels, a copy into another layout would take longer than the arithmetic. */
#include "common.cl"
#include "reduce.cl"
#include "tile.cl"
#include "dot_tile.cl"
#include "panel_product.cl"
#include "pointwise_layout.h"

/* Copies `count` floats from each of `rows` planes, and zeros up to a whole vector. */
INLINE void pack_planes(global float *to, int to_stride, global const float *from, int area, int rows, int count) {
  for (int row = 0; row < rows; row++, to += to_stride, from += area)
    FOR_VECTORS(j, 0, count) {
      look_ahead(from + 2L * area + j);
      store_whole(global, load(from + j, count - j), to + j);
    }
}

INLINE void add_bias(global float *y, int area, global const float *bias, int rows, int count) {
  for (int row = 0; row < rows; row++)
    FOR_VECTORS(j, 0, count) store_or_add(bias[row], y + row * area + j, count - j, true);
}

KERNEL mix_planes(pointwise_layout s, OUT(float, workspace), IN(float, x), IN(float, weight), IN(float, bias),
                  SINK(y)) {
  SEEK(workspace), SEEK(x), SEEK(weight), SEEK(bias), SEEK(y);
  global float *packed = workspace + GROUP_INDEX * s.room;
  const int runs = divide_up(s.area, POINTWISE_RUN);
  const int bands = divide_up(s.outputs, s.band);
  FOR_SHARE(task, s.examples * runs * bands) {
    const int example = task / (runs * bands);
    const int first = task / bands % runs * POINTWISE_RUN;
    const int top = task % bands * s.band;
    const int count = min(s.area - first, (int)POINTWISE_RUN);
    const int stride = (divide_up(count, 16) | 1) * 16; /* an odd number of cache lines */
    pack_planes(packed, stride, x + example * s.inputs * s.area + first, s.area, s.inputs, count);
    for (int output = top; output < min(top + s.band, s.outputs); output += TILE_ROWS) {
      const int rows = min(s.outputs - output, TILE_ROWS);
      const left_factor weights = {weight + output * s.output_step, s.output_step, s.input_step};
      global float *out = y + (example * s.outputs + output) * s.area + first;
      multiply_panels(0.0f, out, s.area, y_adds, weights, packed, stride, rows, count, s.inputs);
      if (HAS(bias)) add_bias(out, s.area, bias + output, rows, count);
    }
  }
}

/* The vectors from `begin` to `end` of some planes, counted through the batch, as rows of a strip. */
INLINE void pack_strip(pointwise_layout s, global float *to, global const float *first_plane, int planes, int rows,
                       int begin, int end) {
  const int vectors = divide_up(s.area, WIDTH);
  for (int at = begin, count; at < end; at += count) {
    const int position = at % vectors * WIDTH;
    count = min(end - at, vectors - at % vectors);
    pack_planes(to + (at - begin) * WIDTH, POINTWISE_STRIP, first_plane + at / vectors * planes * s.area + position,
                s.area, rows, min(count * WIDTH, s.area - position));
  }
}

INLINE float sum_strip(global const float *strip, int length) {
  floatv sum = 0.0f;
  FOR_VECTORS(j, 0, length) sum += load_whole(global, strip + j);
  return vector_sum(sum);
}

/* Each work-item writes the gradients of the weight and the bias over its share of the positions, which is not empty.
 */
KERNEL sum_plane_products(pointwise_layout s, OUT(float, workspace), IN(float, x), IN(float, dy), OUT(float, dweights),
                          OUT(float, dbiases)) {
  SEEK(workspace), SEEK(x), SEEK(dy), SEEK(dweights), SEEK(dbiases);
  global float *dy_strip = workspace + GROUP_INDEX * s.room;
  global float *x_strip = dy_strip + TILE_ROWS * POINTWISE_STRIP;
  dweights += GROUP_INDEX * s.outputs * s.inputs;
  dbiases += GROUP_INDEX * s.outputs;
  const long vectors = s.examples * divide_up(s.area, WIDTH);
  const int share_begin = vectors * GROUP_INDEX / get_num_groups(0);
  const int share_end = vectors * (GROUP_INDEX + 1) / get_num_groups(0);
  for (int begin = share_begin; begin < share_end; begin += POINTWISE_STRIP / WIDTH) {
    const int end = min(begin + POINTWISE_STRIP / WIDTH, share_end);
    const int length = (end - begin) * WIDTH;
    const bool add = begin > share_begin;
    for (int slab = 0; slab < s.inputs; slab += POINTWISE_SLAB) {
      const int channels = min(s.inputs - slab, (int)POINTWISE_SLAB);
      pack_strip(s, x_strip, x + slab * s.area, s.inputs, channels, begin, end);
      for (int filter = 0, rows; filter < s.outputs; filter += rows) {
        rows = rows_for_tile(s.outputs - filter);
        pack_strip(s, dy_strip, dy + filter * s.area, s.outputs, rows, begin, end);
        for (int i = 0; i < rows && slab == 0; i++)
          store_or_add(sum_strip(dy_strip + i * POINTWISE_STRIP, length), dbiases + filter + i, 1, add);
        FOR_VECTORS(channel, 0, channels) {
          floatv partial[TILE_ROWS * WIDTH];
          CALL_FOR_ROW_COUNT(dot_tile, rows,
                             (0.0f, partial, dy_strip, POINTWISE_STRIP, x_strip + channel * POINTWISE_STRIP,
                              POINTWISE_STRIP, channels - channel, length));
          for (int i = 0; i < rows; i++)
            store_or_add(sum_each(partial + i * WIDTH), dweights + (filter + i) * s.inputs + slab + channel,
                         channels - channel, add);
        }
      }
    }
  }
}
