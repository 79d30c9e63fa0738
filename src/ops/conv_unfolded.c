/* Convolution as a matrix product, a few examples at a time. */
#include "base/numeric.h"
#include "ops/conv.h"
#include "ops/product.h"
#include "ops/sum.h"

/* Elements in the patch matrix. It is made again going backward, and never kept. */
enum { PATCH_BUDGET = 1 << 23 };

typedef struct {
  const conv_node *node;
  int first, count; /* examples */
  int positions;    /* in one output plane */
  int columns;      /* of the matrices */
} portion;

static bool next_portion(portion *part) {
  const conv_node *node = part->node;
  part->positions = node->w.down.output * node->w.across.output;
  part->first += part->count;
  const int fitting = PATCH_BUDGET / max_int(part->positions, 1) / max_int(node->depth, node->filters);
  part->count = min_int(max_int(fitting, 1), node->count - part->first);
  part->columns = part->count * part->positions;
  return part->count > 0 && healthy(node->x->ctx);
}

/* The portion's examples within a tensor that has the whole batch. */
static argument portion_arg(const portion *part, const cleat_tensor *tensor) {
  return shifted_arg(tensor, tensor ? part->first * (tensor->count / part->node->count) : 0);
}

static cleat_tensor *unfold(const portion *part) {
  const conv_node *node = part->node;
  cleat_context *ctx = node->x->ctx;
  cleat_tensor *patches = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(node->depth, part->columns));
  launch(ctx, KERNEL("conv_unfolded", "unfold"), over_split_rows(node->depth * part->count, part->positions),
         ARGS(portion_arg(part, node->x), portion_arg(part, node->x->lengths), STRUCT_ARG(node->w),
              int_arg(node->channels), int_arg(part->count), tensor_arg(patches)));
  return patches;
}

void swap_planes(cleat_context *ctx, argument from, const cleat_tensor *bias, shape s, argument to) {
  const int outer = s.dims[0];
  const int inner = s.dims[1];
  const int length = s.dims[2];
  launch(ctx, KERNEL("conv_unfolded", "swap_planes"), over_split_rows(outer * inner, length),
         ARGS(from, tensor_arg(bias), int_arg(outer), int_arg(inner), int_arg(length), to));
}

static void forward(conv_node *node) {
  cleat_context *ctx = node->x->ctx;
  for (portion part = {.node = node}; next_portion(&part);) {
    cleat_tensor *patches = unfold(&part);
    cleat_tensor *out = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(node->filters, part.columns));
    multiply_matrices(ctx, (product){node->filters, part.columns, node->depth, matrix_of(node->weight, node->depth),
                                     matrix_of(patches, part.columns), .c = matrix_of(out, part.columns)});
    swap_planes(ctx, tensor_arg(out), node->bias, SHAPE(node->filters, part.count, part.positions),
                portion_arg(&part, node->y));
    tensor_release(patches);
    tensor_release(out);
  }
}

static void write_weight_gradient(const portion *part, matrix dy, sink dweight) {
  const conv_node *node = part->node;
  cleat_tensor *patches = unfold(part);
  multiply_matrices(node->x->ctx,
                    (product){node->filters, node->depth, part->columns, dy,
                              transposed(matrix_of(patches, part->columns)), matrix_of(dweight.tensor, node->depth),
                              .add = dweight.add || part->first > 0});
  tensor_release(patches);
}

static void write_input_gradient(const portion *part, matrix dy, sink dx) {
  const conv_node *node = part->node;
  cleat_context *ctx = node->x->ctx;
  cleat_tensor *patches = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(node->depth, part->columns));
  multiply_matrices(ctx, (product){node->depth, part->columns, node->filters,
                                   transposed(matrix_of(node->weight, node->depth)), dy,
                                   .c = matrix_of(patches, part->columns)});
  launch(ctx, KERNEL("conv_unfolded", "fold"),
         over_split_rows(part->count * node->channels, node->w.down.input * node->w.across.input),
         ARGS(tensor_arg(patches), portion_arg(part, node->x->lengths), STRUCT_ARG(node->w), int_arg(node->channels),
              int_arg(part->count), portion_arg(part, dx.tensor), int_arg(dx.add)));
  tensor_release(patches);
}

void conv_bias_gradient(const conv_node *node, const cleat_tensor *dy, sink dbias) {
  if (!dbias.tensor) return;
  const int positions = node->w.down.output * node->w.across.output;
  const int planes = node->count * node->filters;
  cleat_tensor *sums = tensor_new(dy->ctx, CLEAT_FLOAT32, SHAPE(planes));
  launch(dy->ctx, KERNEL("conv_unfolded", "sum_planes"), over_rows(planes, positions),
         ARGS(tensor_arg(dy), int_arg(planes), int_arg(positions), tensor_arg(sums)));
  sum_columns(sums, dbias, node->count, node->filters);
  tensor_release(sums);
}

static void backward(const conv_node *node, const cleat_tensor *dy, conv_sinks d) {
  cleat_context *ctx = node->x->ctx;
  conv_bias_gradient(node, dy, d.bias);
  if (node->y->count == 0 && !d.weight.add) tensor_fill(d.weight.tensor, 0);
  for (portion part = {.node = node}; next_portion(&part);) {
    cleat_tensor *by_filter = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(node->filters, part.columns));
    swap_planes(ctx, portion_arg(&part, dy), NULL, SHAPE(part.count, node->filters, part.positions),
                tensor_arg(by_filter));
    if (d.weight.tensor) write_weight_gradient(&part, matrix_of(by_filter, part.columns), d.weight);
    if (d.x.tensor) write_input_gradient(&part, matrix_of(by_filter, part.columns), d.x);
    tensor_release(by_filter);
  }
}

static bool serves(const cleat_context *ctx, const conv_node *node) {
  (void)ctx;
  return node->groups == 1;
}

const conv_algorithm conv_unfolded = {.serves = serves, .forward = forward, .backward = backward};
