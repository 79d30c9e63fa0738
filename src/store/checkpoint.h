/* All that training needs to go on exactly, as one safetensors file. docs/files.md gives the format. */
#pragma once

#include "data/batches.h"
#include "io/safetensors.h"
#include "optim/optimizer.h"

/* `own` is a mapping of the caller's state, which this takes. `batches` may be NULL. */
bool checkpoint_save(cleat_optimizer *optimizer, const cleat_batches *batches, tree *own, const char *path);

/* Checks the version and the checksum. The result, which the caller frees, has the caller's state under "own". */
tree *checkpoint_state(error_state *err, const safetensors *file);

bool checkpoint_restore(cleat_optimizer *optimizer, cleat_batches *batches, const safetensors *file, const tree *state);
