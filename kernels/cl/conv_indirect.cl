/* Convolution under the cpu preset with vectors along the channels, so that any map and stride fills them.
 *
 * The images are channels-last copies. For one tap, each pass is a matrix product over a list of pairs: an output
 * position, and the input position that the tap reads for it (after Dukhan, The Indirect Convolution Algorithm, 2019).
 * Padding is in no pair, and so costs nothing. A work-item rearranges the weights that it needs in its own workspace,
 * where they stay in cache. */
#include "common.cl"
#include "tile.cl"
#include "interval.cl"
#include "transposed_copy.cl"
#include "window.h"
#include "indirect_layout.h"

/* Up to TILE_VECTORS vectors of one group's filters or channels. */
typedef struct {
  int group, first, count;
  int span; /* the count in whole vectors */
} panel;

INLINE int panels_in(int count) { return divide_up(count, PANEL); }

/* Of the panels of all the groups, which each have `count`. */
INLINE panel find_panel(int index, int count) {
  const int panels = panels_in(count);
  const interval vectors = part_of(divide_up(count, WIDTH), index % panels, panels);
  const int first = vectors.begin * WIDTH;
  const int span = vectors.end * WIDTH - first;
  const panel found = {index / panels, first, min(span, count - first), span};
  return found;
}

INLINE int taps_of(indirect_layout s) { return s.w.down.taps * s.w.across.taps; }
INLINE int output_area(indirect_layout s) { return s.w.down.output * s.w.across.output; }

/* Output positions, counted through the batch, and the input rows, counted likewise, that they may be paired with. */
typedef struct {
  interval positions, input_rows;
  int output_step;
  global const int *lengths; /* of the outputs */
  bool ragged;
} block;

INLINE interval block_from(int first, interval positions) {
  const interval found = {first, min(first + BLOCK_POSITIONS, positions.end)};
  return found;
}

/* Offsets in floats. Those of the outputs are from the block's first. */
typedef struct {
  int count;
  int outputs[BLOCK_POSITIONS + WIDTH], inputs[BLOCK_POSITIONS + WIDTH];
} pair_list;

INLINE void write_series(int *to, int first, int step) {
  const union {
    intv whole;
    int elements[WIDTH];
  } series = {first + PLACES * step};
  UNROLLED(i, WIDTH) to[i] = series.elements[i];
}

INLINE void pair_up(pair_list *pairs, indirect_layout s, block b, int tap) {
  const window_axis down = s.w.down, across = s.w.across;
  const int row_shift = tap / across.taps * down.dilation - down.padding;
  const int column_shift = tap % across.taps * across.dilation - across.padding;
  const int first_column = divide_up(max(-column_shift, 0), across.stride);
  const int end_column = min(divide_up(max(across.input - column_shift, 0), across.stride), across.output);
  const int first_line = b.positions.begin / across.output;
  int example = first_line / down.output;
  int row = first_line % down.output;
  int count = 0;
  for (int start = first_line * across.output; start < b.positions.end; start += across.output) {
    const int row_read = row * down.stride + row_shift;
    const int line_read = example * down.input + row_read;
    if (row_read >= 0 && row_read < down.input && line_read >= b.input_rows.begin && line_read < b.input_rows.end) {
      const int end = min(min(end_column, b.positions.end - start), b.ragged ? b.lengths[example] : across.output);
      for (int column = max(first_column, b.positions.begin - start); column < end; column += WIDTH) {
        const int position_read = line_read * across.input + column * across.stride + column_shift;
        write_series(pairs->outputs + count, (start + column - b.positions.begin) * b.output_step, b.output_step);
        write_series(pairs->inputs + count, position_read * s.x_step, across.stride * s.x_step);
        count += min(end - column, WIDTH);
      }
    }
    if (++row == down.output) row = 0, example++;
  }
  pairs->count = count;
}

/* A narrower tile has registers for more rows, and needs them to keep the multipliers busy. */
#define ROWS_FOR(vectors) ((vectors) < TILE_VECTORS ? 8 : TILE_ROWS)

INLINE void look_to_row(global const float *row, int length) {
  _Pragma("unroll 1") for (int line = 0; line < length; line += 16) look_ahead(row + line);
}

/* Each listed row of c gains the listed row of a times `weights`, which has a row of vectors every `stride` floats. */
#define DEFINE_ADD_PRODUCTS(name, vectors)                                                                             \
  TILE_FUNCTION name(floatv zero, global float *c, const int *c_rows, int columns, global const float *a,              \
                     const int *a_rows, int rows, global const float *weights, long stride, int depth) {               \
    enum { ROWS = ROWS_FOR(vectors) };                                                                                 \
    for (int first = 0; first < rows; first += ROWS) {                                                                 \
      global const float *row[ROWS];                                                                                   \
      UNROLLED(i, ROWS) {                                                                                              \
        row[i] = a + a_rows[min(first + i, rows - 1)];                                                                 \
        look_to_row(c + c_rows[min(first + i, rows - 1)], vectors * WIDTH);                                            \
        look_to_row(a + a_rows[min(first + ROWS + i, rows - 1)], min(depth, 128));                                     \
      }                                                                                                                \
      floatv tile[ROWS * TILE_VECTORS];                                                                                \
      MULTIPLY_TILE(tile, zero, ROWS, vectors, depth, row[i][p],                                                       \
                    load_whole(global, weights + p * stride + j * WIDTH));                                             \
      UNROLLED(i, ROWS) {                                                                                              \
        if (first + i >= rows) continue;                                                                               \
        global float *sums = c + c_rows[first + i];                                                                    \
        UNROLLED(j, vectors)                                                                                           \
          store_or_add(tile[i * TILE_VECTORS + j], sums + j * WIDTH, j + 1 < vectors ? WIDTH : columns - j * WIDTH,    \
                       true);                                                                                          \
      }                                                                                                                \
    }                                                                                                                  \
  }
DEFINE_FOR_SPANS(DEFINE_ADD_PRODUCTS, add_products)

/* Where the weights of a group's filter and channel begin. */
INLINE int weight_index(indirect_layout s, int group, int filter, int channel) {
  return ((group * s.filters + filter) * s.channels + channel) * taps_of(s);
}

INLINE void start_sums(global float *sums, int positions, panel filters, global const float *bias, bool has_bias) {
  FOR_VECTORS(j, 0, filters.span) {
    const floatv start = has_bias ? load(bias + j, filters.count - j) : 0.0f;
    for (int i = 0; i < positions; i++) store_whole(global, start, sums + i * filters.span + j);
  }
}

INLINE void store_as_planes(indirect_layout s, global float *y, bool add, global const float *sums, interval positions,
                            panel filters) {
  const int area = output_area(s);
  for (int first = positions.begin, count; first < positions.end; first += count) {
    const int plane = (first / area * s.groups + filters.group) * s.filters + filters.first;
    count = min(positions.end - first, area - first % area);
    copy_transposed(0.0f, y + plane * area + first % area, area, count, add,
                    sums + (first - positions.begin) * filters.span, filters.span, count, filters.count);
  }
}

/* The workspace holds a block's sums, and then a slab's weights as [channels, taps, filters]. */
KERNEL indirect_forward(indirect_layout s, indirect_plan plan, IN(int, lengths), OUT(float, workspace), IN(float, x),
                        IN(float, weight), IN(float, bias), OUT(float, y)) {
  SEEK(lengths), SEEK(workspace), SEEK(x), SEEK(weight), SEEK(bias), SEEK(y);
  global float *sums = workspace + GROUP_INDEX * plan.room;
  global float *packed = sums + BLOCK_POSITIONS * PANEL;
  const int taps = taps_of(s);
  const int panels = s.groups * panels_in(s.filters);
  pair_list pairs;
  FOR_SHARE(task, plan.parts * panels) {
    const interval part = part_of(s.examples * output_area(s), task / panels, plan.parts);
    const panel filters = find_panel(task % panels, s.filters);
    for (int channel = 0; channel < s.channels; channel += plan.slab) {
      const int depth = min(s.channels - channel, plan.slab);
      copy_transposed(0.0f, packed, filters.span, filters.span, false,
                      weight + weight_index(s, filters.group, filters.first, channel), s.channels * taps, filters.count,
                      depth * taps);
      for (int first = part.begin; first < part.end; first += BLOCK_POSITIONS) {
        const block b = {block_from(first, part), {0, INT_MAX}, filters.span, lengths, HAS(lengths)};
        start_sums(sums, b.positions.end - first, filters, bias + filters.group * s.filters + filters.first,
                   HAS(bias) && channel == 0);
        for (int tap = 0; tap < taps; tap++) {
          pair_up(&pairs, s, b, tap);
          CALL_FOR_SPAN(add_products, filters.span,
                        (0.0f, sums, pairs.outputs, filters.span, x + filters.group * s.x_group_step + channel,
                         pairs.inputs, pairs.count, packed + tap * filters.span, taps * filters.span, depth));
        }
        store_as_planes(s, y, channel > 0, sums, b.positions, filters);
      }
    }
  }
}

/* The output positions that may read any of some input rows. */
INLINE interval positions_reading(indirect_layout s, interval rows) {
  const window_axis down = s.w.down;
  const int reach = (down.taps - 1) * down.dilation;
  const int last = rows.end - 1;
  const int top = divide_up(max(rows.begin % down.input + down.padding - reach, 0), down.stride);
  const int bottom = (last % down.input + down.padding) / down.stride + 1;
  const interval found = {(rows.begin / down.input * down.output + min(top, down.output)) * s.w.across.output,
                          (last / down.input * down.output + min(bottom, down.output)) * s.w.across.output};
  return found;
}

/* The end of the input rows that are read by the output positions before `end`. */
INLINE int rows_read_before(indirect_layout s, int end) {
  const window_axis down = s.w.down;
  const int line = (end - 1) / s.w.across.output;
  const int lowest = line % down.output * down.stride - down.padding + (down.taps - 1) * down.dilation;
  return line / down.output * down.input + clamp(lowest + 1, 0, down.input);
}

/* As [filters, taps, channels]. */
INLINE void pack_for_input(indirect_layout s, global float *packed, global const float *weight, int filters,
                           panel channels) {
  const int taps = taps_of(s);
  for (int filter = 0; filter < filters; filter++, packed += taps * channels.span, weight += s.channels * taps) {
    if (taps > 1)
      copy_transposed(0.0f, packed, channels.span, channels.span, false, weight, taps, channels.count, taps);
    else
      FOR_VECTORS(j, 0, channels.span) store_whole(global, load(weight + j, channels.count - j), packed + j);
  }
}

/* Whether a position's channels run on into its neighbours'. */
INLINE bool positions_overlap(indirect_layout s) { return s.channels > s.x_step; }

INLINE void clear_input_rows(indirect_layout s, global float *dx, interval rows, panel channels) {
  const int positions = (rows.end - rows.begin) * s.w.across.input;
  dx += rows.begin * s.w.across.input * s.x_step;
  if (!positions_overlap(s))
    clear_rows(dx, s.x_step, positions, channels.count);
  else if (channels.first == 0)
    clear_rows(dx, 0, 1, positions * s.x_step);
}

/* A task owns a panel of channels in a band of rows, which it clears just before it adds to them. If positions overlap,
 * so do panels, and the host gives each work-item a whole band. */
KERNEL indirect_to_input(indirect_layout s, indirect_plan plan, IN(int, lengths), OUT(float, workspace), IN(float, dy),
                         IN(float, weight), OUT(float, dx)) {
  SEEK(lengths), SEEK(workspace), SEEK(dy), SEEK(weight), SEEK(dx);
  global float *packed = workspace + GROUP_INDEX * plan.room;
  const int taps = taps_of(s);
  const int panels = s.groups * panels_in(s.channels);
  pair_list pairs;
  FOR_SHARE(task, plan.parts * panels) {
    const interval band = part_of(s.examples * s.w.down.input, task / panels, plan.parts);
    const interval readers = positions_reading(s, band);
    const panel channels = find_panel(task % panels, s.channels);
    global float *sums = dx + channels.group * s.x_group_step + channels.first;
    interval cleared = {band.begin, band.begin};
    for (int filter = 0; filter < s.filters; filter += plan.slab) {
      const int depth = min(s.filters - filter, plan.slab);
      pack_for_input(s, packed, weight + weight_index(s, channels.group, filter, channels.first), depth, channels);
      for (int first = readers.begin; first < readers.end; first += BLOCK_POSITIONS) {
        const block b = {block_from(first, readers), band, s.y_step, lengths, HAS(lengths)};
        cleared = (interval){cleared.end, clamp(rows_read_before(s, b.positions.end), cleared.end, band.end)};
        clear_input_rows(s, sums, cleared, channels);
        /* From the last tap, so that an input gains from its outputs in their order, wherever the blocks begin. */
        for (int tap = taps - 1; tap >= 0; tap--) {
          pair_up(&pairs, s, b, tap);
          CALL_FOR_SPAN(add_products, channels.span,
                        (0.0f, sums, pairs.inputs, channels.count,
                         dy + first * s.y_step + channels.group * s.filters + filter, pairs.outputs, pairs.count,
                         packed + tap * channels.span, taps * channels.span, depth));
        }
      }
    }
    clear_input_rows(s, sums, (interval){cleared.end, band.end}, channels);
  }
}

/* Each channel's sums, `stride` floats after the last's, gain the sum over the pairs of that channel times dy. */
#define DEFINE_ADD_OUTER_PRODUCTS(name, vectors)                                                                       \
  TILE_FUNCTION name(floatv zero, global float *sums, long stride, global const float *x, int channels,                \
                     global const float *dy, const pair_list *pairs) {                                                 \
    enum { ROWS = 4 * vectors <= TILE_VECTORS ? 16 : ROWS_FOR(vectors) };                                              \
    for (int first = 0; first < channels; first += ROWS) {                                                             \
      floatv tile[ROWS * TILE_VECTORS];                                                                                \
      MULTIPLY_TILE_AND(tile, zero, ROWS, vectors, pairs->count, (x + first + pairs->inputs[p])[i],                    \
                        load_whole(global, dy + pairs->outputs[p] + j * WIDTH),                                        \
                        look_ahead(x + first + pairs->inputs[p] + 32));                                                \
      UNROLLED(i, ROWS) {                                                                                              \
        if (first + i >= channels) continue;                                                                           \
        UNROLLED(j, vectors)                                                                                           \
          store_or_add(tile[i * TILE_VECTORS + j], sums + (first + i) * stride + j * WIDTH, WIDTH, true);              \
      }                                                                                                                \
    }                                                                                                                  \
  }
DEFINE_FOR_SPANS(DEFINE_ADD_OUTER_PRODUCTS, add_outer_products)

INLINE void add_rows(floatv totals[TILE_VECTORS], global const float *dy, int step, int rows, panel filters) {
  FOR_VECTORS(j, 0, filters.span) {
    floatv sum = 0.0f;
    for (int row = 0; row < rows; row++) sum += load_whole(global, dy + row * step + j);
    totals[j / WIDTH] += sum;
  }
}

/* Each part of the positions has gradients of its own. A task sums a slab as [channels, taps, filters].
 */
KERNEL indirect_to_weight(indirect_layout s, indirect_plan plan, IN(int, lengths), OUT(float, workspace), IN(float, x),
                          IN(float, dy), SINK(dweights), OUT(float, dbiases)) {
  SEEK(lengths), SEEK(workspace), SEEK(x), SEEK(dy), SEEK(dweights), SEEK(dbiases);
  global float *sums = workspace + GROUP_INDEX * plan.room;
  const int taps = taps_of(s);
  const int panels = s.groups * panels_in(s.filters);
  const int slabs = divide_up(s.channels, plan.slab);
  pair_list pairs;
  FOR_SHARE(task, plan.parts * panels * slabs) {
    const int part_index = task / (panels * slabs);
    const interval part = part_of(s.examples * output_area(s), part_index, plan.parts);
    const panel filters = find_panel(task / slabs % panels, s.filters);
    const int channel = task % slabs * plan.slab;
    const int channels = min(s.channels - channel, plan.slab);
    const bool sums_bias = HAS(dbiases) && channel == 0;
    floatv dbias[TILE_VECTORS] = {0.0f};
    clear_rows(sums, 0, 1, channels * taps * filters.span);
    for (int first = part.begin; first < part.end; first += BLOCK_POSITIONS) {
      const block b = {block_from(first, part), {0, INT_MAX}, s.y_step, lengths, HAS(lengths)};
      global const float *dy_block = dy + first * s.y_step + filters.group * s.filters + filters.first;
      if (sums_bias) add_rows(dbias, dy_block, s.y_step, b.positions.end - first, filters);
      for (int tap = 0; tap < taps; tap++) {
        pair_up(&pairs, s, b, tap);
        CALL_FOR_SPAN(add_outer_products, filters.span,
                      (0.0f, sums + tap * filters.span, taps * filters.span,
                       x + filters.group * s.x_group_step + channel, channels, dy_block, &pairs));
      }
    }
    const int first_filter = (part_index * s.groups + filters.group) * s.filters + filters.first;
    FOR_VECTORS(j, 0, sums_bias ? filters.count : 0)
      store(dbias[j / WIDTH], dbiases + first_filter + j, filters.count - j);
    global float *dweight = dweights + weight_index(s, 0, first_filter, channel);
    copy_transposed(0.0f, dweight, s.channels * taps, channels * taps, dweights_adds, sums, filters.span,
                    channels * taps, filters.count);
  }
}
