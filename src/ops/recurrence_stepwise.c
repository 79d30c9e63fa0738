/* A recurrent layer as a matrix product and a cell kernel for each step. */
#include "ops/product.h"
#include "ops/recurrence.h"

/* One step's rows of a tensor [B, T, width]. */
static matrix rows_at(const recurrence_layout *layout, const cleat_tensor *tensor, int width, int step) {
  return advanced(matrix_of(tensor, layout->frames * width), frame_of(layout, step) * width);
}

static bool serves(cleat_context *ctx, const recurrence_pass *pass, int directions, recurrence_method *method) {
  (void)ctx;
  (void)pass;
  (void)directions;
  (void)method;
  return true;
}

static void forward(const recurrence_pass *pass, int count, cleat_tensor *y) {
  (void)count;
  const recurrence_layout *layout = &pass->layout;
  const int units = layout->units;
  const int gates = gate_count(pass);
  const kernel_id cell_kernel = CELL_KERNEL(pass, "recurrence_stepwise", "step_forward");
  /* A GRU needs the recurrent product apart from the input's. */
  cleat_tensor *products = pass->cell.is_gru ? tensor_new(y->ctx, CLEAT_FLOAT32, SHAPE(layout->batch, gates)) : NULL;
  for (int step = 0; step < layout->frames; step++) {
    const matrix sums = products ? matrix_of(products, gates) : rows_at(layout, pass->gates, gates, step);
    multiply_matrices(y->ctx, (product){layout->batch, gates, units, rows_at(layout, pass->hiddens, units, step),
                                        transposed(matrix_of(pass->weights.w_hh, units)), sums, .add = !products});
    launch(y->ctx, cell_kernel, in_groups(layout->batch),
           ARGS(SEQUENCE_ARGS(pass), tensor_arg(products), shifted_arg(y, pass->y_offset), int_arg(step)));
  }
  tensor_release(products);
}

static void backward(const recurrence_pass *pass, const recurrence_gradients *d, int count) {
  (void)count;
  cleat_context *ctx = pass->gates->ctx;
  const recurrence_layout *layout = &pass->layout;
  const int units = layout->units;
  const int gates = gate_count(pass);
  const kernel_id cell_kernel = CELL_KERNEL(pass, "recurrence_stepwise", "step_backward");
  for (int step = layout->frames - 1; step >= 0; step--) {
    launch(ctx, cell_kernel, in_groups(layout->batch),
           ARGS(SEQUENCE_ARGS(pass), GRADIENT_ARGS(pass, d), int_arg(step)));
    multiply_matrices(ctx, (product){layout->batch, units, gates, rows_at(layout, d->dgates, gates, step),
                                     matrix_of(pass->weights.w_hh, units), matrix_of(d->dh, units), .add = true});
  }
}

const recurrence_algorithm recurrence_stepwise = {serves, forward, backward, .sums_bias = true};
