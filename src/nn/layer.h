/* The inside of a layer, and the list of layer types. */
#pragma once

#include "autograd/tape.h"
#include "base/options.h"
#include "optim/params.h"
#include "tensor/input_layout.h"

#include <cleat/layers.h>

enum { NO_LENGTH = -1 };

/* For a layer that keeps running statistics. */
typedef struct {
  bool (*learns)(const cleat_layer *layer);
  /* Begins or ends a plain average of them over the batches that pass. */
  void (*set_estimating)(cleat_layer *layer, bool estimating);
} statistics_hooks;

/* Which frames of a sequence one frame of a layer's result depends on. */
typedef enum { SEES_OWN_FRAME, SEES_OWN_STATE, SEES_EARLIER_FRAMES, SEES_ANY_FRAME } frame_view;

/* Only `name` and `apply` are needed, and `state_size` with `options`. */
typedef struct {
  const char *name;
  input_layout takes;
  const option_table *options;
  const char *const *keys; /* of a model file, besides the options; `read` handles them */
  bool keeps_values;       /* it only moves, picks, averages or drops them */
  bool joins;              /* it reads two or more results */
  size_t state_size;       /* of the type's own struct, which begins with its options */

  /* Sets the sizes from a model file's entry and empty batches of the inputs. */
  bool (*read)(cleat_layer *layer, const tree *entry, tensor_list inputs);
  bool (*create_params)(cleat_layer *layer);
  cleat_tensor *(*apply)(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs);

  /* An example's length after the layer, or NO_LENGTH. Without this it stays the same. */
  int (*map_length)(const cleat_layer *layer, int length);
  const statistics_hooks *statistics;
  /* In inference. Without this it is SEES_OWN_FRAME. */
  frame_view (*view)(const cleat_layer *layer);
} layer_type;

/* clang-format off */
#define LAYER_TYPES(X) \
  X(dense) X(batchnorm) X(dropout) X(relu) X(sigmoid) X(tanh) X(softmax) X(flatten) X(reshape) X(permute) X(conv2d) \
  X(maxpool) X(columns) X(embedding) X(lstm) X(gru) X(add) X(multiply) X(concat) X(conv1d) X(conv_transpose2d) \
  X(upsample) X(avgpool) X(global_avgpool) X(global_maxpool) X(layernorm) X(groupnorm) X(frame) X(attention) \
  X(positions) X(gelu) X(silu) X(leaky_relu) X(relu6) X(hardswish) X(hardsigmoid) X(scale) X(slice)
/* clang-format on */

#define DECLARE_LAYER_TYPE(name) extern const layer_type name##_layer;
LAYER_TYPES(DECLARE_LAYER_TYPE)

struct cleat_layer {
  const layer_type *type;
  const char *name;
  void *state;
  cleat_params *params;
  int first_param, param_count; /* positions in `params` */
  int fan_in, units;            /* of a layer with parameters: its features, channels or rows, before and after */
  bool frozen;
  max_align_t storage[]; /* for the state and the name */
};

/* An unknown name is an error. */
const layer_type *layer_type_find(error_state *err, const char *name);

/* A layer without sizes or parameters yet. `options` may be NULL. */
cleat_layer *layer_begin(cleat_params *params, const layer_type *type, const char *name, const void *options);
bool layer_create_params(cleat_layer *layer);

/* Both steps, for the C interface. */
cleat_layer *layer_create(cleat_params *params, const layer_type *type, const char *name, int fan_in, int units,
                          const void *options);

cleat_tensor *layer_add(cleat_layer *layer, const char *suffix, cleat_role role, shape s);

typedef struct {
  cleat_tensor *weight, *bias;
} affine_params;

/* Adds `weight`, and a `bias` for each unit if wanted, with PyTorch's initial values. */
bool layer_add_affine(cleat_layer *layer, shape weight, bool has_bias, affine_params *added);

/* Reads a size that the entry must have. */
bool layer_read_size(const cleat_layer *layer, const tree *entry, const char *key, int *size);

/* A `map_length` for a result that is no sequence. */
int drop_length(const cleat_layer *layer, int length);

/* A `view` for a layer that pools or rearranges frames. */
frame_view sees_any_frame(const cleat_layer *layer);

cleat_tensor *layer_apply(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs);

/* Passes on an op's result. If that is NULL, the op's error comes to name the layer. */
cleat_tensor *layer_result(const cleat_layer *layer, cleat_tensor *y);

static inline const parameter *layer_param(const cleat_layer *layer, int index) {
  return &layer->params->all.items[layer->first_param + index];
}

/* By its name after the layer's, such as "weight". NULL if there is none. */
const parameter *layer_find_param(const cleat_layer *layer, const char *suffix);

static inline bool layer_learns_statistics(const cleat_layer *layer) {
  return layer->type->statistics && layer->type->statistics->learns(layer);
}

static inline bool layer_mixes_features(const cleat_layer *layer) {
  return layer->param_count > 0 && layer_param(layer, 0)->role == CLEAT_ROLE_WEIGHT;
}
