/* 3 by 3 convolution under the cpu preset, with 16 multiplications for each 2 by 2 tile of outputs in place of 36.
 *
 * The images are channels-last copies, and vectors run along the channels. A task has a part of the tiles and a slab of
 * channels. It transforms a block of tiles at a time in its own workspace, with a matrix product for each component. */
#include "common.cl"
#include "tile.cl"
#include "interval.cl"
#include "panel_product.cl"
#include "transposed_copy.cl"
#include "winograd_transforms.cl"
#include "winograd_layout.h"

enum { TAPS = 9 };

/* Its top left output. */
typedef struct {
  int example, row, column;
} tile_place;

typedef struct {
  int count;
  tile_place tiles[BLOCK_TILES];
} tile_block;

typedef struct {
  int first, count;
} slab;

INLINE slab find_slab(int index, int thickness, int channels) {
  const slab found = {index * thickness, min(channels - index * thickness, thickness)};
  return found;
}

INLINE int tiles_across(winograd_pass s) { return divide_up(s.to.width, 2); }
INLINE int tiles_down(winograd_pass s) { return divide_up(s.to.height, 2); }
INLINE interval tiles_of(winograd_pass s, int part) {
  return part_of(s.examples * tiles_down(s) * tiles_across(s), part, s.parts);
}

/* Takes the next block from `tiles`, passing over those that are all padding. False if none was left. */
INLINE bool take_block(tile_block *block, interval *tiles, winograd_pass s, global const int *lengths, bool ragged) {
  const int line = tiles->begin / tiles_across(s);
  tile_place next = {line / tiles_down(s), line % tiles_down(s) * 2, tiles->begin % tiles_across(s) * 2};
  for (block->count = 0; block->count < BLOCK_TILES && tiles->begin < tiles->end; tiles->begin++) {
    if (!ragged || next.column < lengths[next.example]) block->tiles[block->count++] = next;
    next.column += 2;
    if (next.column >= s.to.width) next.column = 0, next.row += 2;
    if (next.row >= s.to.height) next.row = 0, next.example++;
  }
  return block->count > 0;
}

INLINE bool is_within(winograd_image image, int row, int column) {
  return (uint)row < image.height && (uint)column < image.width;
}

INLINE long offset_of(winograd_image image, int example, int row, int column) {
  return (((long)example * image.height + row) * image.width + column) * image.step;
}

/* The workspace holds matrices as [components, rows, `row` floats]. A spare row after each keeps them out of one
 * another's cache sets. */
INLINE int component_step(int rows, int row) { return (rows + 1) * row; }

/* Transforms squares of `side` positions, which begin above and to the left of the block's tiles. */
#define DEFINE_TRANSFORM_BLOCK(name, transform, side)                                                                  \
  TILE_FUNCTION name(floatv zero, global float *to, int row, global const float *from, winograd_image image,           \
                     int channels, const tile_block *block, int above, int before) {                                   \
    const long step = component_step(BLOCK_TILES, row);                                                                \
    const long pitch = (long)image.width * image.step;                                                                 \
    for (int t = 0; t < block->count; t++, to += row) {                                                                \
      const int top = block->tiles[t].row - above;                                                                     \
      const int left = block->tiles[t].column - before;                                                                \
      const long corner = offset_of(image, block->tiles[t].example, top, left);                                        \
      FOR_VECTORS(j, 0, channels) {                                                                                    \
        floatv square[side * side], components[COMPONENTS];                                                            \
        UNROLLED(u, side)                                                                                              \
          UNROLLED(v, side) {                                                                                          \
            const long at = corner + u * pitch + v * image.step + j;                                                   \
            square[u * side + v] = is_within(image, top + u, left + v) ? load_whole(global, from + at) : zero;         \
            if (u >= side - 2 && v >= side - 2) look_ahead(from + at + 4 * image.step);                                \
          }                                                                                                            \
        transform(components, square);                                                                                 \
        UNROLLED(k, COMPONENTS) store_whole(global, components[k], to + k * step + j);                                 \
      }                                                                                                                \
    }                                                                                                                  \
  }
DEFINE_TRANSFORM_BLOCK(transform_inputs, transform_input, 4)
DEFINE_TRANSFORM_BLOCK(transform_output_gradients, transform_output_gradient, 2)

/* The first slab of channels starts each output from its `bias`, if any, and the later ones add to it. */
TILE_FUNCTION restore_outputs(floatv zero, global float *to, winograd_image image, int channels, bool add,
                              global const float *from, int row, const tile_block *block, global const float *bias,
                              bool has_bias) {
  const long step = component_step(BLOCK_TILES, row);
  for (int t = 0; t < block->count; t++, from += row) {
    const tile_place place = block->tiles[t];
    FOR_VECTORS(j, 0, channels) {
      floatv components[COMPONENTS], square[4];
      UNROLLED(k, COMPONENTS) components[k] = load_whole(global, from + k * step + j);
      restore_output(square, components);
      const floatv shift = has_bias && !add ? load(bias + j, channels - j) : zero;
      UNROLLED(u, 2)
        UNROLLED(v, 2) {
          if (!is_within(image, place.row + u, place.column + v)) continue;
          global float *out = to + offset_of(image, place.example, place.row + u, place.column + v) + j;
          look_ahead(out + 8 * image.step);
          store_or_add(square[2 * u + v] + shift, out, channels - j, add);
        }
    }
  }
}

/* Copies two slabs of the weights as [from, taps, to]. Going backward, channels and filters have changed roles. */
INLINE void gather_filters(winograd_pass s, global float *gathered, global const float *weight, slab from, slab to,
                           bool backward) {
  if (!backward) {
    copy_transposed(0.0f, gathered, s.to_row, s.to_slab, false,
                    weight + (to.first * s.from.channels + from.first) * TAPS, s.from.channels * TAPS, to.count,
                    from.count * TAPS);
    return;
  }
  for (int i = 0; i < from.count; i++)
    copy_transposed(0.0f, gathered + i * TAPS * s.to_row, s.to_row, s.to_slab, false,
                    weight + ((from.first + i) * s.to.channels + to.first) * TAPS, TAPS, to.count, TAPS);
}

/* Going backward, each filter is turned half round. */
TILE_FUNCTION transform_filters(floatv zero, winograd_pass s, global float *to, global const float *gathered, int count,
                                bool backward) {
  const long step = component_step(s.from_slab, s.to_row);
  for (int i = 0; i < count; i++, to += s.to_row, gathered += TAPS * s.to_row)
    FOR_VECTORS(j, 0, s.to_slab) {
      floatv taps[TAPS], components[COMPONENTS];
      UNROLLED(tap, TAPS) taps[tap] = load_whole(global, gathered + (backward ? TAPS - 1 - tap : tap) * s.to_row + j);
      transform_filter(components, taps);
      UNROLLED(k, COMPONENTS) store_whole(global, components[k], to + k * step + j);
    }
}

typedef struct {
  global float *filters, *inputs, *outputs;
  int filter_step, input_step, output_step; /* between components */
} transformed;

/* Filters in their own form, on their way in or out, borrow the room of the inputs and outputs. */
INLINE transformed lay_out(winograd_pass s, global float *workspace) {
  transformed t = {.filter_step = component_step(s.from_slab, s.to_row),
                   .input_step = component_step(BLOCK_TILES, s.from_row),
                   .output_step = component_step(BLOCK_TILES, s.to_row)};
  t.filters = workspace + GROUP_INDEX * s.room;
  t.inputs = t.filters + COMPONENTS * t.filter_step;
  t.outputs = t.inputs + COMPONENTS * t.input_step;
  return t;
}

/* Leaves unwritten what is beyond the `lengths` of `to`. */
KERNEL winograd_correlate(winograd_pass s, IN(int, lengths), OUT(float, workspace), IN(float, from), IN(float, weight),
                          int backward, IN(float, bias), OUT(float, to)) {
  SEEK(lengths), SEEK(workspace), SEEK(from), SEEK(weight), SEEK(bias), SEEK(to);
  const transformed t = lay_out(s, workspace);
  const int to_slabs = divide_up(s.to.channels, s.to_slab);
  tile_block block;
  FOR_SHARE(task, s.parts * to_slabs) {
    const slab written = find_slab(task % to_slabs, s.to_slab, s.to.channels);
    for (int index = 0; index * s.from_slab < s.from.channels; index++) {
      const slab read = find_slab(index, s.from_slab, s.from.channels);
      gather_filters(s, t.inputs, weight, read, written, backward);
      transform_filters(0.0f, s, t.filters, t.inputs, read.count, backward);
      for (interval tiles = tiles_of(s, task / to_slabs); take_block(&block, &tiles, s, lengths, HAS(lengths));) {
        transform_inputs(0.0f, t.inputs, s.from_row, from + read.first, s.from, read.count, &block, s.top_padding,
                         s.left_padding);
        for (int k = 0; k < COMPONENTS; k++)
          multiply_panels(0.0f, t.outputs + k * t.output_step, s.to_row, false,
                          (left_factor){t.inputs + k * t.input_step, s.from_row, 1}, t.filters + k * t.filter_step,
                          s.to_row, block.count, divide_up(written.count, WIDTH) * WIDTH, read.count);
        restore_outputs(0.0f, to + written.first, s.to, written.count, index > 0, t.outputs, s.to_row, &block,
                        bias + written.first, HAS(bias));
      }
    }
  }
}

/* As [channels, taps, filters]. */
TILE_FUNCTION restore_filter_gradients(floatv zero, winograd_pass s, global float *to, global const float *from,
                                       int count) {
  const long step = component_step(s.from_slab, s.to_row);
  for (int i = 0; i < count; i++, from += s.to_row, to += TAPS * s.to_row)
    FOR_VECTORS(j, 0, s.to_slab) {
      floatv components[COMPONENTS], taps[TAPS];
      UNROLLED(k, COMPONENTS) components[k] = load_whole(global, from + k * step + j);
      restore_filter_gradient(taps, components);
      UNROLLED(tap, TAPS) store_whole(global, taps[tap], to + tap * s.to_row + j);
    }
}

/* Each part of the tiles has a gradient of its own, which is summed in its transformed form. */
KERNEL winograd_to_weight(winograd_pass s, IN(int, lengths), OUT(float, workspace), IN(float, x), IN(float, dy),
                          SINK(dweights)) {
  SEEK(lengths), SEEK(workspace), SEEK(x), SEEK(dy), SEEK(dweights);
  const transformed t = lay_out(s, workspace);
  const int channel_slabs = divide_up(s.from.channels, s.from_slab);
  const int filter_slabs = divide_up(s.to.channels, s.to_slab);
  tile_block block;
  FOR_SHARE(task, s.parts * filter_slabs * channel_slabs) {
    const int part = task / (filter_slabs * channel_slabs);
    const slab filters = find_slab(task / channel_slabs % filter_slabs, s.to_slab, s.to.channels);
    const slab channels = find_slab(task % channel_slabs, s.from_slab, s.from.channels);
    clear_rows(t.filters, 0, 1, COMPONENTS * t.filter_step);
    for (interval tiles = tiles_of(s, part); take_block(&block, &tiles, s, lengths, HAS(lengths));) {
      transform_inputs(0.0f, t.inputs, s.from_row, x + channels.first, s.from, channels.count, &block, s.top_padding,
                       s.left_padding);
      transform_output_gradients(0.0f, t.outputs, s.to_row, dy + filters.first, s.to, filters.count, &block, 0, 0);
      for (int k = 0; k < COMPONENTS; k++)
        multiply_panels(0.0f, t.filters + k * t.filter_step, s.to_row, true,
                        (left_factor){t.inputs + k * t.input_step, 1, s.from_row}, t.outputs + k * t.output_step,
                        s.to_row, channels.count, divide_up(filters.count, WIDTH) * WIDTH, block.count);
    }
    restore_filter_gradients(0.0f, s, t.inputs, t.filters, channels.count);
    const int first_filter = part * s.to.channels + filters.first;
    copy_transposed(0.0f, dweights + (first_filter * s.from.channels + channels.first) * TAPS, s.from.channels * TAPS,
                    channels.count * TAPS, dweights_adds, t.inputs, s.to_row, channels.count * TAPS, filters.count);
  }
}
