/* The only caller of CLBlast. */
#pragma once

#include "runtime/buffer.h"

/* Row-major, with `stride` elements between the starts of stored rows. */
typedef struct {
  const buffer *memory;
  int offset, stride;
  bool transposed;
} matrix;

/* CLBlast has one set of kernels for small products, and another for large ones, which it first pads. */
typedef enum { PATH_DIRECT, PATH_PADDED, PATHS } clblast_path;

typedef struct {
  bool in_use;
  int padded_from; /* the side of the smallest cube that takes the padded path */
  bool checked[PATHS];
} clblast_state;

/* Before 1.6.3, the padded kernel GEMMK=1 writes past its buffer if MWG < NWG. */
bool clblast_can_overrun(void);

/* Gives CLBlast the preset's parameters, the first time. They last for the whole process. */
bool clblast_open(cleat_context *ctx);
void clblast_close(cleat_context *ctx);

/* These need it open. */
clblast_path clblast_path_for(const cleat_context *ctx, int m, int n, int k);

/* c[m, n] = a[m, k] b[k, n], or += if `add`. No size may be zero. False after an error, and also, with none, if the
 * device has no room for CLBlast's padded copies. */
bool clblast_multiply(cleat_context *ctx, int m, int n, int k, matrix a, matrix b, matrix c, bool add);
