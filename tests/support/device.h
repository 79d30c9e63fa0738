/* Contexts for tests, in each of the configurations that kernels can be built in. */
#pragma once

#include "autograd/tape.h"
#include "base/text.h"

#include <cleat/cleat.h>
#include <criterion/criterion.h>
#include <math.h>

typedef enum {
  CPU_PRESET,
  GPU_PRESET,
  NARROW_CPU, /* other vectors and tiles than the default, tiny shares and little local memory */
  CLBLAST_ENGINE,
  CONFIGURATIONS
} configuration;

extern const char *const configuration_names[];

/* Opened once for each test. Every new buffer is full of NaN. */
cleat_context *test_context(configuration which);

/* A driver that is still compiling when its process exits can crash, so every suite closes its contexts. */
void close_contexts(void);
#define SUITE(name) TestSuite(name, .fini = close_contexts)

#define EXPECT_OK(ctx) cr_assert(cleat_ok(ctx), "%s", cleat_error(ctx))

/* Checks that there is an error, and that its message holds `part`; then clears it. */
void expect_error(cleat_context *ctx, const char *part);
void expect_failure(error_state *err, const char *part);

/* Tensors that the context owns. */
cleat_tensor *floats(cleat_context *ctx, shape s, const float *values);
cleat_tensor *integers(cleat_context *ctx, shape s, const int32_t *values);
cleat_tensor *random_tensor(cleat_context *ctx, shape s);

/* Each element within `tolerance` times the largest expected one. */
void expect_values(const cleat_tensor *tensor, const double *expected, int count, double tolerance, const char *what);
#define EXPECT_VALUES(tensor, tolerance, ...)                                                                          \
  expect_values(tensor, (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})), tolerance, #tensor)

void expect_alike(const cleat_tensor *tensor, const cleat_tensor *expected, double tolerance, const char *what);

/* Settings under which CLBlast, before 1.6.3, gets oblong products wrong and reports success. */
#define OBLONG_FAULT                                                                                                   \
  "clblast_padded.MWG=64 clblast_padded.NWG=32 clblast_padded.KWG=1 clblast_padded.MDIMC=4 clblast_padded.NDIMC=8 "    \
  "clblast_padded.KWI=1 clblast_padded.VWM=8 clblast_padded.VWN=4 clblast_padded.GEMMK=1 clblast_padded.KREG=4"

static inline bool clblast_has_its_oblong_fault(void) { return clblast_can_overrun(); }
