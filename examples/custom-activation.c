/* Adds the activation x * sigmoid(x) with kernels of its own, and checks its gradient by finite differences. */
#include "example.h"

#include <math.h>

static const char source[] =
    "kernel void forward(global const float *x, int x0, global float *y, int y0, int count) {\n"
    "  const int i = get_global_id(0);\n"
    "  if (i < count) y[y0 + i] = x[x0 + i] / (1 + exp(-x[x0 + i]));\n"
    "}\n"
    "kernel void backward(global const float *x, int x0, global const float *dy, int dy0,\n"
    "                     global float *dx, int dx0, int count) {\n"
    "  const int i = get_global_id(0);\n"
    "  if (i >= count) return;\n"
    "  const float gate = 1 / (1 + exp(-x[x0 + i]));\n"
    "  dx[dx0 + i] += dy[dy0 + i] * gate * (1 + x[x0 + i] * (1 - gate));\n"
    "}\n";

static void swish_backward(const cleat_backward_args *op) {
  const size_t count = cleat_elements(op->inputs[0]);
  const cleat_arg args[] = {cleat_input_arg(op->inputs[0]), cleat_input_arg(op->result_gradients[0]),
                            cleat_output_arg(op->input_gradients[0]), cleat_int_arg((int)count)};
  if (op->input_gradients[0]) cleat_launch(cleat_kernel_get(op->ctx, source, "backward", NULL), count, 0, args, 4);
}

static cleat_tensor *swish(cleat_context *ctx, cleat_tape *tape, cleat_tensor *x) {
  cleat_tensor *y = cleat_result_like(tape, x);
  const cleat_arg args[] = {cleat_input_arg(x), cleat_output_arg(y), cleat_int_arg((int)cleat_elements(x))};
  cleat_launch(cleat_kernel_get(ctx, source, "forward", NULL), cleat_elements(x), 0, args, 3);
  return cleat_record(tape, swish_backward, &x, 1, &y, 1, NULL, 0);
}

int main(void) {
  enum { COUNT = 7 };
  cleat_context *ctx = cleat_open(NULL);
  cleat_tape *tape = cleat_tape_create(ctx);
  const float values[COUNT] = {-4, -1.5F, -0.3F, 0, 0.4F, 1, 3};
  const float step = 0.01F;
  cleat_tensor *x = cleat_watch(tape, cleat_tensor_create(ctx, CLEAT_FLOAT32, 1, (int[]){COUNT}, values));
  cleat_tensor *nudge = cleat_tensor_create(ctx, CLEAT_FLOAT32, 0, NULL, &step);
  cleat_backward(tape, cleat_sum(tape, swish(ctx, tape, x)));

  float gradient[COUNT];
  float above[COUNT];
  float below[COUNT];
  float difference = 0;
  cleat_read(cleat_gradient(x), gradient, COUNT);
  cleat_read(swish(ctx, tape, cleat_add(tape, x, nudge)), above, COUNT);
  cleat_read(swish(ctx, tape, cleat_subtract(tape, x, nudge)), below, COUNT);
  for (int i = 0; i < COUNT && cleat_ok(ctx); i++)
    difference += fabsf(gradient[i] - (above[i] - below[i]) / (2 * step));
  if (cleat_ok(ctx)) printf("total difference from finite differences: %.1e\n", difference);
  return conclude(ctx) != EXIT_SUCCESS || !(difference < 1e-3);
}
