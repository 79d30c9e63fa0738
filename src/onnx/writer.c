#include "onnx/writer.h"

#include "base/file.h"
#include "base/text.h"

#include <cleat/context.h>

/* Those of ONNX 1.12, the first with layer normalization. */
enum { IR_VERSION = 8, OPERATOR_SET = 17 };
enum { MOST_ATTRIBUTES = 8, MOST_OUTPUTS = 2 };

void writer_clear(onnx_writer *w) {
  for (int i = 0; i < w->blocks.count; i++) free(w->blocks.items[i]);
  free(w->blocks.items);
  free(w->nodes.items);
  free(w->initializers.items);
  free(w->inputs.items);
  free(w->outputs.items);
  free(w->metadata.items);
}

void *writer_keep(onnx_writer *w, void *memory) {
  if (memory && !w->err->failed && APPEND(w->err, w->blocks, memory)) return memory;
  free(memory);
  return NULL;
}

#define KEPT(w, type, count) ((type *)writer_keep(w, NEW((w)->err, type, count)))

static void *keep_copy(onnx_writer *w, const void *original, size_t size) {
  char *copy = KEPT(w, char, size);
  return copy ? memcpy(copy, original, size) : NULL;
}

static int64_t *widened(onnx_writer *w, const int *values, int count) {
  int64_t *wide = KEPT(w, int64_t, count);
  for (int i = 0; wide && i < count; i++) wide[i] = values[i];
  return wide;
}

/* Layers may share a name, so the count of blocks so far makes it unique. */
static char *new_name(onnx_writer *w, const char *kind) {
  return writer_keep(w, new_text(w->err, "%s/%s_%d", w->scope, kind, w->blocks.count));
}

const char *add_node(onnx_writer *w, const char *op, const char *const *inputs, int count) {
  Onnx__Node *node = KEPT(w, Onnx__Node, 1);
  if (!node) return NULL;
  onnx__node__init(node);
  node->op = (char *)op;
  node->name = new_name(w, op);
  node->inputs = keep_copy(w, inputs, (size_t)count * sizeof *inputs);
  node->n_inputs = (size_t)count;
  node->attributes = KEPT(w, Onnx__Attribute *, MOST_ATTRIBUTES);
  node->outputs = KEPT(w, char *, MOST_OUTPUTS);
  if (!node->outputs || !APPEND(w->err, w->nodes, node)) return NULL;
  node->outputs[node->n_outputs++] = node->name;
  return node->name;
}

static Onnx__Node *latest_node(const onnx_writer *w) { return w->nodes.items[w->nodes.count - 1]; }

const char *add_second_output(onnx_writer *w) {
  char *name = new_name(w, "state");
  if (!name) return NULL;
  Onnx__Node *node = latest_node(w);
  node->outputs[node->n_outputs++] = name;
  return name;
}

static void set_attribute(onnx_writer *w, const char *name, Onnx__Attribute__Kind kind, Onnx__Attribute attribute) {
  attribute.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&onnx__attribute__descriptor);
  attribute.name = (char *)name;
  attribute.kind = kind;
  Onnx__Attribute *kept = keep_copy(w, &attribute, sizeof attribute);
  if (!kept) return;
  Onnx__Node *node = latest_node(w);
  node->attributes[node->n_attributes++] = kept;
}

void set_int(onnx_writer *w, const char *name, int value) {
  set_attribute(w, name, ONNX__ATTRIBUTE__KIND__INT, (Onnx__Attribute){.has_integer = true, .integer = value});
}

void set_ints(onnx_writer *w, const char *name, const int *values, int count) {
  int64_t *kept = widened(w, values, count);
  set_attribute(w, name, ONNX__ATTRIBUTE__KIND__INTS, (Onnx__Attribute){.n_integers = (size_t)count, .integers = kept});
}

void set_real(onnx_writer *w, const char *name, double value) {
  set_attribute(w, name, ONNX__ATTRIBUTE__KIND__FLOAT, (Onnx__Attribute){.has_real = true, .real = (float)value});
}

void set_reals(onnx_writer *w, const char *name, const float *values, int count) {
  float *kept = keep_copy(w, values, (size_t)count * sizeof *values);
  set_attribute(w, name, ONNX__ATTRIBUTE__KIND__FLOATS, (Onnx__Attribute){.n_reals = (size_t)count, .reals = kept});
}

void set_text(onnx_writer *w, const char *name, const char *text) {
  set_attribute(w, name, ONNX__ATTRIBUTE__KIND__STRING, (Onnx__Attribute){.text = (char *)text});
}

void set_texts(onnx_writer *w, const char *name, const char *const *texts, int count) {
  char **kept = keep_copy(w, texts, (size_t)count * sizeof *texts);
  set_attribute(w, name, ONNX__ATTRIBUTE__KIND__STRINGS, (Onnx__Attribute){.n_texts = (size_t)count, .texts = kept});
}

static const char *add_initializer(onnx_writer *w, Onnx__ElementType type, shape s, Onnx__Tensor tensor) {
  tensor.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&onnx__tensor__descriptor);
  tensor.name = new_name(w, "constant");
  tensor.type = type;
  tensor.dims = widened(w, s.dims, s.rank);
  tensor.n_dims = (size_t)s.rank;
  Onnx__Tensor *kept = keep_copy(w, &tensor, sizeof tensor);
  return kept && APPEND(w->err, w->initializers, kept) ? tensor.name : NULL;
}

const char *add_floats(onnx_writer *w, shape s, float *values) {
  const Onnx__Tensor tensor = {.n_floats = (size_t)shape_count(s), .floats = writer_keep(w, values)};
  return add_initializer(w, ONNX__ELEMENT_TYPE__FLOAT, s, tensor);
}

const char *add_real(onnx_writer *w, double value) {
  float *one = NEW(w->err, float, 1);
  if (one) *one = (float)value;
  return add_floats(w, SCALAR_SHAPE, one);
}

static const char *add_integers(onnx_writer *w, shape s, const int *values) {
  const int count = (int)shape_count(s);
  const Onnx__Tensor tensor = {.n_integers = (size_t)count, .integers = widened(w, values, count)};
  return add_initializer(w, ONNX__ELEMENT_TYPE__INT64, s, tensor);
}

const char *add_int(onnx_writer *w, int value) { return add_integers(w, SCALAR_SHAPE, &value); }

const char *add_ints(onnx_writer *w, const int *values, int count) { return add_integers(w, SHAPE(count), values); }

const char *cast(onnx_writer *w, const char *x, Onnx__ElementType type) {
  const char *y = NODE(w, "Cast", x);
  set_int(w, "to", (int)type);
  return y;
}

const char *transpose(onnx_writer *w, const char *x, const int *axes, int rank) {
  const char *y = NODE(w, "Transpose", x);
  set_ints(w, "perm", axes, rank);
  return y;
}

const char *swap_axes(onnx_writer *w, const char *x, int rank, int first, int second) {
  if (first == second) return x;
  int axes[MAX_RANK];
  for (int axis = 0; axis < rank; axis++) axes[axis] = axis;
  axes[first] = second;
  axes[second] = first;
  return transpose(w, x, axes, rank);
}

const char *gather(onnx_writer *w, const char *x, int axis, const char *indices) {
  const char *y = NODE(w, "Gather", x, indices);
  set_int(w, "axis", axis);
  return y;
}

const char *concatenate(onnx_writer *w, int axis, const char *const *parts, int count) {
  const char *y = add_node(w, "Concat", parts, count);
  set_int(w, "axis", axis);
  return y;
}

const char *reshape(onnx_writer *w, const char *x, const int *dims, int rank) {
  return NODE(w, "Reshape", x, add_ints(w, dims, rank));
}

const char *count_along(onnx_writer *w, const char *x, int axis) {
  const char *sizes = NODE(w, "Shape", x);
  const char *size = gather(w, sizes, 0, add_int(w, axis));
  const char *zero = add_int(w, 0);
  return NODE(w, "Range", zero, size, add_int(w, 1));
}

/* The nested messages that describe one value. */
typedef struct {
  Onnx__ValueInfo value;
  Onnx__Type type;
  Onnx__TensorType tensor;
  Onnx__Shape shape;
  Onnx__Dimension dims[MAX_RANK], *dim_list[MAX_RANK];
} value_messages;

static Onnx__ValueInfo *describe_value(onnx_writer *w, const char *name, const value_type *type) {
  value_messages *m = KEPT(w, value_messages, 1);
  if (!m) return NULL;
  for (int axis = 0; axis < type->shape.rank; axis++) {
    Onnx__Dimension *dim = m->dim_list[axis] = &m->dims[axis];
    onnx__dimension__init(dim);
    dim->name = (char *)type->axis_names[axis];
    dim->has_size = !dim->name;
    dim->size = type->shape.dims[axis];
  }
  onnx__shape__init(&m->shape);
  m->shape.dims = m->dim_list;
  m->shape.n_dims = (size_t)type->shape.rank;
  onnx__tensor_type__init(&m->tensor);
  m->tensor.element = type->element;
  m->tensor.shape = &m->shape;
  onnx__type__init(&m->type);
  m->type.tensor = &m->tensor;
  onnx__value_info__init(&m->value);
  m->value.name = (char *)name;
  m->value.type = &m->type;
  return &m->value;
}

const char *add_input(onnx_writer *w, const char *name, const value_type *type) {
  Onnx__ValueInfo *input = describe_value(w, name, type);
  return input && APPEND(w->err, w->inputs, input) ? name : NULL;
}

void add_output(onnx_writer *w, const char *name, const value_type *type, const char *x) {
  NODE(w, "Identity", x);
  Onnx__ValueInfo *output = describe_value(w, name, type);
  if (output && APPEND(w->err, w->outputs, output)) latest_node(w)->outputs[0] = (char *)name;
}

void add_metadata(onnx_writer *w, const char *key, const char *value) {
  Onnx__Property *property = KEPT(w, Onnx__Property, 1);
  if (!property) return;
  onnx__property__init(property);
  property->key = (char *)key;
  property->value = (char *)value;
  (void)APPEND(w->err, w->metadata, property);
}

static bool write_model(error_state *err, const Onnx__Model *model, const char *path) {
  const size_t size = onnx__model__get_packed_size(model);
  if (size > INT32_MAX) return FAIL(err, "%s: the model takes %zu bytes, and an ONNX file holds 2 GiB", path, size);
  uint8_t *packed = allocate(err, size, 1);
  if (!packed) return false;
  onnx__model__pack(model, packed);
  const bool is_written = file_write(err, path, packed, size);
  free(packed);
  return is_written;
}

bool writer_save(onnx_writer *w, const char *path) {
  if (w->err->failed) return false;
  Onnx__Graph graph = ONNX__GRAPH__INIT;
  graph.name = "cleat";
  graph.nodes = w->nodes.items;
  graph.n_nodes = (size_t)w->nodes.count;
  graph.initializers = w->initializers.items;
  graph.n_initializers = (size_t)w->initializers.count;
  graph.inputs = w->inputs.items;
  graph.n_inputs = (size_t)w->inputs.count;
  graph.outputs = w->outputs.items;
  graph.n_outputs = (size_t)w->outputs.count;

  Onnx__OperatorSet operators = ONNX__OPERATOR_SET__INIT;
  operators.domain = "";
  operators.version = OPERATOR_SET;

  Onnx__Model model = ONNX__MODEL__INIT;
  model.ir_version = IR_VERSION;
  model.producer_name = "cleat";
  model.producer_version = (char *)cleat_version();
  model.graph = &graph;
  model.operator_sets = (Onnx__OperatorSet *[]){&operators};
  model.n_operator_sets = 1;
  model.metadata = w->metadata.items;
  model.n_metadata = (size_t)w->metadata.count;
  return write_model(w->err, &model, path);
}
