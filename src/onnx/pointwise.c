/* The layers that treat each position alone. */
#include "onnx/layers.h"

#include <math.h>

#define ONE_OP(layer, op)                                                                                              \
  const char *export_##layer(const layer_export *e) { return NODE(e->writer, op, e->inputs->name); }

ONE_OP(relu, "Relu")
ONE_OP(sigmoid, "Sigmoid")
ONE_OP(tanh, "Tanh")
ONE_OP(softmax, "Softmax")
ONE_OP(hardswish, "HardSwish")

const char *export_dropout(const layer_export *e) { return e->inputs->name; }

const char *export_gelu(const layer_export *e) {
  onnx_writer *w = e->writer;
  const char *scaled = NODE(w, "Div", e->inputs->name, add_real(w, M_SQRT2));
  const char *odd = NODE(w, "Erf", scaled);
  const char *twice_the_share = NODE(w, "Add", odd, add_real(w, 1));
  const char *twice = NODE(w, "Mul", e->inputs->name, twice_the_share);
  return NODE(w, "Mul", twice, add_real(w, 0.5));
}

const char *export_silu(const layer_export *e) { return NODE(e->writer, "Mul", e->inputs->name, export_sigmoid(e)); }

const char *export_leaky_relu(const layer_export *e) {
  const char *y = NODE(e->writer, "LeakyRelu", e->inputs->name);
  set_real(e->writer, "alpha", layer_option(e->layer, "slope"));
  return y;
}

const char *export_relu6(const layer_export *e) {
  const char *zero = add_real(e->writer, 0);
  return NODE(e->writer, "Clip", e->inputs->name, zero, add_real(e->writer, 6));
}

const char *export_hardsigmoid(const layer_export *e) {
  const char *y = NODE(e->writer, "HardSigmoid", e->inputs->name);
  set_real(e->writer, "alpha", 1.0 / 6);
  return y;
}

const char *export_scale(const layer_export *e) {
  onnx_writer *w = e->writer;
  const char *scaled = NODE(w, "Mul", e->inputs->name, add_real(w, layer_option(e->layer, "factor")));
  return NODE(w, "Add", scaled, add_real(w, layer_option(e->layer, "offset")));
}

const char *export_dense(const layer_export *e) {
  const cleat_dense_options *options = e->layer->state;
  return add_activation(e->writer, project(e, e->inputs->name, "weight", "bias"), options->activation);
}

const char *export_embedding(const layer_export *e) {
  onnx_writer *w = e->writer;
  const char *indices = e->inputs->name;
  if (e->inputs->lengths) {
    const char *within = within_lengths(w, e->inputs);
    indices = NODE(w, "Where", within, indices, add_int(w, 0));
  }
  return gather(w, add_param(e, "weight"), 0, indices);
}

/* A value for each channel spreads over an image or a sequence. */
static const char *spread_channels(onnx_writer *w, const onnx_value *x, int rank) {
  if (x->shape.rank == rank) return x->name;
  return rank == 3 ? reshape(w, x->name, INTS(0, 1, -1)) : reshape(w, x->name, INTS(0, -1, 1, 1));
}

static const char *combine(const layer_export *e, const char *op) {
  const int rank = e->result->shape.rank;
  const char *y = spread_channels(e->writer, e->inputs, rank);
  for (int i = 1; i < e->input_count; i++) y = NODE(e->writer, op, y, spread_channels(e->writer, &e->inputs[i], rank));
  return y;
}

const char *export_add(const layer_export *e) { return combine(e, "Add"); }

const char *export_multiply(const layer_export *e) { return combine(e, "Mul"); }
