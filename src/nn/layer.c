#include "nn/layer.h"

#include "base/text.h"
#include "tensor/initialize.h"

#include <math.h>

#define LAYER_TYPE_ROW(name) &name##_layer,
static const layer_type *const layer_types[] = {LAYER_TYPES(LAYER_TYPE_ROW)};

const layer_type *layer_type_find(error_state *err, const char *name) {
  const char *names[COUNT_OF(layer_types) + 2] = {0};
  for (int i = 0; i < COUNT_OF(layer_types); i++) names[i] = layer_types[i]->name;
  const int found = find_word(names, name);
  names[COUNT_OF(layer_types)] = "block"; /* which may have been meant */
  if (found < 0) fail_unknown(err, "layer type", name, names);
  return found < 0 ? NULL : layer_types[found];
}

/* The layer's type and name take the place of the op's name. */
static bool blame(const cleat_layer *layer) {
  error_state *err = &layer->params->ctx->error;
  const size_t length = strlen(layer->type->name);
  if (starts_with(err->message, layer->type->name) && starts_with(err->message + length, ": "))
    memmove(err->message, err->message + length + 2, strlen(err->message + length + 2) + 1);
  return FAIL_WITHIN(err, "%s \"%s\"", layer->type->name, layer->name);
}

cleat_layer *layer_begin(cleat_params *params, const layer_type *type, const char *name, const void *options) {
  if (!params_ready(params)) return NULL;
  error_state *err = &params->ctx->error;
  if (!name || !*name) {
    error_set(err, "%s: the layer's name is empty", type->name);
    return NULL;
  }
  const size_t name_size = strlen(name) + 1;
  cleat_layer *layer = allocate(err, 1, sizeof *layer + type->state_size + name_size);
  if (!layer || !APPEND(err, params->layers, layer)) {
    free(layer);
    return NULL;
  }
  layer->type = type;
  layer->params = params;
  layer->state = layer->storage;
  layer->name = memcpy((char *)layer->storage + type->state_size, name, name_size);
  if (!type->options || options_adopt(err, type->options, layer->state, options)) return layer;
  blame(layer);
  return NULL;
}

bool layer_create_params(cleat_layer *layer) {
  layer->first_param = layer->params->all.count;
  if (!layer->type->create_params) return true;
  if (layer->fan_in < 1 || layer->units < 1)
    error_set(&layer->params->ctx->error, "it needs at least 1 input and 1 unit, not %d and %d", layer->fan_in,
              layer->units);
  const bool created = params_ready(layer->params) && layer->type->create_params(layer);
  if (!created) params_truncate(layer->params, layer->first_param);
  layer->param_count = layer->params->all.count - layer->first_param;
  return created || blame(layer);
}

cleat_layer *layer_create(cleat_params *params, const layer_type *type, const char *name, int fan_in, int units,
                          const void *options) {
  cleat_layer *layer = layer_begin(params, type, name, options);
  if (!layer) return NULL;
  layer->fan_in = fan_in;
  layer->units = units;
  return layer_create_params(layer) ? layer : NULL;
}

cleat_tensor *layer_add(cleat_layer *layer, const char *suffix, cleat_role role, shape s) {
  char *name = new_text(&layer->params->ctx->error, "%s.%s", layer->name, suffix);
  /* The only scalars that layers keep are counters. */
  cleat_tensor *tensor = params_add(layer->params, name, role, s.rank == 0 ? CLEAT_INT32 : CLEAT_FLOAT32, s);
  free(name);
  return tensor;
}

const parameter *layer_find_param(const cleat_layer *layer, const char *suffix) {
  const size_t suffix_start = strlen(layer->name) + 1;
  for (int i = 0; i < layer->param_count; i++)
    if (same_text(layer_param(layer, i)->name + suffix_start, suffix)) return layer_param(layer, i);
  return NULL;
}

bool layer_add_affine(cleat_layer *layer, shape weight, bool has_bias, affine_params *added) {
  const double bound = 1 / sqrt((double)shape_product(weight, 1, weight.rank));
  added->weight = layer_add(layer, "weight", CLEAT_ROLE_WEIGHT, weight);
  if (has_bias) added->bias = layer_add(layer, "bias", CLEAT_ROLE_OTHER, SHAPE(layer->units));
  if (!initialize_within(added->weight, bound)) return false;
  return !has_bias || initialize_within(added->bias, bound);
}

bool layer_read_size(const cleat_layer *layer, const tree *entry, const char *key, int *size) {
  error_state *err = &layer->params->ctx->error;
  const tree *value = tree_require(err, entry, key, TREE_SCALAR);
  return value && read_int(err, value, key, 1, size);
}

int drop_length(const cleat_layer *layer, int length) {
  (void)layer;
  (void)length;
  return NO_LENGTH;
}

frame_view sees_any_frame(const cleat_layer *layer) {
  (void)layer;
  return SEES_ANY_FRAME;
}

cleat_tensor *layer_result(const cleat_layer *layer, cleat_tensor *y) {
  if (!y) blame(layer);
  return y;
}

cleat_tensor *layer_apply(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const cleat_type type = layer->type->takes == TAKES_INDICES ? CLEAT_INT32 : CLEAT_FLOAT32;
  for (int i = 0; i < inputs.count; i++)
    if (!check_operand(tape, layer->type->name, "the input", inputs.items[i], type)) return layer_result(layer, NULL);
  return layer_result(layer, layer->type->apply(tape, layer, inputs));
}

cleat_tensor *cleat_apply(cleat_tape *tape, cleat_layer *layer, cleat_tensor *x) {
  if (!tape_ready(tape)) return NULL;
  if (!layer) return FAIL_OP(tape, "cleat_apply: the layer is NULL");
  if (layer->params->ctx != tape->ctx) return FAIL_OP(tape, "cleat_apply: the layer belongs to another context");
  return layer_apply(tape, layer, TENSORS(x));
}

bool cleat_layer_freeze(cleat_layer *layer, bool frozen) {
  if (!layer || !params_ready(layer->params)) return false;
  layer->frozen = frozen;
  for (int i = 0; i < layer->param_count; i++) {
    const parameter *p = layer_param(layer, i);
    if (p->role != CLEAT_ROLE_STATISTIC) cleat_freeze(p->tensor, frozen);
  }
  return true;
}
