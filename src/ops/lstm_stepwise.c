/* An LSTM as a matrix product and a cell kernel for each step. */
#include "ops/lstm.h"
#include "ops/product.h"

/* One step's rows of a tensor [B, T, width]. */
static matrix rows_at(const recurrence_layout *layout, const cleat_tensor *tensor, int width, int step) {
  return advanced(matrix_of(tensor, layout->frames * width), frame_of(layout, step) * width);
}

static bool serves(cleat_context *ctx, const lstm_pass *pass, int directions, lstm_method *method) {
  (void)ctx;
  (void)pass;
  (void)directions;
  (void)method;
  return true;
}

static void forward(const lstm_pass *pass, int count, cleat_tensor *y) {
  (void)count;
  const recurrence_layout *layout = &pass->layout;
  const int units = layout->units;
  const kernel_id cell_kernel = CELL_KERNEL(pass, "lstm", "step_forward");
  for (int step = 0; step < layout->frames; step++) {
    multiply_matrices(y->ctx,
                      (product){layout->batch, GATES * units, units, rows_at(layout, pass->hiddens, units, step),
                                transposed(matrix_of(pass->weights.w_hh, units)),
                                rows_at(layout, pass->gates, GATES * units, step), .add = true});
    launch(y->ctx, cell_kernel, in_groups(layout->batch),
           ARGS(SEQUENCE_ARGS(pass), shifted_arg(y, pass->y_offset), int_arg(step)));
  }
}

static void backward(const lstm_pass *pass, const lstm_gradients *d, int count) {
  (void)count;
  cleat_context *ctx = pass->gates->ctx;
  const recurrence_layout *layout = &pass->layout;
  const int units = layout->units;
  const kernel_id cell_kernel = CELL_KERNEL(pass, "lstm", "step_backward");
  for (int step = layout->frames - 1; step >= 0; step--) {
    launch(ctx, cell_kernel, in_groups(layout->batch),
           ARGS(SEQUENCE_ARGS(pass), GRADIENT_ARGS(pass, d), int_arg(step)));
    multiply_matrices(ctx,
                      (product){layout->batch, units, GATES * units, rows_at(layout, d->dgates, GATES * units, step),
                                matrix_of(pass->weights.w_hh, units), matrix_of(d->dh, units), .add = true});
  }
}

const lstm_algorithm lstm_stepwise = {serves, forward, backward, .sums_bias = true};
