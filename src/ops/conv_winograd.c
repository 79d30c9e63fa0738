/* Winograd's convolution, under the cpu preset. conv_winograd.cl explains it. */
#include "base/numeric.h"
#include "ops/channels_last.h"
#include "ops/conv.h"
#include "ops/sum.h"

#include <winograd_layout.h>

enum {
  LINE = 16,          /* floats in a cache line */
  THICKEST_SLAB = 64, /* 128 was no faster, and takes three times the cache */
  TILES_TO_REPAY_FILTERS = 512,
};

_Static_assert(9 * THICKEST_SLAB <= COMPONENTS * BLOCK_TILES, "a slab of filters must fit in the room of the outputs");

static bool is_plain_axis(window_axis axis) { return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1; }

static bool serves(const cleat_context *ctx, const conv_node *node) {
  return conv_indirect.serves(ctx, node) && node->groups == 1 && is_plain_axis(node->w.down) &&
         is_plain_axis(node->w.across) && copy_size(spaced_layout(node->x)) < MAX_ELEMENTS;
}

static int count_tiles(const cleat_tensor *images) {
  const int *dims = images->shape.dims;
  return dims[0] * divide_up(dims[2], 2) * divide_up(dims[3], 2);
}

/* Of an output and a tap that does not read padding. */
static double count_pairs(window_axis axis) { return 3.0 * min_int(axis.input, axis.output) - 2; }

/* Costs are in the indirect way's pairs, as measured with the transforms. Images with lengths count as one wide one,
 * for the reason at conv_row_use. */
static bool suits(const cleat_context *ctx, const conv_node *node) {
  enum { COST_OF_A_TILE = 25, COST_OF_THE_FILTERS = 150, FEWEST_VECTORS = 2, WIDE = 1024 };
  const int examples = node->x->lengths ? 1 : node->count;
  const window_axis across = node->x->lengths ? (window_axis){.input = WIDE, .output = WIDE} : node->w.across;
  const double pairs = examples * count_pairs(node->w.down) * count_pairs(across);
  const double tiles = (double)examples * divide_up(node->w.down.output, 2) * divide_up(across.output, 2);
  const int vectors = min_int(node->channels, node->filters) / geometry_for(ctx, FAMILY_CONV)->width;
  return vectors >= FEWEST_VECTORS && COST_OF_A_TILE * tiles + COST_OF_THE_FILTERS < pairs;
}

static winograd_image image_like(const cleat_tensor *images) {
  const int *dims = images->shape.dims;
  return (winograd_image){dims[2], dims[3], dims[1], spaced_layout(images).step};
}

static int equal_slab(int channels) { return round_up(divide_up(channels, divide_up(channels, THICKEST_SLAB)), LINE); }

/* An odd number of lines spreads the rows over the cache's sets. */
static int row_for(int slab) { return (slab / LINE | 1) * LINE; }

static winograd_pass plan_pass(const conv_node *node, bool backward) {
  winograd_pass s = {.from = image_like(backward ? node->y : node->x),
                     .to = image_like(backward ? node->x : node->y),
                     .examples = node->count,
                     .top_padding = backward ? 2 - node->w.down.padding : node->w.down.padding,
                     .left_padding = backward ? 2 - node->w.across.padding : node->w.across.padding};
  s.from_slab = equal_slab(s.from.channels);
  s.to_slab = equal_slab(s.to.channels);
  s.from_row = row_for(s.from_slab);
  s.to_row = row_for(s.to_slab);
  const int filters = COMPONENTS * (s.from_slab + 1) * s.to_row;
  const int tiles = COMPONENTS * (BLOCK_TILES + 1) * (s.from_row + s.to_row);
  s.room = filters + tiles;
  return s;
}

/* Each part of the tiles transforms all the filters, so with few tiles there are only as many as make the tasks even.
 */
static int count_parts(int cores, int tasks_a_part, int tiles) {
  if (tiles / cores >= TILES_TO_REPAY_FILTERS) return cores;
  return min_int(parts_for_cores(tasks_a_part, cores), tiles);
}

static void correlate(const conv_node *node, const cleat_tensor *from, bool backward, sink result) {
  cleat_context *ctx = node->x->ctx;
  const cleat_tensor *like = backward ? node->x : node->y;
  const int cores = conv_cores(node);
  winograd_pass s = plan_pass(node, backward);
  const int slabs = divide_up(s.to.channels, s.to_slab);
  s.parts = count_parts(cores, slabs, count_tiles(like));
  const int work_items = min_int(cores, s.parts * slabs);
  cleat_tensor *workspace = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(work_items, s.room));
  cleat_tensor *to = new_copy(ctx, spaced_layout(like));
  launch(ctx, KERNEL("conv_winograd", "winograd_correlate"), in_groups(work_items),
         ARGS(STRUCT_ARG(s), tensor_arg(like->lengths), tensor_arg(workspace), tensor_arg(from),
              tensor_arg(node->weight), int_arg(backward), tensor_arg(backward ? NULL : node->bias), tensor_arg(to)));
  from_channels_last(to, like->lengths, spaced_layout(like), result);
  tensor_release(to);
  tensor_release(workspace);
}

static void forward(conv_node *node) {
  node->copy = to_channels_last(node->x, node->x->lengths, spaced_layout(node->x));
  correlate(node, node->copy, false, overwriting(node->y));
}

static void write_weight_gradient(const conv_node *node, const cleat_tensor *dy, sink dweight) {
  cleat_context *ctx = node->x->ctx;
  const int cores = conv_cores(node);
  winograd_pass s = plan_pass(node, false);
  const int tasks = divide_up(s.from.channels, s.from_slab) * divide_up(s.to.channels, s.to_slab);
  const int most_parts = min_int(most_partial_sums(node->weight->count), count_tiles(node->y));
  s.parts = min_int(parts_for_cores(tasks, cores), most_parts);
  const int work_items = min_int(cores, s.parts * tasks);
  cleat_tensor *workspace = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(work_items, s.room));
  cleat_tensor *partial = s.parts > 1 ? tensor_new(ctx, CLEAT_FLOAT32, SHAPE(s.parts, node->weight->count)) : NULL;
  const sink to = partial ? overwriting(partial) : dweight;
  launch(ctx, KERNEL("conv_winograd", "winograd_to_weight"), in_groups(work_items),
         ARGS(STRUCT_ARG(s), tensor_arg(node->y->lengths), tensor_arg(workspace), tensor_arg(node->copy),
              tensor_arg(dy), SINK_ARGS(to)));
  sum_columns(partial, dweight, s.parts, node->weight->count);
  tensor_release(partial);
  tensor_release(workspace);
}

static void backward(const conv_node *node, const cleat_tensor *dy, conv_sinks d) {
  conv_bias_gradient(node, dy, d.bias);
  if (!d.weight.tensor && !d.x.tensor) return;
  cleat_tensor *dy_copy = to_channels_last(dy, node->y->lengths, spaced_layout(node->y));
  if (d.weight.tensor) write_weight_gradient(node, dy_copy, d.weight);
  if (d.x.tensor) correlate(node, dy_copy, true, d.x);
  tensor_release(dy_copy);
}

const conv_algorithm conv_winograd = {.serves = serves, .suits = suits, .forward = forward, .backward = backward};
