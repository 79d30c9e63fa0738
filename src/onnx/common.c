#include "onnx/layers.h"

#include "base/text.h"

double layer_option(const cleat_layer *layer, const char *name) {
  return option_get(option_find(layer->type->options, name), layer->state);
}

const int *layer_option_pair(const cleat_layer *layer, const char *name) {
  return (const int *)((const char *)layer->state + option_find(layer->type->options, name)->offset);
}

const cleat_tensor *layer_tensor(const cleat_layer *layer, const char *suffix) {
  for (int i = 0; i < layer->param_count; i++)
    if (same_text(layer_param_suffix(layer, i), suffix)) return layer_param(layer, i)->tensor;
  return NULL;
}

const char *add_param(const layer_export *e, const char *suffix) {
  const cleat_tensor *tensor = layer_tensor(e->layer, suffix);
  return tensor ? add_floats(e->writer, tensor->shape, tensor_download(tensor)) : "";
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

const char *project(const layer_export *e, const char *x, const char *weight, const char *bias) {
  onnx_writer *w = e->writer;
  const char *columns = swap_axes(w, add_param(e, weight), 2, 0, 1);
  const char *product = NODE(w, "MatMul", x, columns);
  return layer_tensor(e->layer, bias) ? NODE(w, "Add", product, add_param(e, bias)) : product;
}

const char *add_activation(onnx_writer *w, const char *x, cleat_activation activation) {
  static const char *const ops[] = {[CLEAT_RELU] = "Relu", [CLEAT_SIGMOID] = "Sigmoid", [CLEAT_TANH] = "Tanh"};
  return activation == CLEAT_IDENTITY ? x : NODE(w, ops[activation], x);
}
