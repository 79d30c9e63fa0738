/* Models for tests, built from a description. */
#pragma once

#include "model/model.h"
#include "support/files.h"

/* A model that passes on its input of a given shape, with `keys` added to its description. All are YAML. */
model *identity_model(cleat_context *ctx, const char *input_shape, const char *keys);

#define FLOAT_SOURCE(values, ...)                                                                                      \
  ((cleat_source){                                                                                                     \
      .form = CLEAT_FLOATS, .data = (values), .rank = SHAPE(__VA_ARGS__).rank, .dims = (int[]){__VA_ARGS__}})
