/* Convolution and pooling. */
#include "onnx/layers.h"

#include "ops/sequence.h"

/* max(length * factor + offset, 0) / divisor, and 0 for a length of 0. */
static void map_lengths(const layer_export *e, int factor, int offset, int divisor) {
  onnx_writer *w = e->writer;
  const char *lengths = e->result->lengths;
  if (!lengths || (factor == 1 && offset == 0 && divisor == 1)) return;
  const char *zero = add_int(w, 0);
  const char *scaled = NODE(w, "Mul", lengths, add_int(w, factor));
  const char *shifted = NODE(w, "Add", scaled, add_int(w, offset));
  const char *room = NODE(w, "Max", shifted, zero);
  const char *mapped = NODE(w, "Div", room, add_int(w, divisor));
  e->result->lengths = NODE(w, "Where", NODE(w, "Greater", lengths, zero), mapped, zero);
}

static void count_windows(const layer_export *e, window_axis axis) {
  map_lengths(e, 1, 2 * axis.padding - reach_of(axis) - 1 + axis.stride, axis.stride);
}

static void set_window(onnx_writer *w, window slid) {
  set_ints(w, "kernel_shape", INTS(slid.down.taps, slid.across.taps));
  set_ints(w, "strides", INTS(slid.down.stride, slid.across.stride));
  set_ints(w, "pads", INTS(slid.down.padding, slid.across.padding, slid.down.padding, slid.across.padding));
}

static const char *convolve(const layer_export *e, const char *op, const char *x) {
  const char *weight = add_param(e, "weight");
  const char *bias = add_param(e, "bias");
  const bool has_bias = layer_find_param(e->layer, "bias") != NULL;
  return add_node(e->writer, op, (const char *[]){x, weight, bias}, has_bias ? 3 : 2);
}

static const char *convolve_images(const layer_export *e, const char *op) {
  const cleat_conv2d_options *options = e->layer->state;
  const char *y = convolve(e, op, zero_padded(e->writer, e->inputs));
  set_window(e->writer, conv2d_window(options));
  set_ints(e->writer, "dilations", options->dilation, 2);
  return y;
}

const char *export_conv2d(const layer_export *e) {
  const cleat_conv2d_options *options = e->layer->state;
  const char *y = convolve_images(e, "Conv");
  set_int(e->writer, "group", options->groups);
  count_windows(e, conv2d_window(options).across);
  return y;
}

const char *export_conv_transpose2d(const layer_export *e) {
  const char *y = convolve_images(e, "ConvTranspose");
  const window_axis axis = conv2d_window(e->layer->state).across;
  map_lengths(e, axis.stride, reach_of(axis) + 1 - 2 * axis.padding - axis.stride, 1);
  return y;
}

const char *export_conv1d(const layer_export *e) {
  onnx_writer *w = e->writer;
  const cleat_conv1d_options *options = e->layer->state;
  const char *channels_first = swap_axes(w, zero_padded(w, e->inputs), 3, 1, 2);
  const char *y = convolve(e, "Conv", channels_first);
  set_ints(w, "kernel_shape", INTS(options->kernel));
  set_ints(w, "strides", INTS(options->stride));
  set_ints(w, "pads", INTS(options->padding, options->padding));
  set_ints(w, "dilations", INTS(options->dilation));
  set_int(w, "group", options->groups);
  count_windows(e, conv1d_window(options));
  return swap_axes(w, y, 3, 1, 2);
}

const char *export_maxpool(const layer_export *e) {
  const window slid = maxpool_window(e->layer->state);
  const char *y = NODE(e->writer, "MaxPool", fill_padding(e->writer, e->inputs, -FLT_MAX));
  set_window(e->writer, slid);
  count_windows(e, slid.across);
  return y;
}

const char *export_avgpool(const layer_export *e) {
  const window slid = maxpool_window(e->layer->state);
  const char *y = NODE(e->writer, "AveragePool", zero_padded(e->writer, e->inputs));
  set_window(e->writer, slid);
  set_int(e->writer, "count_include_pad", true);
  count_windows(e, slid.across);
  return y;
}

const char *export_upsample(const layer_export *e) {
  onnx_writer *w = e->writer;
  const int *scale = layer_option_pair(e->layer, "scale");
  const char *factors = cast(w, add_ints(w, INTS(1, 1, scale[0], scale[1])), ONNX__ELEMENT_TYPE__FLOAT);
  const char *y = NODE(w, "Resize", e->inputs->name, "", factors);
  map_lengths(e, scale[1], 0, 1);
  return y;
}

/* Over a sequence's time, or an image's positions. */
static shape pooled_axes(const layer_export *e) { return e->inputs->shape.rank == 3 ? SHAPE(1) : SHAPE(2, 3); }

static const char *reduce(const layer_export *e, const char *op, const char *x) {
  const shape axes = pooled_axes(e);
  const char *y = NODE(e->writer, op, x);
  set_ints(e->writer, "axes", axes.dims, axes.rank);
  set_int(e->writer, "keepdims", false);
  return y;
}

static bool pools_padding(const layer_export *e) { return e->inputs->lengths && !e->result->lengths; }

static const char *zero_if_empty(const layer_export *e, const char *pooled) {
  return unless_empty(e, pooled, add_real(e->writer, 0));
}

const char *export_global_avgpool(const layer_export *e) {
  onnx_writer *w = e->writer;
  const char *mean = reduce(e, "ReduceMean", zero_padded(w, e->inputs));
  if (!pools_padding(e)) return mean;
  const char *within = cast(w, within_lengths(w, e->inputs), ONNX__ELEMENT_TYPE__FLOAT);
  const char *filled_share = reduce(e, "ReduceMean", within);
  return zero_if_empty(e, NODE(w, "Div", mean, filled_share));
}

const char *export_global_maxpool(const layer_export *e) {
  const char *largest = reduce(e, "ReduceMax", fill_padding(e->writer, e->inputs, -FLT_MAX));
  return pools_padding(e) ? zero_if_empty(e, largest) : largest;
}
