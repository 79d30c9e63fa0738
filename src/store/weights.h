/* Parameters to and from safetensors files. */
#pragma once

#include "base/notice.h"
#include "io/safetensors.h"
#include "optim/params.h"

/* Tensors on their way to a file. */
typedef LIST(tensor_to_write) tensor_downloads;
bool download_for_file(tensor_downloads *list, const char *prefix, const char *name, const cleat_tensor *tensor);
void downloads_clear(tensor_downloads *list);

/* Appends every parameter. One that is not finite is an error, which names `path`. */
bool weights_download(const cleat_params *params, const char *path, tensor_downloads *list);

/* As cleat_save. `metadata` may be NULL. */
bool weights_save(cleat_params *params, const char *path, const tree *metadata);

/* As cleat_load. */
bool weights_load_all(cleat_params *params, const safetensors *file);

/* Loads the tensors that both sides name, and tells of the others. At least one must match. */
bool weights_load_shared(cleat_params *params, const safetensors *file, const listener *notices);
