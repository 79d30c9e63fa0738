#include "runtime/clblast.h"

#include "runtime/launch.h"

#include <clblast_c.h>
#include <pthread.h>

/* CLBlast's caches are shared by the process, and it does not lock their first use. */
static pthread_mutex_t clblast_lock = PTHREAD_MUTEX_INITIALIZER;
static int contexts_using_clblast;

static bool check_clblast(cleat_context *ctx, CLBlastStatusCode status) {
  if (status == CLBlastSuccess) return true;
  const char *build_options = getenv("CLBLAST_BUILD_OPTIONS");
  return FAIL(&ctx->error, "CLBlast failed on %s with %s (%d)%s%s; CLEAT_MATMUL=native avoids it", ctx->device.name,
              status_name(status), status, build_options ? " under CLBLAST_BUILD_OPTIONS=" : "",
              build_options ? build_options : "");
}

static CLBlastTranspose transposition(matrix operand) {
  return operand.transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
}

static bool multiply(cleat_context *ctx, size_t m, size_t n, size_t k, matrix a, matrix b, matrix c, float beta) {
  size_t scratch_size = 0;
  CLBlastStatusCode status = CLBlastSGemmTempBufferSize(
      CLBlastLayoutRowMajor, transposition(a), transposition(b), m, n, k, (size_t)a.offset, (size_t)a.stride,
      (size_t)b.offset, (size_t)b.stride, (size_t)c.offset, (size_t)c.stride, &ctx->queue, &scratch_size);
  buffer *scratch = status == CLBlastSuccess && scratch_size ? buffer_acquire(ctx, scratch_size, BUFFER_POOLED) : NULL;
  if (status == CLBlastSuccess && healthy(ctx))
    status = CLBlastSgemmWithTempBuffer(CLBlastLayoutRowMajor, transposition(a), transposition(b), m, n, k, 1,
                                        a.memory->memory, (size_t)a.offset, (size_t)a.stride, b.memory->memory,
                                        (size_t)b.offset, (size_t)b.stride, beta, c.memory->memory, (size_t)c.offset,
                                        (size_t)c.stride, &ctx->queue, NULL, scratch ? scratch->memory : NULL);
  buffer_release(ctx, scratch);
  return check_clblast(ctx, status) && healthy(ctx);
}

bool clblast_multiply(cleat_context *ctx, int m, int n, int k, matrix a, matrix b, matrix c, bool add) {
  if (!healthy(ctx)) return false;
  pthread_mutex_lock(&clblast_lock);
  contexts_using_clblast += !ctx->uses_clblast;
  ctx->uses_clblast = true;
  const bool multiplied = multiply(ctx, (size_t)m, (size_t)n, (size_t)k, a, b, c, add ? 1 : 0);
  pthread_mutex_unlock(&clblast_lock);
  return multiplied && keep_pace(ctx);
}

bool clblast_force_padded_path(cleat_context *ctx) {
  const char *names[] = {"XGEMM_MIN_INDIRECT_SIZE"};
  return check_clblast(
      ctx, CLBlastOverrideParameters(ctx->device.id, "GemmRoutine", CLBlastPrecisionSingle, 1, names, (size_t[]){1}));
}

void clblast_close(cleat_context *ctx) {
  if (!ctx->uses_clblast) return;
  /* Left to process exit, the cached programs are released after their driver has gone. */
  pthread_mutex_lock(&clblast_lock);
  if (--contexts_using_clblast == 0) CLBlastClearCache();
  pthread_mutex_unlock(&clblast_lock);
}
