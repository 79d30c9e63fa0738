#include "data/batches.h"
#include "support/files.h"

SUITE_WITH_FILES(batches);

Test(batches, each_epoch_visits_every_example_once_in_its_own_order) {
  cleat_context *ctx = test_context(CPU_PRESET);
  enum { COUNT = 23 };
  float numbers[COUNT];
  for (int i = 0; i < COUNT; i++) numbers[i] = (float)i;
  write_npy("n.npy", SHAPE(COUNT), numbers);
  cleat_dataset *dataset = cleat_dataset_from_arrays(ctx, "n.npy", "n.npy", CLEAT_INT32);
  cleat_batches *batches = cleat_batches_create(dataset, 5, true);
  cleat_dataset_destroy(dataset);
  int32_t seen[2][COUNT];
  for (int epoch = 0; epoch < 2; epoch++) {
    size_t done = 0;
    for (cleat_tensor *x, *y; cleat_batches_next(batches, &x, &y); done += cleat_elements(y)) {
      expect_alike(x, y, 0, "the inputs");
      cr_assert(done + cleat_elements(y) <= COUNT && cleat_read(y, seen[epoch] + done, cleat_elements(y)));
    }
    cr_assert_eq(done, COUNT);
    unsigned visited = 0;
    for (int i = 0; i < COUNT; i++) visited |= 1U << seen[epoch][i];
    cr_assert_eq(visited, (1U << COUNT) - 1);
  }
  cr_assert_arr_neq(seen[0], seen[1], sizeof seen[0]);
}

Test(batches, bytes_are_scaled_only_as_inputs) {
  cleat_context *ctx = test_context(CPU_PRESET);
  write_bytes("b", "\0\0\x08\1\0\0\0\2\xff\x33", 10);
  cleat_tensor *x;
  cleat_tensor *y;
  cr_assert(cleat_batches_next(cleat_batches_create(cleat_dataset_from_arrays(ctx, "b", "b", CLEAT_FLOAT32), 2, false),
                               &x, &y));
  EXPECT_VALUES(x, 1e-7, 1, 0.2);
  EXPECT_VALUES(y, 0, 255, 51);
}

Test(batches, a_prefetched_batch_is_dropped_if_another_is_wanted) {
  enum { COUNT = 6, WIDTH = 1 << 14 };
  static float numbers[COUNT][WIDTH];
  for (int i = 0; i < COUNT; i++) numbers[i][0] = (float)i;
  write_npy("n.npy", SHAPE(COUNT, WIDTH), &numbers[0][0]);
  setenv("CLEAT_LOAD_THREADS", "3", true);
  cleat_context *ctx = test_context(CPU_PRESET);
  ctx->device.kind = DEVICE_DISCRETE_GPU; /* so that uploads go through pinned memory */
  cleat_batches *batches =
      cleat_batches_create(cleat_dataset_from_arrays(ctx, "n.npy", "n.npy", CLEAT_FLOAT32), 1, false);
  const int positions[] = {0, 1, 4, 0, 5};
  for (int i = 0; i < COUNT_OF(positions); i++) {
    batches->position = positions[i];
    cleat_tensor *x;
    float found[WIDTH];
    cr_assert(cleat_batches_next(batches, &x, NULL) && cleat_read(x, found, WIDTH), "%s", cleat_error(ctx));
    cr_assert(batches->loader.pool && batches->loader.pending == (positions[i] + 1 < COUNT));
    cr_assert_arr_eq(found, numbers[positions[i]], sizeof found);
  }
}
