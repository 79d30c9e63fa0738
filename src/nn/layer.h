/* The inside of a layer, and the table of layer types. */
#pragma once

#include "autograd/tape.h"
#include "base/options.h"
#include "optim/params.h"

#include <cleat/layers.h>

typedef struct {
  size_t size;
  double rate;
} dropout_options;

/* What a layer type implies about the data in front of it. */
typedef enum { TAKES_ANYTHING, TAKES_FEATURES, TAKES_SEQUENCES, TAKES_IMAGES, TAKES_INDICES } input_kind;

enum { NO_LENGTH = -1 };

typedef struct {
  const char *name;
  input_kind takes;
  const option_table *options; /* NULL if it has none */
  const char *const *keys;     /* of a model file, besides the options; `read` handles them */

  /* Sets the sizes from a model file's entry and an empty batch of the input. May be NULL. */
  bool (*read)(cleat_layer *layer, const tree *entry, const cleat_tensor *x);

  /* NULL for a type without parameters. */
  bool (*create_params)(cleat_layer *layer);

  cleat_tensor *(*apply)(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x);

  /* An example's length after the layer, or NO_LENGTH. NULL if it stays the same. */
  int (*map_length)(const cleat_layer *layer, int length);

  /* Where an activation that follows can be fused in. NULL if it cannot. */
  cleat_activation *(*activation)(cleat_layer *layer);
} layer_type;

extern const layer_type dense_layer, batchnorm_layer, dropout_layer, relu_layer, sigmoid_layer, tanh_layer,
    softmax_layer, flatten_layer, reshape_layer, conv2d_layer, maxpool_layer, columns_layer, embedding_layer,
    lstm_layer;

enum { MAX_LAYER_TENSORS = 16 };

struct cleat_layer {
  const layer_type *type;
  cleat_params *params;
  union {
    cleat_dense_options dense;
    cleat_batchnorm_options batchnorm;
    dropout_options dropout;
    cleat_conv2d_options conv2d;
    cleat_maxpool_options maxpool;
    cleat_lstm_options lstm;
  } options;
  int inputs, units;
  shape example;                            /* that a reshape gives */
  cleat_tensor *tensors[MAX_LAYER_TENSORS]; /* numbered by each type */
  int first_param, param_count;             /* positions in `params` */
  bool frozen;
  bool estimating; /* a batch norm that is averaging its statistics over a data set */
  char name[];
};

/* An unknown name is an error. */
const layer_type *layer_type_find(error_state *err, const char *name);

/* A layer without sizes or parameters yet. `options` may be NULL. */
cleat_layer *layer_begin(cleat_params *params, const layer_type *type, const char *name, const void *options);
bool layer_create_params(cleat_layer *layer);

/* Both steps, for the C interface. */
cleat_layer *layer_create(cleat_params *params, const layer_type *type, const char *name, int inputs, int units,
                          const void *options);

cleat_tensor *layer_add(cleat_layer *layer, const char *suffix, cleat_role role, shape s);

/* Adds `weight`, and `bias` if wanted, as tensors 0 and 1, with PyTorch's initial values. */
enum { WEIGHT, BIAS };
bool layer_add_affine(cleat_layer *layer, shape weight, bool bias);

/* Reads a size that the entry must have. */
bool layer_read_size(const cleat_layer *layer, const tree *entry, const char *key, int *size);

/* Turns an op's error into one that names the layer. */
bool layer_blame(const cleat_layer *layer);

/* Whether a layer can also do the max pooling that follows it, and doing both. */
bool layer_can_pool(const cleat_layer *layer, const cleat_tensor *x, const cleat_maxpool_options *pooling);
cleat_tensor *layer_apply_pooled(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x,
                                 const cleat_maxpool_options *pooling);

/* Whether a layer is a batch norm that updates its running statistics. */
bool batchnorm_learns(const cleat_layer *layer);

/* Begins or ends a plain average of such a layer's statistics over the batches that pass. Ignores other layers. */
void batchnorm_set_estimating(cleat_layer *layer, bool estimating);
