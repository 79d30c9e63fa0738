/* Each layer as ONNX nodes, in inference mode.
 *
 * Padding may hold anything, so a layer that mixes positions fills it first. */
#pragma once

#include "nn/layer.h"
#include "onnx/writer.h"

typedef struct {
  const char *name;
  shape shape;         /* of an empty batch of the examples that the model was built for */
  const char *lengths; /* int64 [B], or NULL if nothing is padding */
  int length_axis;
} onnx_value;

typedef struct {
  onnx_writer *writer;
  const cleat_layer *layer;
  const onnx_value *inputs;
  int input_count;
  onnx_value *result; /* with the lengths of an input, if it has any, for the layer to change */
} layer_export;

/* Each returns its result's name. A type of layer without one fails to link. */
#define DECLARE_EXPORT(name) const char *export_##name(const layer_export *e);
LAYER_TYPES(DECLARE_EXPORT)

/* What the layers share, in common.c. */

double layer_option(const cleat_layer *layer, const char *name);
const int *layer_option_pair(const cleat_layer *layer, const char *name);

/* The tensor `NAME.suffix` as a constant, or "" if the layer has none. */
const char *add_param(const layer_export *e, const char *suffix);

/* True within each example's length, in a shape that broadcasts over the value. */
const char *within_lengths(onnx_writer *w, const onnx_value *x);

/* These give the value itself if it has no lengths. */
const char *fill_padding(onnx_writer *w, const onnx_value *x, double filler);
static inline const char *zero_padded(onnx_writer *w, const onnx_value *x) { return fill_padding(w, x, 0); }

/* Gives a value for each example as many axes as `rank`. */
const char *spread_examples(onnx_writer *w, const char *values, int rank);

/* Rows [..., B, C] of `filled`, or of `empty` for each example whose input has a length of 0. */
const char *unless_empty(const layer_export *e, const char *filled, const char *empty);

/* x weight^T + bias, by the suffixes of the layer's two tensors. */
const char *project(const layer_export *e, const char *x, const char *weight, const char *bias);

const char *add_activation(onnx_writer *w, const char *x, cleat_activation activation);
