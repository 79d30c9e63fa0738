#include "runtime/clblast.h"

#include "runtime/launch.h"

#include <clblast_c.h>
#include <pthread.h>
#include <string.h>

/* CLBlast's caches are shared by the process, and it does not lock their first use. */
static pthread_mutex_t clblast_lock = PTHREAD_MUTEX_INITIALIZER;
static int contexts_using_clblast;

static bool check_clblast(cleat_context *ctx, CLBlastStatusCode status) {
  if (status == CLBlastSuccess) return true;
  const char *extra = getenv("CLBLAST_BUILD_OPTIONS");
  return FAIL(&ctx->error, "CLBlast failed on %s with %s (%d)%s%s", ctx->device.name, status_name(status), status,
              extra ? " under CLBLAST_BUILD_OPTIONS=" : "", extra ? extra : "");
}

typedef struct {
  const char *name;
  int value;
} named_value;

static bool override(cleat_context *ctx, const char *kernel, const named_value *given, int count) {
  enum { MOST_PARAMETERS = 16 };
  const char *names[MOST_PARAMETERS];
  size_t values[MOST_PARAMETERS];
  for (int i = 0; i < count; i++) {
    names[i] = given[i].name;
    values[i] = (size_t)given[i].value;
  }
  return values[0] == 0 || check_clblast(ctx, CLBlastOverrideParameters(ctx->device.id, kernel, CLBlastPrecisionSingle,
                                                                        (size_t)count, names, values));
}

/* Operands are loaded by the same arrangement of work-items that multiplies them. */
static bool override_parameters(cleat_context *ctx, const clblast_parameters *p) {
  /* clang-format off */
#define OF(set, name) {#name, p->set.name}
  const named_value padded[] = {
      OF(padded, MWG), OF(padded, NWG), OF(padded, KWG), OF(padded, MDIMC), OF(padded, NDIMC), OF(padded, KWI),
      OF(padded, VWM), OF(padded, VWN), OF(padded, SA), OF(padded, SB), OF(padded, STRM), OF(padded, STRN),
      OF(padded, GEMMK), OF(padded, KREG), {"MDIMA", p->padded.MDIMC}, {"NDIMB", p->padded.NDIMC}};
  const named_value direct[] = {
      OF(direct, WGD), OF(direct, MDIMCD), OF(direct, NDIMCD), OF(direct, KWID), OF(direct, VWMD), OF(direct, VWND),
      OF(direct, PADA), OF(direct, PADB), {"MDIMAD", p->direct.MDIMCD}, {"NDIMBD", p->direct.NDIMCD}};
  /* clang-format on */
  return override(ctx, "Xgemm", padded, COUNT_OF(padded)) && override(ctx, "XgemmDirect", direct, COUNT_OF(direct)) &&
         override(ctx, "GemmRoutine", &(named_value){"XGEMM_MIN_INDIRECT_SIZE", p->padded_from}, 1);
}

/* CLBlast will not say what parameters it has, but the scratch that it asks for gives them away. The layout is that of
 * its kernel GEMMK=0, which therefore needs none for whole tiles at no offset. */
static size_t scratch_for(cleat_context *ctx, size_t m, size_t n, size_t k, size_t offset) {
  size_t size = 0;
  check_clblast(ctx, CLBlastSGemmTempBufferSize(CLBlastLayoutColMajor, CLBlastTransposeNo, CLBlastTransposeYes, m, n, k,
                                                offset, m, offset, n, offset, m, &ctx->queue, &size));
  return size;
}

enum { SURELY_PADDED = 1 << 13 }; /* the side of a cube, and a multiple of every tile */

/* Only the padded path needs scratch for operands at an offset. */
static bool find_padded_from(cleat_context *ctx) {
  size_t direct = 0;
  size_t padded = SURELY_PADDED;
  while (padded - direct > 1 && healthy(ctx)) {
    const size_t side = (direct + padded) / 2;
    if (scratch_for(ctx, side, side, side, 1) > 0)
      padded = side;
    else
      direct = side;
  }
  if (healthy(ctx)) ctx->clblast.padded_from = (int)padded;
  return healthy(ctx);
}

bool clblast_can_overrun(void) { return strverscmp(CLBLAST_VERSION, "1.6.3") < 0; }

/* Some cards have an overrunning set by default, so that even checking it would corrupt memory. */
static bool replace_overrunning_set(cleat_context *ctx) {
  static const clblast_parameters plain = {.padded = {64, 64, 32, 16, 8, 2, 4, 4, 1, 1, 1, 1, 0, 1}};
  const size_t side = SURELY_PADDED;
  if (!clblast_can_overrun()) return true;
  const bool is_gemmk_1 = scratch_for(ctx, side, side, side, 0) > 0;
  const size_t with_extra_row = scratch_for(ctx, side + 1, side, side, 1);
  const size_t with_extra_column = scratch_for(ctx, side, side + 1, side, 1);
  if (is_gemmk_1 && with_extra_row < with_extra_column) return override_parameters(ctx, &plain);
  return healthy(ctx);
}

bool clblast_open(cleat_context *ctx) {
  if (ctx->clblast.padded_from || !healthy(ctx)) return healthy(ctx);
  pthread_mutex_lock(&clblast_lock);
  contexts_using_clblast += !ctx->clblast.in_use;
  ctx->clblast.in_use = true;
  const bool opened =
      override_parameters(ctx, &ctx->preset.clblast) && replace_overrunning_set(ctx) && find_padded_from(ctx);
  pthread_mutex_unlock(&clblast_lock);
  return opened;
}

clblast_path clblast_path_for(const cleat_context *ctx, int m, int n, int k) {
  const double side = ctx->clblast.padded_from;
  return (double)m * n * k < side * side * side ? PATH_DIRECT : PATH_PADDED;
}

static CLBlastTranspose transposition(matrix operand) {
  return operand.transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
}

static bool multiply(cleat_context *ctx, size_t m, size_t n, size_t k, matrix a, matrix b, matrix c, float beta) {
  size_t scratch_size = 0;
  CLBlastStatusCode status = CLBlastSuccess;
  const bool padded = clblast_path_for(ctx, (int)m, (int)n, (int)k) == PATH_PADDED;
  if (padded)
    status = CLBlastSGemmTempBufferSize(CLBlastLayoutRowMajor, transposition(a), transposition(b), m, n, k,
                                        (size_t)a.offset, (size_t)a.stride, (size_t)b.offset, (size_t)b.stride,
                                        (size_t)c.offset, (size_t)c.stride, &ctx->queue, &scratch_size);
  if (!check_clblast(ctx, status)) return false;
  buffer *scratch = scratch_size ? buffer_acquire_if_room(ctx, scratch_size) : NULL;
  if (scratch_size && !scratch) return false;
  status = CLBlastSgemmWithTempBuffer(
      CLBlastLayoutRowMajor, transposition(a), transposition(b), m, n, k, 1, a.memory->memory, (size_t)a.offset,
      (size_t)a.stride, b.memory->memory, (size_t)b.offset, (size_t)b.stride, beta, c.memory->memory, (size_t)c.offset,
      (size_t)c.stride, &ctx->queue, profile_library_call(ctx, padded ? TOPIC_CLBLAST_PADDED : TOPIC_CLBLAST_DIRECT),
      scratch ? scratch->memory : NULL);
  buffer_release(ctx, scratch);
  return check_clblast(ctx, status) && healthy(ctx);
}

bool clblast_multiply(cleat_context *ctx, int m, int n, int k, matrix a, matrix b, matrix c, bool add) {
  if (!healthy(ctx)) return false;
  pthread_mutex_lock(&clblast_lock);
  const bool multiplied = multiply(ctx, (size_t)m, (size_t)n, (size_t)k, a, b, c, add ? 1 : 0);
  pthread_mutex_unlock(&clblast_lock);
  return multiplied && limit_queue_depth(ctx);
}

void clblast_close(cleat_context *ctx) {
  if (!ctx->clblast.in_use) return;
  /* Left to process exit, the cached programs are released after their driver has gone. */
  pthread_mutex_lock(&clblast_lock);
  if (--contexts_using_clblast == 0) CLBlastClearCache();
  pthread_mutex_unlock(&clblast_lock);
}
