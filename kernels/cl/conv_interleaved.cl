/* Convolution in narrow groups under the cpu preset, with a group in each element of a vector, so that any map and
 * stride fills it. A work-item interleaves one example's planes in its own workspace, and convolves them while they are
 * in cache. The host defines the window. */
#include "common.cl"
#include "tile.cl"
#include "transposed_copy.cl"
#include "interleaved_layout.h"

#define TAPS (TAPS_DOWN * TAPS_ACROSS)
#define RUN INTERLEAVED_RUN

/* Steps through the elements of some planes, in the order that a tensor has them. */
typedef struct {
  int at, row, column;
} cursor;

INLINE cursor first_element(interleaved_planes p) {
  const cursor first = {p.top * p.pitch + p.left, 0, 0};
  return first;
}

INLINE void next_element(cursor *c, interleaved_planes p) {
  c->at++;
  if (++c->column < p.width) return;
  c->column = 0;
  c->at += p.pitch - p.width;
  if (++c->row < p.height) return;
  c->row = 0;
  c->at += p.area - p.height * p.pitch;
}

/* From `groups` groups of a tensor. Columns from `filled` on become zeros. */
TILE_FUNCTION interleave(floatv zero, global floatv *to, interleaved_planes p, global const float *from, int groups,
                         int filled) {
  const int size = p.planes * p.height * p.width;
  cursor c = first_element(p);
  for (int first = 0; first < size; first += WIDTH) {
    floatv block[WIDTH];
    load_transposed(block, from + first, size, groups, size - first);
    UNROLLED(i, WIDTH) {
      if (first + i >= size) continue;
      to[c.at] = c.column < filled ? block[i] : zero;
      next_element(&c, p);
    }
  }
}

TILE_FUNCTION separate(floatv zero, global float *to, bool add, global const floatv *from, interleaved_planes p,
                       int groups, int filled) {
  const int size = p.planes * p.height * p.width;
  cursor c = first_element(p);
  for (int first = 0; first < size; first += WIDTH) {
    floatv block[WIDTH];
    UNROLLED(i, WIDTH) {
      block[i] = first + i < size && c.column < filled ? from[c.at] : zero;
      next_element(&c, p);
    }
    transpose(block);
    UNROLLED(i, WIDTH)
      if (i < groups) store_or_add(block[i], to + (long)i * size + first, size - first, add);
  }
}

/* A vector of groups, over a part of the examples. */
typedef struct {
  int first_group, groups;
  int part, first_example, end_example;
} task;

INLINE int count_tasks(interleaved_layout s) { return s.parts * divide_up(s.groups, WIDTH); }

INLINE task find_task(interleaved_layout s, int index) {
  const int vectors = divide_up(s.groups, WIDTH);
  const int first_group = index % vectors * WIDTH;
  const long part = index / vectors;
  const task found = {first_group, min(s.groups - first_group, WIDTH), part, s.examples * part / s.parts,
                      s.examples * (part + 1) / s.parts};
  return found;
}

INLINE int start_in_tensor(interleaved_layout s, interleaved_planes p, task t, int example) {
  return (example * s.groups + t.first_group) * p.planes * p.height * p.width;
}

INLINE int weights_a_group(interleaved_layout s) { return s.y.planes * s.x.planes * TAPS; }

/* A work-item's workspace. `extra` is as large as the weights. */
typedef struct {
  global floatv *x, *y, *weights, *extra;
} workspace_parts;

INLINE workspace_parts open_workspace(interleaved_layout s, global floatv *workspace) {
  workspace_parts own = {workspace + GROUP_INDEX * s.room};
  own.y = own.x + s.x.planes * s.x.area;
  own.weights = own.y + s.y.planes * s.y.area;
  own.extra = own.weights + weights_a_group(s);
  for (global floatv *border = own.x; border < own.weights; border++) *border = 0.0f;
  return own;
}

/* Of a tensor that has `size` elements for each group. */
INLINE void interleave_parameters(global floatv *to, global const float *from, task t, int size) {
  copy_transposed(0.0f, (global float *)to, WIDTH, WIDTH, false, from + t.first_group * size, size, t.groups, size);
}

INLINE void convolve_plane(interleaved_layout s, global floatv *y, global const floatv *x, global const floatv *weights,
                           floatv bias) {
  for (int row = 0; row < s.y.height; row++)
    for (int column = 0; column < s.y.width; column += RUN) {
      floatv sums[RUN];
      UNROLLED(i, RUN) sums[i] = bias;
      for (int channel = 0; channel < s.x.planes; channel++)
        for (int u = 0; u < TAPS_DOWN; u++) {
          global const floatv *line =
              x + channel * s.x.area + (row * STRIDE_DOWN + u * DILATION_DOWN) * s.x.pitch + column * STRIDE_ACROSS;
          global const floatv *taps = weights + channel * TAPS + u * TAPS_ACROSS;
          UNROLLED(v, TAPS_ACROSS)
            UNROLLED(i, RUN) sums[i] += taps[v] * line[i * STRIDE_ACROSS + v * DILATION_ACROSS];
        }
      UNROLLED(i, RUN) (y + (s.y.top + row) * s.y.pitch + s.y.left + column)[i] = sums[i];
    }
}

KERNEL interleaved_forward(interleaved_layout s, IN(int, lengths), OUT(floatv, workspace), IN(float, x),
                           IN(float, weight), IN(float, bias), OUT(float, y)) {
  SEEK(lengths), SEEK(x), SEEK(weight), SEEK(bias), SEEK(y);
  const workspace_parts own = open_workspace(s, workspace);
  FOR_SHARE(index, count_tasks(s)) {
    const task t = find_task(s, index);
    interleave_parameters(own.weights, weight, t, weights_a_group(s));
    if (HAS(bias)) interleave_parameters(own.extra, bias, t, s.y.planes);
    for (int example = t.first_example; example < t.end_example; example++) {
      const int filled = HAS(lengths) ? lengths[example] : s.x.width;
      interleave(0.0f, own.x, s.x, x + start_in_tensor(s, s.x, t, example), t.groups, filled);
      for (int filter = 0; filter < s.y.planes; filter++)
        convolve_plane(s, own.y + filter * s.y.area, own.x, own.weights + filter * s.x.planes * TAPS,
                       HAS(bias) ? own.extra[filter] : 0.0f);
      separate(0.0f, y + start_in_tensor(s, s.y, t, example), false, own.y, s.y, t.groups, s.y.width);
    }
  }
}

/* For one filter and one channel. */
INLINE void add_to_taps(interleaved_layout s, global floatv *dtaps, global const floatv *x, global const floatv *dy) {
  for (int u = 0; u < TAPS_DOWN; u++) {
    floatv sums[TAPS_ACROSS];
    UNROLLED(v, TAPS_ACROSS) sums[v] = 0.0f;
    for (int row = 0; row < s.y.height; row++)
      for (int column = 0; column < s.y.width; column += RUN) {
        global const floatv *line = x + (row * STRIDE_DOWN + u * DILATION_DOWN) * s.x.pitch + column * STRIDE_ACROSS;
        global const floatv *d = dy + (s.y.top + row) * s.y.pitch + s.y.left + column;
        UNROLLED(v, TAPS_ACROSS) {
          floatv run_sum = 0.0f; /* apart, so that one run need not wait for the last */
          UNROLLED(i, RUN) run_sum += d[i] * line[i * STRIDE_ACROSS + v * DILATION_ACROSS];
          sums[v] += run_sum;
        }
      }
    UNROLLED(v, TAPS_ACROSS) dtaps[u * TAPS_ACROSS + v] += sums[v];
  }
}

#define INPUT_RUN (RUN * STRIDE_ACROSS)

/* A run of inputs begins on a whole stride, so which taps read each of them is known when compiling. The border stays
 * zero, for the next example's input. */
INLINE void gather_to_plane(interleaved_layout s, global floatv *dx, global const floatv *dy,
                            global const floatv *weights) {
  for (int row = s.x.top; row < s.x.top + s.x.height; row++)
    for (int column = s.x.left - s.x.left % STRIDE_ACROSS; column < s.x.left + s.x.width; column += INPUT_RUN) {
      floatv sums[INPUT_RUN];
      UNROLLED(i, INPUT_RUN) sums[i] = 0.0f;
      for (int filter = 0; filter < s.y.planes; filter++)
        for (int u = 0; u < TAPS_DOWN; u++) {
          const int window_top = row - u * DILATION_DOWN;
          if (window_top % STRIDE_DOWN != 0) continue;
          global const floatv *line = dy + filter * s.y.area + (s.y.top + window_top / STRIDE_DOWN) * s.y.pitch +
                                      s.y.left + column / STRIDE_ACROSS;
          global const floatv *taps = weights + filter * s.x.planes * TAPS + u * TAPS_ACROSS;
          UNROLLED(v, TAPS_ACROSS)
            UNROLLED(i, INPUT_RUN) {
              const int window_left = i - v * DILATION_ACROSS;
              if (window_left % STRIDE_ACROSS == 0) sums[i] += taps[v] * line[window_left / STRIDE_ACROSS];
            }
        }
      UNROLLED(i, INPUT_RUN)
        if ((uint)(column + i - s.x.left) < (uint)s.x.width) dx[row * s.x.pitch + column + i] = sums[i];
    }
}

/* Each part of the examples has a gradient of its own in `dweights`. */
KERNEL interleaved_backward(interleaved_layout s, IN(int, lengths), OUT(floatv, workspace), IN(float, x),
                            IN(float, weight), IN(float, dy), OUT(float, dweights), SINK(dx)) {
  SEEK(lengths), SEEK(x), SEEK(weight), SEEK(dy), SEEK(dweights), SEEK(dx);
  const workspace_parts own = open_workspace(s, workspace);
  const int weight_count = weights_a_group(s);
  FOR_SHARE(index, count_tasks(s)) {
    const task t = find_task(s, index);
    interleave_parameters(own.weights, weight, t, weight_count);
    for (int i = 0; i < weight_count; i++) own.extra[i] = 0.0f;
    for (int example = t.first_example; example < t.end_example; example++) {
      const int filled = HAS(lengths) ? lengths[example] : s.x.width;
      interleave(0.0f, own.y, s.y, dy + start_in_tensor(s, s.y, t, example), t.groups, s.y.width);
      if (HAS(dweights)) {
        interleave(0.0f, own.x, s.x, x + start_in_tensor(s, s.x, t, example), t.groups, filled);
        for (int pair = 0; pair < s.y.planes * s.x.planes; pair++)
          add_to_taps(s, own.extra + pair * TAPS, own.x + pair % s.x.planes * s.x.area,
                      own.y + pair / s.x.planes * s.y.area);
      }
      if (!HAS(dx)) continue;
      for (int channel = 0; channel < s.x.planes; channel++)
        gather_to_plane(s, own.x + channel * s.x.area, own.y, own.weights + channel * TAPS);
      separate(0.0f, dx + start_in_tensor(s, s.x, t, example), dx_adds, own.x, s.x, t.groups, filled);
    }
    if (HAS(dweights))
      copy_transposed(0.0f, dweights + (t.part * s.groups + t.first_group) * weight_count, weight_count, weight_count,
                      false, (global const float *)own.extra, WIDTH, weight_count, t.groups);
  }
}
