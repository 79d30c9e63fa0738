/* The layers that normalize each example by its own statistics. */
#pragma once

#include "nn/layer.h"

int groupnorm_layer_groups(const cleat_layer *layer);
