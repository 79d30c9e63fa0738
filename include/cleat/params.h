/* A set of named parameters: what an optimizer trains and a file saves. */
#ifndef CLEAT_PARAMS_H
#define CLEAT_PARAMS_H

#include <cleat/tensor.h>

CLEAT_BEGIN_DECLARATIONS

typedef struct cleat_params cleat_params;

typedef enum {
  CLEAT_ROLE_WEIGHT,   /* a weight matrix or filter bank, to which an optimizer's max_norm and fixed_norm apply */
  CLEAT_ROLE_OTHER,    /* trained too: a bias, a scale, an embedding, an initial state */
  CLEAT_ROLE_STATISTIC /* saved, but never trained */
} cleat_role;

CLEAT_API cleat_params *cleat_params_create(cleat_context *ctx);

/* Also destroys the set's parameters and layers. */
CLEAT_API void cleat_params_destroy(cleat_params *params);

/* A float tensor of zeros, under a name that is new to the set. */
CLEAT_API cleat_tensor *cleat_param_create(cleat_params *params, const char *name, cleat_role role, int rank,
                                           const int *dims);

/* An unknown name is an error. */
CLEAT_API cleat_tensor *cleat_param(cleat_params *params, const char *name);

/* By position, in order of creation. */
CLEAT_API int cleat_params_count(const cleat_params *params);
CLEAT_API cleat_tensor *cleat_param_at(cleat_params *params, int index);
CLEAT_API const char *cleat_param_name(cleat_params *params, int index);

/* A frozen parameter gets no gradient, and a step leaves it alone. */
CLEAT_API bool cleat_freeze(cleat_tensor *param, bool frozen);

/* Adds one micro-batch of gradients without a tape: one for each parameter by position, or NULL for none. */
CLEAT_API bool cleat_params_add_gradients(cleat_params *params, cleat_tensor *const *gradients, int count);

CLEAT_API void cleat_params_discard_gradients(cleat_params *params);

CLEAT_END_DECLARATIONS

#endif
