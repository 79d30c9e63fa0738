#include "support/device.h"

SUITE(tape);

Test(tape, backward_can_run_twice_and_outlives_its_inputs) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *w = cleat_param_create(cleat_params_create(ctx), "w", CLEAT_ROLE_OTHER, 1, (int[]){2});
  cleat_tensor *x = floats(ctx, SHAPE(2), (float[]){2, 3});
  cleat_tensor *trunk = cleat_multiply(tape, w, x);
  cleat_tensor_destroy(x);
  cleat_backward(tape, cleat_sum(tape, trunk));
  cleat_backward(tape, cleat_mean(tape, cleat_add(tape, trunk, trunk)));
  EXPECT_VALUES(cleat_gradient(w), 0, 4, 6);
}

Test(tape, a_given_gradient_is_not_changed) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *x = cleat_watch(tape, floats(ctx, SHAPE(2), NULL));
  cleat_tensor *dy = floats(ctx, SHAPE(2), (float[]){1, 2});
  cleat_tensor *y = cleat_add(tape, x, cleat_scale(tape, x, 3));
  cleat_backward_from(tape, &y, &dy, 1);
  EXPECT_VALUES(cleat_gradient(x), 0, 4, 8);
  EXPECT_VALUES(dy, 0, 1, 2);
}

Test(tape, misuse_is_an_error) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tape *other = cleat_tape_create(ctx);
  cleat_tensor *w = cleat_param_create(cleat_params_create(ctx), "w", CLEAT_ROLE_OTHER, 1, (int[]){2});
  cleat_backward(tape, cleat_relu(tape, w));
  expect_error(ctx, "the loss must be a scalar, not [2]");
  cleat_backward(tape, cleat_sum(tape, cleat_relu(other, w)));
  expect_error(ctx, "computed on another tape");
  cleat_tensor_destroy(cleat_relu(tape, w));
  expect_error(ctx, "did not come from cleat_tensor_create");
  cleat_relu(tape, floats(test_context(GPU_PRESET), SHAPE(1), NULL));
  expect_error(ctx, "belongs to another context");
  cleat_tape_set_mode(tape, CLEAT_INFERENCE);
  cleat_tensor *loss = cleat_sum(tape, w);
  cr_assert_eq(tape->nodes.count, 0);
  cleat_backward(tape, loss);
  expect_error(ctx, "inference mode");
}

Test(tape, a_watched_gradient_can_seed_the_next_pass) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *x = cleat_watch(tape, floats(ctx, SHAPE(1), NULL));
  cleat_tensor *y = cleat_scale(tape, x, 3);
  cleat_backward(tape, y);
  cleat_backward_from(tape, &y, (cleat_tensor *[]){x->gradient}, 1);
  EXPECT_VALUES(cleat_gradient(x), 0, 9);
}

typedef struct {
  const cleat_tape *tape;
  const cleat_tensor *weight;
  char answers[8];
} watcher;

static void ask_after_node(void *user) {
  watcher *w = user;
  append_text(w->answers, sizeof w->answers, "%c", tape_may_add_to(w->tape, w->weight) ? 'y' : 'n');
}

Test(tape, a_gradient_is_not_whole_until_its_first_reader_has_run) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *weight = cleat_param_create(cleat_params_create(ctx), "w", CLEAT_ROLE_WEIGHT, 1, (int[]){1});
  cleat_tensor *x = cleat_relu(tape, cleat_watch(tape, floats(ctx, SHAPE(1), (float[]){3})));
  cleat_tensor *loss = cleat_add(tape, cleat_relu(tape, cleat_add(tape, x, weight)), weight);
  watcher w = {tape, weight, ""};
  tape->after_node = ask_after_node;
  tape->watcher = &w;
  cr_assert(cleat_backward(tape, loss), "%s", cleat_error(ctx));
  cr_assert(starts_with(w.answers, "yynn"), "%s", w.answers);
}

Test(tape, overwriting_what_the_backward_pass_needs_is_an_error) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_params *params = cleat_params_create(ctx);
  cleat_layer *used = cleat_dense_create(params, "used", 2, 1, NULL);
  cleat_dense_create(params, "unused", 2, 1, NULL);
  cleat_optimizer *optimizer = cleat_optimizer_create(params, NULL);
  cleat_tensor *x = floats(ctx, SHAPE(1, 2), (float[]){1, 2});
  cleat_tape *tape = cleat_tape_create(ctx);

  cleat_tensor *loss = cleat_sum(tape, cleat_apply(tape, used, cleat_reshape(tape, x, 2, (int[]){1, 2})));
  cleat_write(x, (float[]){3, 4}, 2);
  cr_assert_not(cleat_backward(tape, loss));
  expect_error(ctx, "the tensor [1, 2] was overwritten after an op read it");

  cleat_tensor *y = cleat_tanh(tape, cleat_apply(tape, used, x));
  cleat_write(y, (float[]){0}, 1);
  cr_assert_not(cleat_backward(tape, cleat_sum(tape, y)));
  expect_error(ctx, "the tensor [1, 1] was overwritten after an op made it");

  loss = cleat_sum(tape, cleat_apply(tape, used, x));
  cleat_initialize(cleat_param(params, "unused.weight"), NULL);
  cr_assert(cleat_backward(tape, loss) && cleat_optimizer_step(optimizer), "%s", cleat_error(ctx));
  /* The first pass is not reached from a new one, so it does no harm. */
  cr_assert(cleat_backward(tape, cleat_sum(tape, cleat_apply(tape, used, x))), "%s", cleat_error(ctx));
  cr_assert_not(cleat_backward(tape, loss));
  expect_error(ctx, "the parameter [1, 2] was overwritten");
}
