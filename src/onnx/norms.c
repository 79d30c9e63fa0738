/* The layers that normalize. */
#include "onnx/layers.h"

#include "nn/norm.h"
#include "ops/batchnorm.h"

static const char *one_a_channel(const layer_export *e, double value) {
  const char *scalar = add_real(e->writer, value);
  return NODE(e->writer, "Expand", scalar, add_ints(e->writer, INTS(e->layer->units)));
}

static const char *batchnorm_factor(const layer_export *e, cleat_batchnorm_scale scale) {
  onnx_writer *w = e->writer;
  if (scale == CLEAT_SCALE_NONE) return one_a_channel(e, 1);
  const char *weight = add_param(e, "weight");
  if (scale == CLEAT_SCALE_LINEAR) return weight;
  return NODE(w, "Exp", NODE(w, "Mul", weight, add_real(w, 0.2)));
}

const char *export_batchnorm(const layer_export *e) {
  onnx_writer *w = e->writer;
  const cleat_batchnorm_options *options = e->layer->state;
  const int rank = e->inputs->shape.rank;
  const int axis = batchnorm_axis(w->err, &(cleat_tensor){.shape = e->inputs->shape}, options);
  if (axis < 0) return NULL;
  const char *factor = batchnorm_factor(e, options->scale);
  const char *bias = options->scale == CLEAT_SCALE_NONE ? one_a_channel(e, 0) : add_param(e, "bias");
  const char *mean = add_param(e, "running_mean");
  const char *variance = add_param(e, "running_var");
  const char *channels_first = swap_axes(w, e->inputs->name, rank, 1, axis);
  const char *y = NODE(w, "BatchNormalization", channels_first, factor, bias, mean, variance);
  set_real(w, "epsilon", options->eps);
  return add_activation(w, swap_axes(w, y, rank, 1, axis), options->activation);
}

const char *export_layernorm(const layer_export *e) {
  const char *weight = add_param(e, "weight");
  const char *y = NODE(e->writer, "LayerNormalization", e->inputs->name, weight, add_param(e, "bias"));
  set_real(e->writer, "epsilon", layer_option(e->layer, "eps"));
  return y;
}

static int channel_axis(shape s) { return s.rank == 4 ? 1 : s.rank - 1; }

/* [B, groups, the elements of each], for a value in the shape of the layer's input. */
static const char *in_groups_of_channels(const layer_export *e, const char *x) {
  const shape s = e->inputs->shape;
  const char *channels_first = swap_axes(e->writer, x, s.rank, 1, channel_axis(s));
  return reshape(e->writer, channels_first, INTS(0, groupnorm_layer_groups(e->layer), -1));
}

/* `filled_share` is NULL if nothing is padding. */
static const char *mean_of_each_group(onnx_writer *w, const char *x, const char *filled_share) {
  const char *mean = NODE(w, "ReduceMean", x);
  set_ints(w, "axes", INTS(2));
  return filled_share ? NODE(w, "Div", mean, filled_share) : mean;
}

static const char *standardize_groups(const layer_export *e) {
  onnx_writer *w = e->writer;
  const char *filled = NULL;
  const char *filled_share = NULL;
  if (e->inputs->lengths) {
    const char *within = cast(w, within_lengths(w, e->inputs), ONNX__ELEMENT_TYPE__FLOAT);
    const char *sizes = NODE(w, "Shape", e->inputs->name);
    filled = in_groups_of_channels(e, NODE(w, "Expand", within, sizes));
    filled_share = mean_of_each_group(w, filled, NULL);
  }
  const char *x = in_groups_of_channels(e, zero_padded(w, e->inputs));
  const char *centred = NODE(w, "Sub", x, mean_of_each_group(w, x, filled_share));
  if (filled) centred = NODE(w, "Mul", centred, filled);
  const char *variance = mean_of_each_group(w, NODE(w, "Mul", centred, centred), filled_share);
  const char *padded_variance = NODE(w, "Add", variance, add_real(w, layer_option(e->layer, "eps")));
  return NODE(w, "Div", centred, NODE(w, "Sqrt", padded_variance));
}

static const char *param_of_channels(const layer_export *e, const char *suffix) {
  const char *values = add_param(e, suffix);
  return e->inputs->shape.rank == 4 ? reshape(e->writer, values, INTS(-1, 1, 1)) : values;
}

const char *export_groupnorm(const layer_export *e) {
  onnx_writer *w = e->writer;
  const shape s = e->inputs->shape;
  const char *groups = standardize_groups(e);
  const char *sizes = NODE(w, "Shape", swap_axes(w, e->inputs->name, s.rank, 1, channel_axis(s)));
  const char *channels_first = NODE(w, "Reshape", groups, sizes);
  const char *standard = swap_axes(w, channels_first, s.rank, 1, channel_axis(s));
  const char *scaled = NODE(w, "Mul", standard, param_of_channels(e, "weight"));
  return NODE(w, "Add", scaled, param_of_channels(e, "bias"));
}
