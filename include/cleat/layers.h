/* Layers: ops together with their parameters, which have PyTorch's names, layouts and initial values.
 * A layer called NAME adds NAME.weight and so on to its set, and is destroyed with it. */
#ifndef CLEAT_LAYERS_H
#define CLEAT_LAYERS_H

#include <cleat/batchnorm.h>
#include <cleat/gru.h>
#include <cleat/image.h>
#include <cleat/norm.h>
#include <cleat/params.h>
#include <cleat/sequence.h>

CLEAT_BEGIN_DECLARATIONS

typedef struct cleat_layer cleat_layer;

CLEAT_API cleat_tensor *cleat_apply(cleat_tape *tape, cleat_layer *layer, cleat_tensor *x);

/* Freezes or thaws all its parameters. A frozen batch norm also uses its running statistics, and leaves them alone. */
CLEAT_API bool cleat_layer_freeze(cleat_layer *layer, bool frozen);

typedef struct {
  size_t size;
  bool bias;                   /* true */
  cleat_activation activation; /* fused into the product */
} cleat_dense_options;

CLEAT_API void cleat_dense_options_init_sized(cleat_dense_options *options, size_t size);
#define cleat_dense_options_init(options) cleat_dense_options_init_sized(options, sizeof *(options))

CLEAT_API cleat_layer *cleat_dense_create(cleat_params *params, const char *name, int inputs, int units,
                                          const cleat_dense_options *options);

/* Uses its running statistics in inference mode, and for a batch that has only one value a channel. */
CLEAT_API cleat_layer *cleat_batchnorm_create(cleat_params *params, const char *name, int channels,
                                              const cleat_batchnorm_options *options);

CLEAT_API cleat_layer *cleat_layernorm_create(cleat_params *params, const char *name, int channels,
                                              const cleat_norm_options *options);
CLEAT_API cleat_layer *cleat_groupnorm_create(cleat_params *params, const char *name, int groups, int channels,
                                              const cleat_norm_options *options);

CLEAT_API cleat_layer *cleat_conv1d_create(cleat_params *params, const char *name, int channels, int filters,
                                           const cleat_conv1d_options *options);
CLEAT_API cleat_layer *cleat_conv_transpose2d_create(cleat_params *params, const char *name, int channels, int filters,
                                                     const cleat_conv2d_options *options);
CLEAT_API cleat_layer *cleat_conv2d_create(cleat_params *params, const char *name, int channels, int filters,
                                           const cleat_conv2d_options *options);

CLEAT_API cleat_layer *cleat_embedding_create(cleat_params *params, const char *name, int rows, int units);

/* Adds a learned vector to each of up to `length` frames. For fixed ones, add cleat_sinusoids. */
CLEAT_API cleat_layer *cleat_positions_create(cleat_params *params, const char *name, int length, int channels);

/* Self-attention with its projections, as PyTorch's MultiheadAttention. */
CLEAT_API cleat_layer *cleat_attention_create(cleat_params *params, const char *name, int channels,
                                              const cleat_attention_options *options);

CLEAT_API cleat_layer *cleat_lstm_create(cleat_params *params, const char *name, int inputs, int units,
                                         const cleat_lstm_options *options);
CLEAT_API cleat_layer *cleat_gru_create(cleat_params *params, const char *name, int inputs, int units,
                                        const cleat_gru_options *options);

/* cleat_apply with the `states` of cleat_lstm or cleat_gru: those of each direction, for each of a stack in turn. A
 * NULL state means the layer's own, if it learns one. */
CLEAT_API cleat_tensor *cleat_lstm_apply(cleat_tape *tape, cleat_layer *layer, cleat_tensor *x,
                                         cleat_lstm_state *states);
CLEAT_API cleat_tensor *cleat_gru_apply(cleat_tape *tape, cleat_layer *layer, cleat_tensor *x, cleat_tensor **states);

CLEAT_END_DECLARATIONS

#endif
