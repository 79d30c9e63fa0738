/* Convolution with stride 1 under the cpu preset, straight from a copy of the images with a border of zeros. There each
 * tap is a fixed distance from a window's corner, so the register tile needs no unfolding and no bounds. */
#include "common.cl"
#include "reduce.cl"
#include "tile.cl"
#include "window.h"
#include "bordered.h"

KERNEL add_border(IN(float, x), IN(int, lengths), int planes, int height, int width, bordered layout,
                  OUT(float, copy)) {
  SEEK(x), SEEK(lengths), SEEK(copy);
  FOR_SHARE(plane, planes) {
    global float *to = copy + plane * layout.area;
    const int filled = HAS(lengths) ? lengths[plane / (layout.groups * layout.channels)] : width;
    int done = 0;
    for (int row = 0; row < height; row++) {
      const int start = (layout.top + row) * layout.pitch + layout.left;
      FOR_VECTORS(j, done, start) store(0.0f, to + j, start - j);
      FOR_VECTORS(j, 0, filled)
        store(load(x + (plane * height + row) * width + j, filled - j), to + start + j, filled - j);
      done = start + filled;
    }
    FOR_VECTORS(j, done, layout.area) store(0.0f, to + j, layout.area - j);
  }
}

/* How far term `p` of a window's sum lies from the window's corner. */
INLINE int tap_distance(int p, window w, bordered layout) {
  const int taps = w.down.taps * w.across.taps;
  const int tap = p % taps;
  return p / taps * layout.area + tap / w.across.taps * w.down.dilation * layout.pitch +
         tap % w.across.taps * w.across.dilation;
}

/* Writes [terms, rows] for each tile of filters in turn. Going backward, channels and filters change roles and each
 * window is turned half round. */
KERNEL pack_filters(IN(float, weight), int groups, int filters, int channels, int taps, int backward,
                    OUT(float, packed)) {
  SEEK(weight), SEEK(packed);
  const int outputs = backward ? channels : filters;
  const int inputs = backward ? filters : channels;
  for (int group = 0; group < groups; group++, weight += filters * channels * taps, packed += filters * channels * taps)
    for (int first = 0, rows; first < outputs; first += rows) {
      rows = rows_for_tile(outputs - first);
      FOR_SHARE(input, inputs)
        for (int i = 0; i < rows; i++)
          for (int tap = 0; tap < taps; tap++)
            packed[first * inputs * taps + (input * taps + tap) * rows + i] =
                weight[backward ? (input * channels + first + i) * taps + taps - 1 - tap
                                : ((first + i) * channels + input) * taps + tap];
    }
}

#define DEFINE_FILTER_TILE(name, rows)                                                                                 \
  TILE_FUNCTION name(floatv zero, floatv *tile, global const float *filters, global const float *image,                \
                     const int *corners, local const int *distances, int depth) {                                      \
    global const float *corner[TILE_VECTORS];                                                                          \
    UNROLLED(j, TILE_VECTORS) corner[j] = image + corners[j];                                                          \
    MULTIPLY_TILE(tile, zero, rows, TILE_VECTORS, depth, filters[p * rows + i],                                        \
                  load_whole(global, corner[j] + distances[p]));                                                       \
  }
DEFINE_FOR_ROW_COUNTS(DEFINE_FILTER_TILE, filter_tile)

/* Fills `y` [count, groups, filters, height, width], with zeros beyond `lengths`. Going backward, the image is the
 * output's gradient. */
KERNEL correlate(IN(float, image), bordered layout, IN(float, packed), IN(float, bias), window w, int backward,
                 IN(int, lengths), int count, int filters, SINK(y), local int *distances) {
  SEEK(image), SEEK(packed), SEEK(bias), SEEK(lengths), SEEK(y);
  const int depth = layout.channels * w.down.taps * w.across.taps;
  const int height = backward ? w.down.input : w.down.output;
  const int width = backward ? w.across.input : w.across.output;
  for (int p = 0; p < depth; p++) distances[p] = tap_distance(p, w, layout);

  /* A tile's vectors follow one another along a row, and run on into the next. */
  const int row_vectors = divide_up(width, WIDTH);
  const int vectors = height * row_vectors;
  const int tiles = divide_up(vectors, TILE_VECTORS);
  FOR_SHARE(place, count * layout.groups * tiles) {
    const int image_index = place / tiles;
    const int first_filter = image_index % layout.groups * filters;
    const int first = place % tiles * TILE_VECTORS;
    const int filled = HAS(lengths) ? lengths[image_index / layout.groups] : width;
    int corners[TILE_VECTORS], targets[TILE_VECTORS], columns[TILE_VECTORS];
    bool all_padding = true;
    for (int j = 0; j < TILE_VECTORS; j++) {
      const int vector = min(first + j, vectors - 1);
      const int row = vector / row_vectors;
      columns[j] = vector % row_vectors * WIDTH;
      corners[j] = row * layout.pitch + columns[j];
      targets[j] = row * width + columns[j];
      all_padding &= columns[j] >= filled;
    }
    for (int filter = 0, rows; filter < filters; filter += rows) {
      floatv tile[TILE_ROWS * TILE_VECTORS];
      rows = rows_for_tile(filters - filter);
      CALL_FOR_ROW_COUNT(filter_tile, rows,
                         (0.0f, tile, packed + (first_filter + filter) * depth,
                          image + image_index * layout.channels * layout.area, corners, distances,
                          all_padding ? 0 : depth));
      for (int j = 0; j < min(TILE_VECTORS, vectors - first); j++) {
        global float *out = y + (image_index * filters + filter) * height * width + targets[j];
        const int available = width - columns[j];
        for (int i = 0; i < rows; i++, out += height * width) {
          const floatv sum = tile[i * TILE_VECTORS + j] + (HAS(bias) ? bias[first_filter + filter + i] : 0.0f);
          look_ahead(out + PANEL + 16);
          store_or_add(keep_first(sum, filled - columns[j], 0.0f), out, available, y_adds);
        }
      }
    }
  }
}

/* Here the vectors run along the positions, and each sum belongs to one filter and one tap. */
#define DEFINE_GRADIENT_TILE(name, rows)                                                                               \
  TILE_FUNCTION name(floatv zero, local floatv *tile, global const float *dy, long dy_area, global const float *image, \
                     const int *distances, int depth) {                                                                \
    global const float *tap[TILE_VECTORS];                                                                             \
    UNROLLED(j, TILE_VECTORS) tap[j] = image + distances[j];                                                           \
    MULTIPLY_TILE(tile, zero + tile[i * TILE_VECTORS + j], rows, TILE_VECTORS, depth,                                  \
                  load_whole(global, dy + i * dy_area + p * WIDTH), load_whole(global, tap[j] + p * WIDTH));           \
  }
DEFINE_FOR_ROW_COUNTS(DEFINE_GRADIENT_TILE, gradient_tile)

#define TILE_SIZE (TILE_ROWS * TILE_VECTORS)
#define TERMS_AT_ONCE 32

/* Each work-item writes the weights' and biases' gradients over its share of the examples' strips. Both copies have the
 * same pitch, so positions can run straight across the borders, where dy is zero. */
KERNEL weight_gradients(IN(float, image), bordered layout, IN(float, dy), bordered dy_layout, window w, int count,
                        OUT(float, dweight), OUT(float, dbias), local floatv *sums) {
  SEEK(image), SEEK(dy), SEEK(dweight), SEEK(dbias);
  const int depth = layout.channels * w.down.taps * w.across.taps;
  const int filters = dy_layout.groups * dy_layout.channels;
  const int positions = (w.down.output - 1) * layout.pitch + w.across.output;
  const int strips = divide_up(positions, STRIP);
  dy += dy_layout.top * dy_layout.pitch + dy_layout.left;
  for (int filter = 0, rows; filter < filters; filter += rows) {
    const int group = filter / dy_layout.channels;
    rows = rows_for_tile((group + 1) * dy_layout.channels - filter);
    floatv bias_sums[TILE_ROWS] = {0.0f};
    for (int first = 0; first < depth; first += TERMS_AT_ONCE) {
      const int terms = min(depth - first, TERMS_AT_ONCE);
      const int tiles = divide_up(terms, TILE_VECTORS);
      int distances[TERMS_AT_ONCE];
      for (int p = 0; p < TERMS_AT_ONCE; p++) distances[p] = tap_distance(min(first + p, depth - 1), w, layout);
      for (int i = 0; i < tiles * TILE_SIZE; i++) sums[i] = 0.0f;

      FOR_SHARE(strip, count * strips) {
        const int example = strip / strips;
        const int start = strip % strips * STRIP;
        global const float *dy_strip = dy + (example * filters + filter) * dy_layout.area + start;
        const int steps = divide_up(min(positions - start, (int)STRIP), WIDTH);
        for (int t = 0; t < tiles; t++)
          CALL_FOR_ROW_COUNT(gradient_tile, rows,
                             (0.0f, sums + t * TILE_SIZE, dy_strip, dy_layout.area,
                              image + (example * layout.groups + group) * layout.channels * layout.area + start,
                              distances + t * TILE_VECTORS, steps));
        for (int i = 0; i < rows && first == 0; i++) {
          floatv strip_sum = 0.0f;
          for (int p = 0; p < steps; p++) strip_sum += load_whole(global, dy_strip + i * dy_layout.area + p * WIDTH);
          bias_sums[i] += strip_sum;
        }
      }

      for (int i = 0; i < rows; i++)
        for (int p = 0; p < terms; p++)
          dweight[(GROUP_INDEX * filters + filter + i) * depth + first + p] =
              vector_sum(sums[p / TILE_VECTORS * TILE_SIZE + i * TILE_VECTORS + p % TILE_VECTORS]);
    }
    for (int i = 0; i < rows; i++) dbias[GROUP_INDEX * filters + filter + i] = vector_sum(bias_sums[i]);
  }
}
