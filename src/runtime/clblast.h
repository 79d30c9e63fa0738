/* The only caller of CLBlast. */
#pragma once

#include "runtime/buffer.h"

/* Row-major, with `stride` elements between the starts of stored rows. */
typedef struct {
  const buffer *memory;
  int offset, stride;
  bool transposed;
} matrix;

/* c[m, n] = a[m, k] b[k, n], or += if `add`. No size may be zero. */
bool clblast_multiply(cleat_context *ctx, int m, int n, int k, matrix a, matrix b, matrix c, bool add);

/* Sends even the smallest products down CLBlast's padded path, for tests. Lasts for the whole process. */
bool clblast_force_padded_path(cleat_context *ctx);

void clblast_close(cleat_context *ctx);
