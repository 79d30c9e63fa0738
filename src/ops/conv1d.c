/* Convolution along time, as that of images one row high. */
#include "ops/lengths.h"
#include "ops/sequence.h"
#include "ops/transpose.h"

static const option conv1d_options[] = {
    INT_OPTION(cleat_conv1d_options, kernel, 3, WINDOW_RANGE(1)),
    INT_OPTION(cleat_conv1d_options, stride, 1, WINDOW_RANGE(1)),
    INT_OPTION(cleat_conv1d_options, padding, 0, WINDOW_RANGE(0)),
    INT_OPTION(cleat_conv1d_options, dilation, 1, WINDOW_RANGE(1)),
    INT_OPTION(cleat_conv1d_options, groups, 1, AT_LEAST(1)),
    FLAG_OPTION(cleat_conv1d_options, bias, true),
};
const option_table conv1d_option_table = OPTION_TABLE("conv1d", cleat_conv1d_options, conv1d_options);

void cleat_conv1d_options_init_sized(cleat_conv1d_options *options, size_t size) {
  options_init(&conv1d_option_table, options, size);
}

window_axis conv1d_window(const cleat_conv1d_options *o) {
  return (window_axis){.taps = o->kernel, .stride = o->stride, .padding = o->padding, .dilation = o->dilation};
}

static bool check_weight(cleat_tape *tape, const cleat_tensor *x, const cleat_tensor *weight, int groups) {
  error_state *err = &tape->ctx->error;
  if (!check_operand(tape, "conv1d", "the weight", weight, CLEAT_FLOAT32)) return false;
  const int channels = last_dim(x->shape);
  if (weight->shape.rank != 3 || weight->count == 0 || weight->shape.dims[1] != channels / groups)
    return FAIL(err, "conv1d: the input %s needs a weight [filters, %d, k], not %s", SHAPE_TEXT(x->shape),
                channels / groups, SHAPE_TEXT(weight->shape));
  return check_groups(err, "conv1d", channels, weight->shape.dims[0], groups);
}

cleat_tensor *cleat_conv1d(cleat_tape *tape, cleat_tensor *x, cleat_tensor *weight, cleat_tensor *bias,
                           const cleat_conv1d_options *options) {
  cleat_conv1d_options o;
  if (!check_sequences(tape, "conv1d", x) || !options_adopt(&tape->ctx->error, &conv1d_option_table, &o, options) ||
      !check_weight(tape, x, weight, o.groups))
    return NULL;
  const int *dims = weight->shape.dims;
  if (bias && !check_shaped(tape, "conv1d", "the bias", bias, CLEAT_FLOAT32, SHAPE(dims[0]))) return NULL;
  o.kernel = dims[2];
  if (!x->lengths && windows_within(conv1d_window(&o), x->shape.dims[1]) == 0)
    return FAIL_OP(tape, "conv1d: the window of %d does not fit in sequences of %d frames", o.kernel, x->shape.dims[1]);

  cleat_conv2d_options along_width;
  cleat_conv2d_options_init(&along_width);
  along_width.stride[1] = o.stride;
  along_width.padding[1] = o.padding;
  along_width.dilation[1] = o.dilation;
  along_width.groups = o.groups;
  cleat_tensor *images = sequences_as_images(tape, x);
  cleat_tensor *filters = tape_view(tape, weight, SHAPE(dims[0], dims[1], 1, dims[2]));
  return cleat_columns(tape, cleat_conv2d(tape, images, filters, bias, &along_width));
}
