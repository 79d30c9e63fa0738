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
  bool ignores_row_count; /* a CPU sums a row in the same order however many rows come with it */

  /* For a gradient `a`, and only where fuses_gradient_steps: the output, laid out like `a`, of an activation through
   * which it is first taken back, and where the sums of its rows then go. */
  const cleat_tensor *a_output;
  cleat_activation a_activation;
  sink row_sums;
} product;

#define RESULT_ARGS(p)                                                                                                 \
  view_arg((p).c.memory, (p).c.offset), int_arg((p).add), int_arg((p).c.stride), tensor_arg((p).bias),                 \
      int_arg((int)(p).activation)

/* Does nothing if `c` is of a NULL tensor, as a gradient that is not wanted is. */
bool multiply_matrices(cleat_context *ctx, product p);

product_class class_of(int m, int n, int k);

/* The preset's plan for that shape, unless CLBlast cannot be trusted with it. Its engine is never ENGINE_AUTO. */
product_plan plan_product(cleat_context *ctx, int m, int n, int k);

bool fuses_gradient_steps(cleat_context *ctx, int m, int n, int k);

/* Multiplies on a given engine, whatever the preset says, and without first checking CLBlast. */
bool multiply_by(cleat_context *ctx, product p, product_plan plan);

/* False after an error, and also, with none, if the device has no room for its padding. */
bool multiply_with_clblast(cleat_context *ctx, product p);

/* Our own kernels, for the cpu preset and the gpu preset. */
bool multiply_in_registers(cleat_context *ctx, product p);
bool multiply_in_tiles(cleat_context *ctx, product p, int square);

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
