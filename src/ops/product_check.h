/* Checking products against the host. CLBlast has parameter sets, some of them its defaults for a device, that are
 * wrong on oblong products and report success. */
#pragma once

#include "ops/product.h"

typedef struct {
  int m, n, k;
  int offset; /* of each operand in its buffer */
  bool a_transposed, b_transposed;
  cleat_activation a_activation;
  bool sums_rows;
  matmul_engine engine; /* to blame */
  bool (*multiply)(cleat_context *ctx, product p, const void *method);
  const void *method;
} product_probe;

/* Multiplies whole numbers, and fails unless the host agrees exactly. */
bool probe_product(cleat_context *ctx, product_probe probe);

/* Probes a plan in each transposition, at that size and at the next that suits vector loads. */
bool check_product(cleat_context *ctx, product_plan plan, int m, int n, int k);

/* These open CLBlast, and check the kernels that a product needs, the first time. If that fails, they warn and move
 * the context to the native engine. */
bool clblast_is_open(cleat_context *ctx);
bool clblast_is_sound_for(cleat_context *ctx, int m, int n, int k);
