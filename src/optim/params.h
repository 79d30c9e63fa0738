/* The inside of a parameter set. Trained values and their gradients lie in a few flat arenas, so that a step takes the
 * same few launches for any number of tensors. */
#pragma once

#include "tensor/tensor.h"

#include <cleat/params.h>

/* A new arena begins when the device's largest buffer is full, and for each pair of an application's buffers. */
typedef struct {
  storage *values, *gradients;
  int used;
} arena;

typedef struct {
  char *name;
  cleat_tensor *tensor;
  cleat_role role;
  int arena; /* never falls from one trained parameter to the next; -1 for a statistic */
} parameter;

struct cleat_params {
  cleat_context *ctx;
  owned held;
  int references;
  bool is_models; /* so that only its model may destroy it */
  LIST(parameter) all;
  LIST(arena) arenas;
  LIST(void *) layers; /* freed with the set */
  micro_batches pending;
};

static inline bool params_ready(const cleat_params *params) { return params && healthy(params->ctx); }

/* Only a statistic may hold integers. */
cleat_tensor *params_add(cleat_params *params, const char *name, cleat_role role, cleat_type type, shape s);

/* NULL if there is none of that name. */
const parameter *params_find(const cleat_params *params, const char *name);

/* Gives back the room that the arenas kept for more parameters. */
bool params_trim(cleat_params *params);

/* Removes the parameters from `count` on, which no optimizer may have seen. */
void params_truncate(cleat_params *params, int count);

/* As cleat_params_destroy, even for a model's. */
void params_destroy(cleat_params *params);
void params_release(cleat_params *params);

/* Elements, rounded up so that the next tensor of an arena starts on a cache line. */
int arena_room(int count);
