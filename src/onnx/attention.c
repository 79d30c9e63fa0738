/* Self-attention, and the vectors that tell frames apart. */
#include "onnx/layers.h"

#include "ops/sequence.h"

#include <math.h>

static const char *hide_scores(onnx_writer *w, const char *scores, const char *is_seen) {
  return NODE(w, "Where", is_seen, scores, add_real(w, -FLT_MAX));
}

/* Scores are [B, heads, queries, keys]. */
static const char *mask_scores(const layer_export *e, const char *scores) {
  onnx_writer *w = e->writer;
  const cleat_attention_options *options = e->layer->state;
  if (options->causal) {
    const char *keys = count_along(w, e->inputs->name, 1);
    const char *queries = reshape(w, keys, INTS(-1, 1));
    scores = hide_scores(w, scores, NODE(w, "LessOrEqual", keys, queries));
  }
  if (e->inputs->lengths) scores = hide_scores(w, scores, reshape(w, within_lengths(w, e->inputs), INTS(0, 1, 1, -1)));
  return scores;
}

const char *export_attention(const layer_export *e) {
  onnx_writer *w = e->writer;
  const cleat_attention_options *options = e->layer->state;
  const int head_size = e->layer->units / options->heads;
  const char *projections = project(e, zero_padded(w, e->inputs), "in_proj_weight", "in_proj_bias");
  const char *divided = reshape(w, projections, INTS(0, 0, ATTENTION_PARTS, options->heads, head_size));
  const char *parts = transpose(w, divided, INTS(2, 0, 3, 1, 4));
  const char *queries = gather(w, parts, 0, add_int(w, 0));
  const char *keys = gather(w, parts, 0, add_int(w, 1));
  const char *values = gather(w, parts, 0, add_int(w, 2));
  const char *products = NODE(w, "MatMul", queries, swap_axes(w, keys, 4, 2, 3));
  const char *scores = NODE(w, "Div", products, add_real(w, sqrt(head_size)));
  const char *probabilities = NODE(w, "Softmax", mask_scores(e, scores));
  const char *by_head = NODE(w, "MatMul", probabilities, values);
  const char *mixed = reshape(w, swap_axes(w, by_head, 4, 1, 2), INTS(0, 0, e->layer->units));
  return project(e, mixed, "out_proj.weight", "out_proj.bias");
}

static const char *sinusoids(onnx_writer *w, const char *frames, int channels) {
  float *frequencies = NEW(w->err, float, channels);
  float *parities = NEW(w->err, float, channels);
  for (int column = 0; frequencies && parities && column < channels; column++) {
    frequencies[column] = (float)pow(SINUSOID_RANGE, -(double)(column - column % 2) / channels);
    parities[column] = (float)(column % 2);
  }
  const char *times = reshape(w, cast(w, frames, ONNX__ELEMENT_TYPE__FLOAT), INTS(-1, 1));
  const char *angles = NODE(w, "Mul", times, add_floats(w, SHAPE(channels), frequencies));
  const char *is_odd = cast(w, add_floats(w, SHAPE(channels), parities), ONNX__ELEMENT_TYPE__BOOL);
  const char *sines = NODE(w, "Sin", angles);
  const char *cosines = NODE(w, "Cos", angles);
  return NODE(w, "Where", is_odd, cosines, sines);
}

const char *export_positions(const layer_export *e) {
  onnx_writer *w = e->writer;
  const char *frames = count_along(w, e->inputs->name, 1);
  const bool is_learned = layer_find_param(e->layer, "weight") != NULL;
  const char *vectors =
      is_learned ? gather(w, add_param(e, "weight"), 0, frames) : sinusoids(w, frames, e->layer->units);
  return NODE(w, "Add", e->inputs->name, vectors);
}
