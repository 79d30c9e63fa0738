#include "onnx/layers.h"

double layer_option(const cleat_layer *layer, const char *name) {
  return option_get(option_find(layer->type->options, name), layer->state);
}

const int *layer_option_pair(const cleat_layer *layer, const char *name) {
  return (const int *)((const char *)layer->state + option_find(layer->type->options, name)->offset);
}

const char *add_param(const layer_export *e, const char *suffix) {
  const parameter *p = layer_find_param(e->layer, suffix);
  return p ? add_floats(e->writer, p->tensor->shape, tensor_download(p->tensor)) : "";
}

/* Lays a vector along one of `rank` axes. */
static const char *lay_along(onnx_writer *w, const char *vector, int axis, int rank) {
  int dims[MAX_RANK];
  for (int i = 0; i < rank; i++) dims[i] = i == axis ? -1 : 1;
  return reshape(w, vector, dims, rank);
}

const char *spread_examples(onnx_writer *w, const char *values, int rank) { return lay_along(w, values, 0, rank); }

const char *within_lengths(onnx_writer *w, const onnx_value *x) {
  const char *counted = count_along(w, x->name, x->length_axis);
  const char *positions = lay_along(w, counted, x->length_axis, x->shape.rank);
  const char *lengths = spread_examples(w, x->lengths, x->shape.rank);
  return NODE(w, "Less", positions, lengths);
}

const char *fill_padding(onnx_writer *w, const onnx_value *x, double filler) {
  if (!x->lengths) return x->name;
  const char *within = within_lengths(w, x);
  return NODE(w, "Where", within, x->name, add_real(w, filler));
}

const char *unless_empty(const layer_export *e, const char *filled, const char *empty) {
  onnx_writer *w = e->writer;
  const char *lengths = spread_examples(w, e->inputs->lengths, 2);
  const char *is_filled = NODE(w, "Greater", lengths, add_int(w, 0));
  return NODE(w, "Where", is_filled, filled, empty);
}

const char *project(const layer_export *e, const char *x, const char *weight, const char *bias) {
  onnx_writer *w = e->writer;
  const char *columns = swap_axes(w, add_param(e, weight), 2, 0, 1);
  const char *product = NODE(w, "MatMul", x, columns);
  return layer_find_param(e->layer, bias) ? NODE(w, "Add", product, add_param(e, bias)) : product;
}

const char *add_activation(onnx_writer *w, const char *x, cleat_activation activation) {
  static const char *const ops[] = {[CLEAT_RELU] = "Relu", [CLEAT_SIGMOID] = "Sigmoid", [CLEAT_TANH] = "Tanh"};
  return activation == CLEAT_IDENTITY ? x : NODE(w, ops[activation], x);
}
