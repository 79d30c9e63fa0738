/* Parameters to and from safetensors files. */
#pragma once

#include "base/notice.h"
#include "io/safetensors.h"
#include "optim/params.h"

/* As cleat_save. `metadata` may be NULL. */
bool weights_save(cleat_params *params, const char *path, const tree *metadata);

/* As cleat_load. */
bool weights_load_all(cleat_params *params, const safetensors *file);

/* Loads the tensors that both sides name, and tells of the others. At least one must match. */
bool weights_load_shared(cleat_params *params, const safetensors *file, const listener *notices);
