/* What real drivers, and CLBlast, have been known to do. */

#include "support/files.h"

#include <locale.h>

SUITE_WITH_FILES(drivers);

static void copy_vectors(const char *names) {
  succeeds("mkdir v && for n in %s; do cp '%s'/vectors/$n.safetensors v; done", names, SOURCE_FOLDER);
}

Test(drivers, a_group_limit_that_is_no_power_of_two) {
  copy_vectors("dense_relu batch_norm_4d ctc_first");
  succeeds("CLEAT_PRESET=gpu POCL_MAX_WORK_GROUP_SIZE=48 cleat selftest --vectors v");
}

Test(drivers, a_buffer_past_the_limit_is_named) {
  fails(1, "allows 256 MiB in one", "POCL_MEMORY_LIMIT=1 cleat bench gemm --sizes 9000,1,9000");
}

Test(drivers, a_failed_wait_loses_the_context_for_good) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cl_event event = clCreateUserEvent(ctx->opencl, NULL);
  clSetUserEventStatus(event, CL_OUT_OF_RESOURCES);
  cr_assert_not(settle_event(ctx, &event));
  cr_assert(strstr(cleat_error(ctx), "the device is lost") && !cleat_clear_error(ctx));
}

Test(drivers, numbers_ignore_a_locale_with_decimal_commas) {
  succeeds("localedef -i de_DE -f ISO-8859-1 ./commas");
  setenv("LOCPATH", ".", true);
  cr_assert(setlocale(LC_NUMERIC, "commas") && *localeconv()->decimal_point == ',');
  char text[8];
  double value = 0;
  format_text(text, sizeof text, "%.2f", 0.25);
  cr_assert(same_text(text, "0.25") && parse_number(text, &value) && value == 0.25);
  cleat_context *ctx = test_context(CPU_PRESET);
  EXPECT_VALUES(cleat_mean(cleat_tape_create(ctx), floats(ctx, SHAPE(4), (float[]){1, 0, 0, 0})), 0, 0.25);
  setlocale(LC_NUMERIC, "C");
}

Test(drivers, a_loop_that_llvmpipe_would_cut_short_is_refused) {
  cleat_context *ctx = test_context(GPU_PRESET);
  format_text(ctx->device.name, sizeof ctx->device.name, "llvmpipe");
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *labels = integers(ctx, SHAPE(1, 1), (int32_t[]){1});
  cr_assert(cleat_ctc(tape, floats(ctx, SHAPE(1, 12000, 2), NULL), labels, NULL));
  cr_assert_null(cleat_ctc(tape, floats(ctx, SHAPE(1, 12001, 2), NULL), labels, NULL));
  expect_error(ctx, "ctc: a row or sequence is too long for llvmpipe");
  cr_assert_null(cleat_softmax(tape, floats(ctx, SHAPE(1, 1000000), NULL)));
  expect_error(ctx, "softmax: a row or sequence is too long");
}

Test(drivers, large_cases_pass_under_both_presets) {
  cr_assert(strstr(succeeds("cleat selftest")->out, "195 passed, 0 failed"));
  cr_assert(strstr(succeeds("CLEAT_PRESET=gpu cleat selftest")->out, "195 passed, 0 failed"));
}

Test(drivers, a_clblast_that_does_not_build_is_replaced_and_keeps_off_standard_output) {
  copy_vectors("dense_relu");
  const outcome *result =
      succeeds("CLEAT_MATMUL=clblast CLBLAST_BUILD_OPTIONS=-DXgemmDirectNN=? cleat selftest --vectors v");
  cr_assert_str_eq(result->out, "1 passed, 0 failed\n");
  cr_assert(strstr(result->err, "CLBLAST_BUILD_OPTIONS=-DXgemmDirectNN=?, so cleat's own kernels take over"), "%s",
            result->err);
}

Test(drivers, a_clblast_that_is_wrong_is_replaced) {
  if (!clblast_has_its_oblong_fault()) cr_skip_test("this CLBlast has been mended");
  setenv("CLEAT_SETTINGS", OBLONG_FAULT " clblast_padded.from=1", true);
  cleat_context *ctx = test_context(CLBLAST_ENGINE);
  cleat_tensor *a = floats(ctx, SHAPE(1, 2), (float[]){1, 2}), *b = floats(ctx, SHAPE(2, 2), (float[]){3, 4, 5, 6});
  EXPECT_VALUES(cleat_matmul(cleat_tape_create(ctx), a, false, b, false), 0, 13, 16);
  cr_assert(strstr(cleat_warnings(ctx), "is wrong on") && !uses_engine(&ctx->preset, ENGINE_CLBLAST));
}
