#include "support/device.h"

#include <cleat/opencl.h>

SUITE(sharing);

/* Another context's queue stands in for an application's. */
static cl_mem application_buffer(cl_mem_flags flags, void *contents, size_t size) {
  return clCreateBuffer(test_context(CPU_PRESET)->opencl, flags | CL_MEM_COPY_HOST_PTR, size, contents, NULL);
}

Test(sharing, a_step_updates_the_applications_buffer_in_place) {
  cl_command_queue queue = test_context(CPU_PRESET)->queue;
  float values[] = {9, 1, 2, 9, 3, 9};
  float slopes[] = {0.5F, 0.25F, 4};
  cl_mem value_buffer = application_buffer(CL_MEM_READ_WRITE, values, sizeof values);
  cl_mem slope_buffer = application_buffer(CL_MEM_READ_WRITE, slopes, sizeof slopes);
  cleat_context *ctx = cleat_open_on_queue(queue);
  cleat_params *params = cleat_params_create(ctx);
  cleat_tensor *gradients[] = {cleat_tensor_wrap(ctx, slope_buffer, 0, CLEAT_FLOAT32, 1, (int[]){2}),
                               cleat_tensor_wrap(ctx, slope_buffer, 2, CLEAT_FLOAT32, 0, NULL), NULL};
  clReleaseMemObject(slope_buffer);
  cleat_tensor *pair = cleat_tensor_wrap(ctx, value_buffer, 1, CLEAT_FLOAT32, 1, (int[]){2});
  cleat_param_wrap(params, "pair", CLEAT_ROLE_OTHER, pair, gradients[0]);
  cleat_param_wrap(params, "single", CLEAT_ROLE_OTHER, cleat_tensor_wrap(ctx, value_buffer, 4, CLEAT_FLOAT32, 0, NULL),
                   gradients[1]);
  cleat_param_create(params, "own", CLEAT_ROLE_OTHER, 1, (int[]){4});
  cleat_optimizer_options sgd;
  cleat_optimizer_options_init(&sgd, "sgd");
  sgd.lr = 2;
  sgd.clip_norm = 1;
  cleat_optimizer *optimizer = cleat_optimizer_create(params, &sgd);
  cr_assert(cleat_params_add_gradients(params, gradients, 3) && cleat_optimizer_step(optimizer), "%s",
            cleat_error(ctx));
  cr_assert_eq(cleat_count(ctx, CLEAT_LAUNCHES), 3);
  cleat_param_wrap(params, "again", CLEAT_ROLE_OTHER, pair, gradients[0]);
  expect_error(ctx, "again: its memory overlaps that of \"pair\"");
  cleat_close(ctx);

  cr_assert_eq(clEnqueueReadBuffer(queue, value_buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL), CL_SUCCESS);
  cr_assert_arr_eq(values, ((float[]){9, 0, 1.5F, 9, 1, 9}), sizeof values);
  clReleaseMemObject(value_buffer);
}

Test(sharing, wrapped_integers_are_read_afresh) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cl_mem memory = application_buffer(CL_MEM_READ_WRITE, (int32_t[]){0, 1}, 8);
  cleat_tensor *index = cleat_tensor_wrap(ctx, memory, 1, CLEAT_INT32, 1, (int[]){1});
  cleat_tensor *table = floats(ctx, SHAPE(2, 1), (float[]){5, 6});
  cleat_tape *tape = cleat_tape_create(ctx);
  EXPECT_VALUES(cleat_embedding(tape, index, table), 0, 6);
  clEnqueueWriteBuffer(ctx->queue, memory, CL_TRUE, 4, 4, &(int32_t){2}, 0, NULL, NULL);
  cr_assert_null(cleat_embedding(tape, index, table));
  expect_error(ctx, "is 2, outside 0 to 1");
  clReleaseMemObject(memory);
}

Test(sharing, unfit_buffers_and_queues_are_refused) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_context *stranger = test_context(GPU_PRESET);
  cl_mem memory = application_buffer(CL_MEM_READ_WRITE, (float[2]){0}, 8);
  cl_mem fixed = application_buffer(CL_MEM_READ_ONLY, (float[2]){0}, 8);
  cr_assert_null(cleat_tensor_wrap(ctx, memory, 1, CLEAT_FLOAT32, 1, (int[]){2}));
  expect_error(ctx, "the shape [2] from element 1 overruns the buffer's 2 elements");
  cr_assert_null(cleat_tensor_wrap(ctx, fixed, 0, CLEAT_FLOAT32, 0, NULL));
  expect_error(ctx, "to read and write it");
  cr_assert_null(cleat_tensor_wrap(stranger, memory, 0, CLEAT_FLOAT32, 0, NULL));
  expect_error(stranger, "not of this OpenCL context");
  clReleaseMemObject(memory);
  clReleaseMemObject(fixed);

  cl_command_queue unordered =
      clCreateCommandQueue(ctx->opencl, ctx->device.id, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
  cleat_context *refused = cleat_open_on_queue(unordered);
  cr_assert(strstr(cleat_error(refused), unordered ? "runs out of order" : "not valid"), "%s", cleat_error(refused));
  cleat_close(refused);
  if (unordered) clReleaseCommandQueue(unordered);
}
