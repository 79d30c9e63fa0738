/* The layers that rearrange, join or pick from examples. */
#include "onnx/layers.h"

#include "nn/graph.h"

const char *export_flatten(const layer_export *e) {
  return NODE(e->writer, "Flatten", zero_padded(e->writer, e->inputs));
}

const char *export_reshape(const layer_export *e) {
  const shape same_batch = with_batch(*(const shape *)e->layer->state, 0);
  return reshape(e->writer, zero_padded(e->writer, e->inputs), same_batch.dims, same_batch.rank);
}

const char *export_permute(const layer_export *e) {
  const shape *order = e->layer->state;
  int axes[MAX_RANK] = {0};
  for (int axis = 0; axis < order->rank; axis++) axes[axis + 1] = order->dims[axis] + 1;
  return transpose(e->writer, e->inputs->name, axes, order->rank + 1);
}

const char *export_columns(const layer_export *e) {
  const char *by_column = transpose(e->writer, e->inputs->name, INTS(0, 3, 1, 2));
  return reshape(e->writer, by_column, INTS(0, 0, last_dim(e->result->shape)));
}

const char *export_slice(const layer_export *e) {
  onnx_writer *w = e->writer;
  const int axis = (int)layer_option(e->layer, "axis");
  const int stop = (int)layer_option(e->layer, "stop");
  const char *starts = add_ints(w, INTS((int)layer_option(e->layer, "start")));
  const char *stops = add_ints(w, INTS(stop ? stop : INT_MAX));
  const char *axes = add_ints(w, INTS(axis < 0 ? axis : axis + 1));
  return NODE(w, "Slice", e->inputs->name, starts, stops, axes);
}

const char *export_concat(const layer_export *e) {
  const char *parts[MAX_NODE_INPUTS];
  for (int i = 0; i < e->input_count; i++) parts[i] = e->inputs[i].name;
  return concatenate(e->writer, e->result->shape.rank == 4 ? 1 : -1, parts, e->input_count);
}

/* An empty example has only padding, and so gives zeros. */
const char *export_frame(const layer_export *e) {
  onnx_writer *w = e->writer;
  const int index = (int)layer_option(e->layer, "index");
  const char *frames = zero_padded(w, e->inputs);
  if (index >= 0 || !e->inputs->lengths) return gather(w, frames, 1, add_int(w, index));
  const char *from_the_end = NODE(w, "Add", e->inputs->lengths, add_int(w, index));
  const char *places = NODE(w, "Max", from_the_end, add_int(w, 0));
  const char *y = NODE(w, "GatherND", frames, spread_examples(w, places, 2));
  set_int(w, "batch_dims", 1);
  return y;
}
