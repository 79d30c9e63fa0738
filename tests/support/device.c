#include "support/device.h"

#include "tensor/initialize.h"

const char *const configuration_names[] = {"cpu preset", "gpu preset", "narrow cpu", "CLBlast"};

static cleat_context *contexts[CONFIGURATIONS];

void close_contexts(void) {
  for (int i = 0; i < CONFIGURATIONS; i++) {
    cleat_close(contexts[i]);
    contexts[i] = NULL;
  }
}

cleat_context *test_context(configuration which) {
  if (contexts[which]) return contexts[which];
  setenv("CLEAT_PRESET", which == GPU_PRESET ? "gpu" : "cpu", true);
  setenv("CLEAT_MATMUL", which == CLBLAST_ENGINE ? "clblast" : "native", true);
  cleat_context *ctx = contexts[which] = cleat_open(NULL);
  EXPECT_OK(ctx);
  unsetenv("CLEAT_PRESET");
  unsetenv("CLEAT_MATMUL");
  ctx->pool.poisons = true;
  if (which == NARROW_CPU) {
    ctx->preset.scratch = 4096;
    for (int family = 0; family < FAMILIES; family++)
      ctx->preset.geometries[family] = (kernel_geometry){
          .width = ctx->device.vector_width == 8 ? 4 : 8, .group = 1, .share = 64, .tile_rows = 5, .tile_vectors = 2};
  }
  return ctx;
}

void expect_failure(error_state *err, const char *part) {
  cr_assert(err->failed, "expected an error about: %s", part);
  cr_assert(strstr(err->message, part), "the error \"%s\" lacks \"%s\"", err->message, part);
  *err = (error_state){0};
}

void expect_error(cleat_context *ctx, const char *part) {
  expect_failure(&ctx->error, part);
  cr_assert(cleat_clear_error(ctx));
}

cleat_tensor *floats(cleat_context *ctx, shape s, const float *values) {
  return cleat_tensor_create(ctx, CLEAT_FLOAT32, s.rank, s.dims, values);
}

cleat_tensor *integers(cleat_context *ctx, shape s, const int32_t *values) {
  return cleat_tensor_create(ctx, CLEAT_INT32, s.rank, s.dims, values);
}

cleat_tensor *random_tensor(cleat_context *ctx, shape s) { return fill_normal(floats(ctx, s, NULL)); }

static double *download_doubles(const cleat_tensor *tensor, const char *what) {
  cr_assert(tensor, "%s is NULL", what);
  void *values = tensor_download(tensor);
  double *wide = NEW(&tensor->ctx->error, double, tensor->count);
  EXPECT_OK(tensor->ctx);
  for (int i = 0; i < tensor->count; i++)
    wide[i] = tensor->type == CLEAT_INT32 ? (double)((int32_t *)values)[i] : ((float *)values)[i];
  free(values);
  return wide;
}

void expect_values(const cleat_tensor *tensor, const double *expected, int count, double tolerance, const char *what) {
  double *got = download_doubles(tensor, what);
  double largest = 0;
  cr_assert_eq(tensor->count, count, "%s has %d elements, not %d", what, tensor->count, count);
  for (int i = 0; i < count; i++)
    if (isfinite(expected[i])) largest = fmax(largest, fabs(expected[i]));
  for (int i = 0; i < count; i++) {
    const bool agrees =
        isnan(expected[i]) ? isnan(got[i]) : got[i] == expected[i] || fabs(got[i] - expected[i]) <= tolerance * largest;
    if (!agrees) cr_assert_fail("%s: element %d is %.9g, not %.9g", what, i, got[i], expected[i]);
  }
  free(got);
}

void expect_alike(const cleat_tensor *tensor, const cleat_tensor *expected, double tolerance, const char *what) {
  double *wanted = download_doubles(expected, what);
  expect_values(tensor, wanted, expected->count, tolerance, what);
  free(wanted);
}
