/* A model as an ONNX file: its inputs, each of its layers in turn, and its output. */
#include "base/text.h"
#include "model/handle.h"
#include "onnx/layers.h"
#include "onnx/metadata.h"

typedef struct {
  const model *model;
  onnx_writer writer;
  cleat_tape *tape;
  cleat_tensor **batches; /* an empty one of each value, which shows its shape and where its lengths are */
  onnx_value *values;
} exporter;

static bool has_lengths(const model *m) { return m->input.has_lengths || m->input.type->has_lengths; }

/* Of an example, or -1 if it is a plain row of features. */
static int input_length_axis(const model *m) {
  const int rank = m->input.example.rank;
  if (m->net.takes == TAKES_IMAGES) return rank - 1;
  return rank > 1 || m->net.takes == TAKES_INDICES || has_lengths(m) ? 0 : -1;
}

/* An empty batch changes nothing on the device, so its error can be taken back. */
static bool try_example(const exporter *e, shape example, shape *output) {
  cleat_context *ctx = e->model->ctx;
  if (!healthy(ctx)) return false;
  const graph *net = &e->model->net;
  const cleat_tensor *y = graph_apply(e->tape, net, graph_empty_batch(e->tape, net, example));
  if (y) *output = y->shape;
  if (!ctx->lost) ctx->error = (error_state){0};
  return y != NULL;
}

/* Names an axis of the input, and those of the output that follow it, if the layers take another size there. */
static void free_length(exporter *e, int axis, value_type *input, value_type *output) {
  const shape example = e->model->input.example;
  const int size = example.dims[axis];
  const int others[] = {size < MAX_ELEMENTS / 4 ? 4 * size : 0, size / 2};
  for (int i = 0; i < COUNT_OF(others); i++) {
    shape other;
    if (others[i] < 1 || !try_example(e, with_dim(example, axis, others[i]), &other)) continue;
    input->axis_names[axis + 1] = "length";
    for (int k = 1; k < other.rank; k++)
      if (other.dims[k] != output->shape.dims[k])
        output->axis_names[k] = writer_keep(&e->writer, new_text(e->writer.err, "output_%d", k));
    return;
  }
}

/* Images come as the model's own arrays do. */
static const char *add_channels_last_input(onnx_writer *w, const value_type *type) {
  const int from[] = {0, 2, 3, 1};
  value_type given = *type;
  for (int axis = 0; axis < COUNT_OF(from); axis++) {
    given.shape.dims[axis] = type->shape.dims[from[axis]];
    given.axis_names[axis] = type->axis_names[from[axis]];
  }
  return transpose(w, add_input(w, "input", &given), INTS(0, 3, 1, 2));
}

static void add_inputs(exporter *e, const value_type *type) {
  const model *m = e->model;
  onnx_writer *w = &e->writer;
  w->scope = "input";
  onnx_value *x = &e->values[0];
  x->name = m->input.channels_last ? add_channels_last_input(w, type) : add_input(w, "input", type);
  x->shape = type->shape;
  e->batches[0] = graph_empty_batch(e->tape, &m->net, m->input.example);
  if (!has_lengths(m)) return;
  x->lengths = add_input(w, "lengths", &(value_type){ONNX__ELEMENT_TYPE__INT64, SHAPE(0), {"batch"}});
  x->length_axis = input_length_axis(m) + 1;
  const cleat_tensor *no_lengths = tape_keep(e->tape, tensor_new(m->ctx, CLEAT_INT32, SHAPE(0)));
  e->batches[0] = cleat_with_lengths(e->tape, e->batches[0], no_lengths, x->length_axis);
}

static const char *export_layer(const layer_export *e) {
#define EXPORT_ROW(name) {&name##_layer, export_##name},
  static const struct {
    const layer_type *type;
    const char *(*run)(const layer_export *e);
  } exports[] = {LAYER_TYPES(EXPORT_ROW)};
  int row = 0;
  while (exports[row].type != e->layer->type) row++;
  return exports[row].run(e);
}

static void add_graph_node(exporter *e, int index) {
  const graph_node *node = &e->model->net.nodes.items[index];
  cleat_tensor *room[MAX_NODE_INPUTS] = {0};
  cleat_tensor *y = layer_apply(e->tape, node->layer, graph_inputs_of(node, e->batches, room));
  if (!y) return;
  e->batches[index + 1] = y;
  onnx_value *result = &e->values[index + 1];
  *result = (onnx_value){.shape = y->shape, .length_axis = y->length_axis};
  onnx_value inputs[MAX_NODE_INPUTS];
  for (int i = 0; i < node->input_count; i++) {
    inputs[i] = e->values[node->inputs[i]];
    if (y->lengths && !result->lengths) result->lengths = inputs[i].lengths;
  }
  e->writer.scope = node->layer->name;
  result->name = export_layer(&(layer_export){&e->writer, node->layer, inputs, node->input_count, result});
}

static void add_graph(exporter *e) {
  const model *m = e->model;
  const graph *net = &m->net;
  const Onnx__ElementType element = net->takes == TAKES_INDICES ? ONNX__ELEMENT_TYPE__INT64 : ONNX__ELEMENT_TYPE__FLOAT;
  value_type input = {element, with_batch(m->input.example, 0), {"batch"}};
  value_type output = {ONNX__ELEMENT_TYPE__FLOAT, with_batch(net->values.items[net->output].example, 0), {"batch"}};
  if (input_length_axis(m) >= 0) free_length(e, input_length_axis(m), &input, &output);
  add_inputs(e, &input);
  for (int i = 0; i < net->nodes.count && healthy(m->ctx); i++) add_graph_node(e, i);
  e->writer.scope = "output";
  add_output(&e->writer, "output", &output, zero_padded(&e->writer, &e->values[net->output]));
}

bool cleat_model_export_onnx(cleat_model *m, const char *path) {
  if (!m || !check_given(m->ctx, __func__, path)) return false;
  error_state *err = &m->ctx->error;
  if (!has_extension(path, ".onnx") && is_plain_file(path))
    return FAIL(err, "the export would replace %s, which is no .onnx file; choose another name", path);
  const int values = m->model->net.values.count;
  exporter e = {.model = m->model,
                .writer = {.err = err},
                .tape = cleat_tape_create(m->ctx),
                .batches = NEW(err, cleat_tensor *, values),
                .values = NEW(err, onnx_value, values)};
  if (e.tape && e.batches && e.values) add_graph(&e);
  describe_model(&e.writer, m->model);
  const bool is_written = writer_save(&e.writer, path);
  writer_clear(&e.writer);
  cleat_tape_destroy(e.tape);
  free(e.batches);
  free(e.values);
  return is_written;
}
