/* What layers offer to fuse.c: doing the work of those that follow. An `activation` of CLEAT_IDENTITY adds none. */
#pragma once

#include "nn/layer.h"

/* Whether the layer has no activation of its own. */
bool dense_layer_is_linear(const cleat_layer *layer);
bool batchnorm_layer_is_linear(const cleat_layer *layer);

cleat_tensor *dense_layer_apply(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x,
                                cleat_activation activation);

bool batchnorm_layer_can_pool(const cleat_layer *layer, const cleat_tensor *x, const cleat_maxpool_options *pooling);

/* `pooling` is NULL, or one that the last function accepts. */
cleat_tensor *batchnorm_layer_apply(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x,
                                    cleat_activation activation, const cleat_maxpool_options *pooling);

const cleat_maxpool_options *maxpool_layer_options(const cleat_layer *layer);
