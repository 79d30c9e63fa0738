/* A trained model as one file: its weights, with its description in the metadata. docs/files.md gives the format. */
#pragma once

#include "base/notice.h"
#include "io/safetensors.h"
#include "model/model.h"

bool model_save(const model *m, const char *path);
model *model_open(cleat_context *ctx, const char *path);
model *model_from(cleat_context *ctx, const safetensors *file);

/* Whether a file has a description as well as weights, and that description. */
bool holds_model(const safetensors *file);
tree *stored_description(error_state *err, const safetensors *file);
