/* Matrix products on either engine, for the ops that are made of them. */
#pragma once

#include "autograd/tape.h"
#include "runtime/clblast.h"

#include <cleat/ops.h>

/* c[m, n] = activation(a[m, k] b[k, n] + bias[n]), with the old c in the sum too if `add`. */
typedef struct {
  int m, n, k;
  matrix a, b, c;
  bool add;
  const cleat_tensor *bias; /* or NULL */
  cleat_activation activation;
} product;

/* Does nothing if `c` is of a NULL tensor, as a gradient that is not wanted is. */
bool multiply_matrices(cleat_context *ctx, product p);

product_class class_of(int m, int n, int k);

/* The preset's plan for that shape, unless CLBlast cannot be trusted with it. */
product_plan plan_product(cleat_context *ctx, int m, int n, int k);

/* Multiplies on a given engine, whatever the preset says, and without first checking CLBlast. */
bool multiply_by(cleat_context *ctx, product p, product_plan plan);

/* Multiplies whole numbers by that plan, in each transposition, and fails unless the host agrees exactly. */
bool check_product(cleat_context *ctx, product_plan plan, int m, int n, int k);

/* Checks the CLBlast kernels that a product needs, the first time. If they are wrong or do not build, warns and moves
 * the context to the native engine. */
bool clblast_is_sound_for(cleat_context *ctx, int m, int n, int k);

/* A tensor as stored rows of `stride` elements. */
static inline matrix matrix_of(const cleat_tensor *tensor, int stride) {
  return tensor ? (matrix){tensor->storage->memory, tensor->offset, stride, false} : (matrix){0};
}

static inline matrix transposed(matrix m) {
  m.transposed = !m.transposed;
  return m;
}

static inline matrix advanced(matrix m, int elements) {
  m.offset += elements;
  return m;
}
