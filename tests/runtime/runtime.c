#include "support/device.h"

SUITE(device);
SUITE(context);
SUITE(pool);
SUITE(launch);

Test(device, prefers_discrete_then_integrated_then_cpu) {
  device_info found[] = {{.name = "Some CPU", .kind = DEVICE_CPU},
                         {.name = "Old", .kind = DEVICE_DISCRETE_GPU, .unusable = "it is older than OpenCL 1.2"},
                         {.name = "Iris", .kind = DEVICE_INTEGRATED_GPU},
                         {.name = "Radeon 7900", .kind = DEVICE_DISCRETE_GPU}};
  error_state err = {0};
  const char *const wishes[] = {"", "gpu", "CPU", "2", "iris", "7900"};
  const int choices[] = {3, 3, 0, 2, 2, 3};
  for (int i = 0; i < COUNT_OF(wishes); i++)
    cr_assert_eq(devices_choose(&err, &(device_list){found, 4, 4}, wishes[i]), choices[i]);
  cr_assert_eq(devices_choose(&err, &(device_list){found, 3, 3}, ""), 2);
  cr_assert_eq(devices_choose(&err, &(device_list){found, 3, 3}, "1"), -1);
  expect_failure(&err, "1: Old (it is older than OpenCL 1.2)");
}

Test(device, processes_take_the_best_kind_in_turn) {
  device_info found[] = {{.name = "Some CPU", .kind = DEVICE_CPU},
                         {.name = "Radeon", .kind = DEVICE_DISCRETE_GPU},
                         {.name = "Iris", .kind = DEVICE_INTEGRATED_GPU},
                         {.name = "GeForce", .kind = DEVICE_DISCRETE_GPU}};
  const device_list all = {found, 4, 4};
  for (int turn = 0; turn < 3; turn++) {
    cr_assert_eq(devices_take_turn(&all, "", 3, turn), turn % 2 ? 3 : 1);
    cr_assert_eq(devices_take_turn(&all, "radeon", 1, turn), 1);
  }
}

Test(context, a_failed_open_holds_its_reason_for_good) {
  cleat_context *ctx = cleat_open("no such device");
  cr_assert(!cleat_ok(ctx) && strstr(cleat_error(ctx), "no such device") && !cleat_clear_error(ctx));
  cr_assert_null(cleat_relu(cleat_tape_create(ctx), cleat_param(cleat_params_create(ctx), "w")));
  cleat_close(ctx);
}

Test(context, an_error_sticks_and_clearing_it_keeps_the_weights) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_params *params = cleat_params_create(ctx);
  cleat_tensor *w = cleat_param_create(params, "w", CLEAT_ROLE_OTHER, 1, (int[]){2});
  cleat_optimizer *optimizer = cleat_optimizer_create(params, NULL);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_backward(tape, cleat_sum(tape, w));
  cleat_slice(tape, w, 3, 0, 1);
  const uint64_t launches = cleat_count(ctx, CLEAT_LAUNCHES);
  cr_assert(!cleat_relu(tape, w) && !cleat_optimizer_step(optimizer) && !cleat_save(params, "/nowhere/w"));
  cr_assert_eq(cleat_count(ctx, CLEAT_LAUNCHES), launches);
  expect_error(ctx, "slice: the shape [2] has no axis 3");
  cr_assert(!cleat_gradient(w) && cleat_optimizer_step(optimizer));
  EXPECT_VALUES(w, 0, 0, 0);
}

Test(pool, running_out_of_memory_is_an_error_that_can_be_cleared) {
  cleat_context *ctx = test_context(CPU_PRESET);
  ctx->device.memory = 3 << 20;
  ctx->device.largest_buffer = 2 << 20;
  cr_assert_null(floats(ctx, SHAPE(1 << 20), NULL));
  expect_error(ctx, "a buffer of 4.0 MiB is needed");
  cleat_tensor *first = floats(ctx, SHAPE(1 << 19), NULL);
  cr_assert_null(floats(ctx, SHAPE(3 << 17), NULL));
  expect_error(ctx, "out of device memory: 1.5 MiB more");
  cleat_tensor_destroy(first);
  for (int i = 0; i < 20; i++) cr_assert(floats(ctx, SHAPE(1 << 15), NULL), "idle buffers were not given back");
}

Test(pool, idle_memory_is_capped) {
  cleat_context *ctx = test_context(CPU_PRESET);
  for (int count = 1 << 20; count <= 8 << 20; count += 1 << 18) cleat_tensor_destroy(floats(ctx, SHAPE(count), NULL));
  EXPECT_OK(ctx);
  cr_assert_leq(cleat_count(ctx, CLEAT_DEVICE_BYTES), 3 * (32 << 20));
}

Test(launch, checks_the_argument_count) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cr_assert_not(launch(ctx, KERNEL("elementwise", "scale"), in_groups(1), ARGS(tensor_arg(NULL))));
  expect_error(ctx, "kernel scale takes 7 arguments, not 2");
}

Test(launch, a_warm_step_builds_allocates_and_reads_nothing) {
  for (configuration which = 0; which < CONFIGURATIONS; which++) {
    cleat_context *ctx = test_context(which);
    cleat_params *params = cleat_params_create(ctx);
    cleat_layer *hidden = cleat_dense_create(params, "hidden", 20, 30, NULL);
    cleat_layer *out = cleat_dense_create(params, "out", 30, 5, NULL);
    cleat_optimizer *optimizer = cleat_optimizer_create(params, NULL);
    cleat_tape *tape = cleat_tape_create(ctx);
    uint64_t warm[CLEAT_BLOCKING_READS + 1];
    for (int step = 0; step < 12; step++) {
      for (cleat_counter counter = 0; step == 2 && counter <= CLEAT_BLOCKING_READS; counter++)
        warm[counter] = cleat_count(ctx, counter);
      const int rows = step < 2 ? 32 : 32 - step % 7;
      cleat_tensor *x = random_tensor(ctx, SHAPE(rows, 20));
      cleat_tensor *labels = integers(ctx, SHAPE(rows), NULL);
      cleat_tensor *features = cleat_dropout(tape, cleat_relu(tape, cleat_apply(tape, hidden, x)), 0.1);
      cleat_backward(tape, cleat_cross_entropy(tape, cleat_apply(tape, out, features), labels, NULL));
      cleat_optimizer_set_lr(optimizer, 0.01 / (step + 1));
      cleat_optimizer_step(optimizer);
      cleat_tape_reset(tape);
      cleat_tensor_destroy(x);
      cleat_tensor_destroy(labels);
    }
    EXPECT_OK(ctx);
    cr_assert_gt(cleat_count(ctx, CLEAT_LAUNCHES), warm[CLEAT_LAUNCHES]);
    for (cleat_counter counter = CLEAT_BUILDS; counter <= CLEAT_BLOCKING_READS; counter++)
      cr_assert_eq(cleat_count(ctx, counter), warm[counter], "%s: counter %d moved", configuration_names[which],
                   counter);
  }
}
