/* Layer normalization. */
#include "base/numeric.h"
#include "ops/lengths.h"
#include "ops/norm.h"
#include "ops/sum.h"

static const option norm_options[] = {REAL_OPTION(cleat_norm_options, eps, 1e-5, AT_LEAST(FLT_MIN))};
const option_table norm_option_table = OPTION_TABLE("norm", cleat_norm_options, norm_options);

void cleat_norm_options_init_sized(cleat_norm_options *options, size_t size) {
  options_init(&norm_option_table, options, size);
}

bool check_norm_parameters(cleat_tape *tape, const char *op, const cleat_tensor *weight, const cleat_tensor *bias,
                           int channels) {
  if (channels == 0) return FAIL(&tape->ctx->error, "%s: the input has no channels", op);
  return (!weight || check_shaped(tape, op, "the weight", weight, CLEAT_FLOAT32, SHAPE(channels))) &&
         (!bias || check_shaped(tape, op, "the bias", bias, CLEAT_FLOAT32, SHAPE(channels)));
}

typedef struct {
  cleat_tensor *x, *weight, *bias, *y, *moments;
  int rows, length;
} layernorm_node;

static void write_parameter_gradients(cleat_context *ctx, const layernorm_node *node) {
  enum { BAND_ROWS = 256 };
  const int bands = divide_up(node->rows, BAND_ROWS);
  const int blocks = divide_up(node->length, columns_of(geometry_for(ctx, family_of("layernorm"))));
  cleat_tensor *dweights = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(bands, node->length));
  cleat_tensor *dbiases = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(bands, node->length));
  launch(ctx, KERNEL("layernorm", "layernorm_sum_bands"), in_groups(bands * blocks),
         ARGS(tensor_arg(node->x), tensor_arg(node->moments), tensor_arg(gradient_of(node->y)), int_arg(node->rows),
              int_arg(node->length), int_arg(BAND_ROWS), tensor_arg(dweights), tensor_arg(dbiases)));
  sum_columns(dweights, gradient_sink(node->weight), bands, node->length);
  sum_columns(dbiases, gradient_sink(node->bias), bands, node->length);
  tensor_release(dweights);
  tensor_release(dbiases);
}

static void layernorm_backward(cleat_context *ctx, const void *saved) {
  const layernorm_node *node = saved;
  if (wants_gradient(node->weight) || wants_gradient(node->bias)) write_parameter_gradients(ctx, node);
  const sink dx = gradient_sink(node->x);
  if (!dx.tensor) return;
  launch_on_rows(ctx, KERNEL("layernorm", "layernorm_backward"), node->rows, node->length,
                 ARGS(tensor_arg(node->x), tensor_arg(node->weight), tensor_arg(node->moments),
                      tensor_arg(gradient_of(node->y)), int_arg(node->rows), int_arg(node->length), SINK_ARGS(dx)));
}

cleat_tensor *cleat_layernorm(cleat_tape *tape, cleat_tensor *x, cleat_tensor *weight, cleat_tensor *bias,
                              const cleat_norm_options *options) {
  cleat_norm_options o;
  if (!check_operand(tape, "layernorm", "the input", x, CLEAT_FLOAT32) || !check_whole_rows(tape, "layernorm", x) ||
      !check_norm_parameters(tape, "layernorm", weight, bias, last_dim(x->shape)) ||
      !options_adopt(&tape->ctx->error, &norm_option_table, &o, options))
    return NULL;
  const int rows = count_rows(x);
  const layernorm_node node = {.x = x,
                               .weight = weight,
                               .bias = bias,
                               .y = tape_tensor_like(tape, x, x->shape),
                               .moments = tape_tensor(tape, SHAPE(rows, FLOATS_IN_MOMENTS)),
                               .rows = rows,
                               .length = last_dim(x->shape)};
  launch_on_rows(tape->ctx, KERNEL("layernorm", "layernorm"), rows, node.length,
                 ARGS(tensor_arg(x), tensor_arg(weight), tensor_arg(bias), float_arg(o.eps), int_arg(rows),
                      int_arg(node.length), tensor_arg(node.y), tensor_arg(node.moments)));
  return RECORD(tape, layernorm_backward, node, TENSORS(x, weight, bias), TENSORS(node.y));
}
