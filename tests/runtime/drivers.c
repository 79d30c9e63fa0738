/* What real drivers, and CLBlast, have been known to do. */

#include "ops/product_check.h"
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

Test(drivers, a_failed_first_touch_is_a_lost_device_and_no_lack_of_memory) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cl_command_queue queue = ctx->queue;
  ctx->queue = NULL;
  cr_assert_null(floats(ctx, SHAPE(1), NULL));
  ctx->queue = queue;
  cr_assert(strstr(cleat_error(ctx), "the device is lost") && !cleat_clear_error(ctx), "%s", cleat_error(ctx));
}

static device_info card(cl_uint vendor, const char *platform, const char *name, cl_uint units, int gibibytes) {
  device_info device = {
      .kind = DEVICE_DISCRETE_GPU, .vendor = vendor, .compute_units = units, .memory = (cl_ulong)gibibytes << 30};
  format_text(device.platform, sizeof device.platform, "%s", platform);
  format_text(device.name, sizeof device.name, "%s", name);
  device.cores = count_cores(&device);
  return device;
}

Test(drivers, cores_are_counted_whatever_a_compute_unit_is) {
  cr_assert_eq(card(VENDOR_INTEL, "Intel(R) OpenCL Graphics", "Arc A770", 512, 16).cores, 32);
  cr_assert_eq(card(VENDOR_AMD, "AMD APP", "gfx1100", 48, 24).cores, 96);
  cr_assert_eq(card(VENDOR_AMD, "AMD APP", "gfx90a", 104, 64).cores, 104);
  cr_assert_eq(card(VENDOR_AMD, "rusticl", "gfx1100", 96, 24).cores, 96);
  cr_assert_eq(card(VENDOR_NVIDIA, "NVIDIA CUDA", "RTX 3060 Ti", 38, 8).cores, 38);
}

Test(drivers, a_far_weaker_device_gets_no_rank) {
  device_info cards[] = {card(VENDOR_AMD, "rusticl", "780M", 12, 32), card(VENDOR_AMD, "rusticl", "RX 7700", 54, 12),
                         card(VENDOR_AMD, "rusticl", "RX 7800", 60, 16)};
  const device_list devices = {cards, COUNT_OF(cards), COUNT_OF(cards)};
  error_state err = {0};
  cr_assert_eq(devices_choose(&err, &devices, "gpu"), 2);
  for (int turn = 0; turn < 4; turn++) cr_assert_eq(devices_take_turn(&devices, "gpu", 2, turn), 1 + turn % 2);
  cr_assert_eq(devices_choose(&err, &devices, "780M"), 0);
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
  cleat_tensor *a = floats(ctx, SHAPE(1, 2), (float[]){1, 2});
  cleat_tensor *b = floats(ctx, SHAPE(2, 2), (float[]){3, 4, 5, 6});
  EXPECT_VALUES(cleat_matmul(cleat_tape_create(ctx), a, false, b, false), 0, 13, 16);
  cr_assert(strstr(cleat_warnings(ctx), "is wrong on") && !uses_engine(&ctx->preset, ENGINE_CLBLAST));
}

Test(drivers, a_clblast_set_that_overruns_its_buffer_never_runs) {
  if (!clblast_can_overrun()) cr_skip_test("this CLBlast has been mended");
  fails(1, "would write past its buffer",
        "CLEAT_SETTINGS='%s clblast_padded.MWG=32 clblast_padded.NWG=64' cleat bench gemm", OBLONG_FAULT);
  /* As on a card whose default it is. */
  cleat_context *ctx = test_context(CLBLAST_ENGINE);
  cr_assert(settings_parse(&ctx->error, &ctx->preset,
                           OBLONG_FAULT " clblast_padded.MWG=32 clblast_padded.NWG=64 clblast_padded.from=1"));
  cr_assert(clblast_is_sound_for(ctx, 9, 9, 9), "%s", cleat_warnings(ctx));
}

Test(drivers, a_product_with_no_room_for_clblasts_padding_takes_our_kernel) {
  setenv("CLEAT_SETTINGS", "clblast_padded.from=1", true);
  cleat_context *ctx = test_context(CLBLAST_ENGINE);
  ctx->trust.waived = true;
  ctx->device.largest_buffer = 256;
  cleat_tensor *a = floats(ctx, SHAPE(1, 2), (float[]){1, 2});
  cleat_tensor *b = floats(ctx, SHAPE(2, 2), (float[]){3, 4, 5, 6});
  EXPECT_VALUES(cleat_matmul(cleat_tape_create(ctx), a, false, b, false), 0, 13, 16);
  cr_assert(ctx->programs.count == 1 && uses_engine(&ctx->preset, ENGINE_CLBLAST));
}
