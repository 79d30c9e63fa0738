/* Group normalization. */
#include "ops/lengths.h"
#include "ops/norm.h"
#include "ops/sum.h"
#include "ops/transpose.h"
#include "ops/window.h"

#include <groupnorm.h>

typedef struct {
  cleat_tensor *x, *weight, *bias, *y, *moments;
  groupnorm_layout layout;
} groupnorm_node;

static int count_sets(groupnorm_layout s) { return s.planes / s.channels_a_group; }
static grid over_lines(groupnorm_layout s) { return over_split_rows(s.planes * s.lines, s.length); }

static void write_input_gradient(const groupnorm_node *node, const cleat_tensor *dweights,
                                 const cleat_tensor *dbiases) {
  cleat_context *ctx = node->x->ctx;
  const groupnorm_layout s = node->layout;
  const sink dx = gradient_sink(node->x);
  cleat_tensor *means = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(count_sets(s), 2));
  launch(ctx, KERNEL("groupnorm", "groupnorm_average_sets"), over_split_rows(count_sets(s), s.channels_a_group),
         ARGS(tensor_arg(node->x->lengths), tensor_arg(node->weight), tensor_arg(dweights), tensor_arg(dbiases),
              STRUCT_ARG(s), tensor_arg(means)));
  launch(ctx, KERNEL("groupnorm", "groupnorm_backward"), over_lines(s),
         ARGS(tensor_arg(node->x), tensor_arg(node->x->lengths), tensor_arg(node->weight), tensor_arg(node->moments),
              tensor_arg(means), tensor_arg(gradient_of(node->y)), STRUCT_ARG(s), SINK_ARGS(dx)));
  tensor_release(means);
}

static void groupnorm_backward(cleat_context *ctx, const void *saved) {
  const groupnorm_node *node = saved;
  const groupnorm_layout s = node->layout;
  cleat_tensor *dweights = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(s.planes));
  cleat_tensor *dbiases = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(s.planes));
  launch_on_rows(ctx, KERNEL("groupnorm", "groupnorm_sum_planes"), s.planes, s.lines * s.length,
                 ARGS(tensor_arg(node->x), tensor_arg(node->x->lengths), tensor_arg(node->moments),
                      tensor_arg(gradient_of(node->y)), STRUCT_ARG(s), tensor_arg(dweights), tensor_arg(dbiases)));
  sum_columns(dweights, gradient_sink(node->weight), s.planes / s.channels, s.channels);
  sum_columns(dbiases, gradient_sink(node->bias), s.planes / s.channels, s.channels);
  if (wants_gradient(node->x)) write_input_gradient(node, dweights, dbiases);
  tensor_release(dweights);
  tensor_release(dbiases);
}

static groupnorm_layout layout_of(const cleat_tensor *x, int groups) {
  const shape s = x->shape;
  const int first_of_line = x->lengths ? WIDTH_AXIS : 2;
  return (groupnorm_layout){.planes = s.dims[0] * s.dims[1],
                            .channels = s.dims[1],
                            .channels_a_group = s.dims[1] / groups,
                            .lines = (int)shape_product(s, 2, first_of_line),
                            .length = (int)shape_product(s, first_of_line, s.rank)};
}

/* With channels on axis 1. */
static cleat_tensor *normalize(cleat_tape *tape, cleat_tensor *x, int groups, cleat_tensor *weight, cleat_tensor *bias,
                               double eps) {
  if (!x) return NULL;
  const groupnorm_layout s = layout_of(x, groups);
  cleat_tensor *y = tape_tensor_like(tape, x, x->shape);
  const groupnorm_node node = {x, weight, bias, y, tape_tensor(tape, SHAPE(count_sets(s), FLOATS_IN_MOMENTS)), s};
  launch_on_rows(tape->ctx, KERNEL("groupnorm", "groupnorm_moments"), count_sets(s),
                 s.channels_a_group * s.lines * s.length,
                 ARGS(tensor_arg(x), tensor_arg(x->lengths), STRUCT_ARG(s), float_arg(eps), tensor_arg(node.moments)));
  launch(tape->ctx, KERNEL("groupnorm", "groupnorm"), over_lines(s),
         ARGS(tensor_arg(x), tensor_arg(x->lengths), tensor_arg(weight), tensor_arg(bias), tensor_arg(node.moments),
              STRUCT_ARG(s), tensor_arg(y)));
  return RECORD(tape, groupnorm_backward, node, TENSORS(x, weight, bias), TENSORS(y));
}

cleat_tensor *cleat_groupnorm(cleat_tape *tape, cleat_tensor *x, int groups, cleat_tensor *weight, cleat_tensor *bias,
                              const cleat_norm_options *options) {
  cleat_norm_options o;
  if (!check_operand(tape, "groupnorm", "the input", x, CLEAT_FLOAT32) ||
      !options_adopt(&tape->ctx->error, &norm_option_table, &o, options))
    return NULL;
  const int rank = x->shape.rank;
  if (rank < 2 || rank > 4)
    return FAIL_OP(tape, "groupnorm: the input must be features, sequences or images, not %s", SHAPE_TEXT(x->shape));
  const bool is_sequence = rank == 3;
  const int channels = x->shape.dims[is_sequence ? 2 : 1];
  if (!check_length_axis(tape, "groupnorm", x, is_sequence ? 1 : WIDTH_AXIS) ||
      !check_norm_parameters(tape, "groupnorm", weight, bias, channels))
    return NULL;
  if (groups < 1 || channels % groups != 0)
    return FAIL_OP(tape, "groupnorm: %d channels do not divide into %d groups", channels, groups);
  if (!is_sequence) return normalize(tape, x, groups, weight, bias, o.eps);
  return cleat_columns(tape, normalize(tape, sequences_as_images(tape, x), groups, weight, bias, o.eps));
}
