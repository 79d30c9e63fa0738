/* safetensors: a 64-bit length, a JSON header, then the data. */
#pragma once

#include "base/tree.h"
#include "io/array.h"

typedef struct {
  char *name;
  array array;
} named_array;

typedef struct {
  LIST(named_array) tensors;
  tree *metadata; /* a mapping of scalars */
  bytes contents; /* empty if the bytes belong to the caller */
} safetensors;

bool is_safetensors(bytes start);

/* A pipe is not looked into, since that would empty it. */
bool is_safetensors_file(const char *path);

/* Close the file whether or not these succeed. `place` names it in errors; `data` must outlive it. */
bool safetensors_read(error_state *err, const char *path, safetensors *file);
bool safetensors_parse(error_state *err, const char *place, const uint8_t *data, size_t size, safetensors *file);
void safetensors_close(safetensors *file);

/* NULL if absent. */
array *safetensors_find(const safetensors *file, const char *name);

/* Leaves a tensor out from now on, if there is one of that name. */
void safetensors_forget(safetensors *file, const char *name);

/* Floats are stored as F32, and 32-bit integers as I64, which is how PyTorch keeps its counters. */
typedef struct {
  const char *name;
  shape shape;
  bool holds_integers;
  void *values;
} tensor_to_write;

/* `metadata` is a mapping of scalars, or NULL. */
bool safetensors_write(error_state *err, const char *path, const tensor_to_write *tensors, int count,
                       const tree *metadata);
