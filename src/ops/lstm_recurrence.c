/* The loop over time: inside one kernel on a CPU, and on the host otherwise, where a launch must stay short. */
#include "base/numeric.h"
#include "ops/lstm.h"
#include "ops/product.h"

static kernel_id variant(const lstm_pass *pass, const char *file, const char *name) {
  return kernel_variant(file, name, "-DPEEPHOLES=%d -DCELL_TANH=%d", pass->weights.w_peep != NULL, pass->cell_tanh);
}

#define SEQUENCE_ARGS(pass)                                                                                            \
  STRUCT_ARG((pass)->layout), tensor_arg((pass)->lengths), tensor_arg((pass)->weights.w_peep),                         \
      tensor_arg((pass)->gates), tensor_arg((pass)->hiddens), tensor_arg((pass)->cells), tensor_arg((pass)->final.h),  \
      tensor_arg((pass)->final.c)
#define GRADIENT_ARGS(pass, d)                                                                                         \
  shifted_arg((d)->dy, (pass)->y_offset), tensor_arg((d)->dgates), tensor_arg((d)->dh), tensor_arg((d)->dc),           \
      tensor_arg((d)->dbias), tensor_arg((d)->dpeep)

static int frame_of(const lstm_layout *layout, int step) { return layout->reversed ? layout->frames - 1 - step : step; }

/* One step's rows of a tensor [B, T, width]. */
static matrix rows_at(const lstm_layout *layout, const cleat_tensor *tensor, int width, int step) {
  return advanced(matrix_of(tensor, layout->frames * width), frame_of(layout, step) * width);
}

static bool sweeps(const cleat_context *ctx, const lstm_layout *layout) {
  return ctx->preset.kind == PRESET_CPU && ctx->preset.engine == ENGINE_NATIVE && layout->batch > 0;
}

static grid sweeping_groups(const cleat_context *ctx, const lstm_layout *layout) {
  return in_groups(min_int(layout->batch, (int)ctx->device.compute_units));
}

/* Each group packs the weights for `block` units. */
static cleat_tensor *pack(const lstm_pass *pass, const char *kernel, int block) {
  cleat_context *ctx = pass->gates->ctx;
  const int units = pass->layout.units;
  cleat_tensor *packed = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(round_up(units, block), GATES * units));
  launch(ctx, variant(pass, "lstm_sweep", kernel), in_groups(divide_up(units, block)),
         ARGS(tensor_arg(pass->weights.w_hh), int_arg(units), tensor_arg(packed)));
  return packed;
}

static int row_stride(const cleat_tensor *state, int units) { return state && state->count > units ? units : 0; }

static void start_states(const lstm_pass *pass, const cleat_tensor *h0, const cleat_tensor *c0, argument h, argument c,
                         int stride, const lstm_gradients *sums) {
  cleat_context *ctx = pass->gates->ctx;
  const int batch = pass->layout.batch, units = pass->layout.units;
  launch(ctx, variant(pass, "lstm", "start_states"), over_rows(batch, units),
         ARGS(tensor_arg(h0), int_arg(row_stride(h0, units)), tensor_arg(c0), int_arg(row_stride(c0, units)), h, c,
              int_arg(stride), tensor_arg(sums->dbias), tensor_arg(sums->dpeep), int_arg(batch), int_arg(units)));
}

void recur_forward(const lstm_pass *pass, cleat_tensor *y) {
  cleat_context *ctx = y->ctx;
  const lstm_layout *layout = &pass->layout;
  const int units = layout->units, first = frame_of(layout, 0) * units;
  const bool empty = layout->frames == 0;
  start_states(pass, pass->initial.h, pass->initial.c,
               empty ? tensor_arg(pass->final.h) : shifted_arg(pass->hiddens, first),
               empty ? tensor_arg(pass->final.c) : shifted_arg(pass->cells, first), max_int(layout->frames, 1) * units,
               &(lstm_gradients){0});
  if (sweeps(ctx, layout)) {
    cleat_tensor *packed = pack(pass, "pack_for_forward", shape_for(ctx, FAMILY_LSTM)->width);
    launch(ctx, variant(pass, "lstm_sweep", "sweep_forward"), sweeping_groups(ctx, layout),
           ARGS(SEQUENCE_ARGS(pass), shifted_arg(y, pass->y_offset), tensor_arg(packed)));
    tensor_release(packed);
    return;
  }
  const kernel_id gate_kernel = variant(pass, "lstm", "step_forward");
  for (int step = 0; step < layout->frames; step++) {
    multiply_matrices(ctx, (product){layout->batch, GATES * units, units, rows_at(layout, pass->hiddens, units, step),
                                     transposed(matrix_of(pass->weights.w_hh, units)),
                                     rows_at(layout, pass->gates, GATES * units, step), .add = true});
    launch(ctx, gate_kernel, in_groups(layout->batch),
           ARGS(SEQUENCE_ARGS(pass), shifted_arg(y, pass->y_offset), int_arg(step)));
  }
}

void recur_backward(const lstm_pass *pass, const lstm_gradients *d) {
  cleat_context *ctx = pass->gates->ctx;
  const lstm_layout *layout = &pass->layout;
  const int units = layout->units;
  start_states(pass, gradient_of(pass->final.h), gradient_of(pass->final.c), tensor_arg(d->dh), tensor_arg(d->dc),
               units, d);
  if (sweeps(ctx, layout)) {
    const kernel_shape *shaped = shape_for(ctx, FAMILY_LSTM);
    cleat_tensor *packed = pack(pass, "pack_for_backward", shaped->tile_vectors * shaped->width);
    launch(ctx, variant(pass, "lstm_sweep", "sweep_backward"), sweeping_groups(ctx, layout),
           ARGS(SEQUENCE_ARGS(pass), GRADIENT_ARGS(pass, d), tensor_arg(packed)));
    tensor_release(packed);
    return;
  }
  const kernel_id gate_kernel = variant(pass, "lstm", "step_backward");
  for (int step = layout->frames - 1; step >= 0; step--) {
    launch(ctx, gate_kernel, in_groups(layout->batch),
           ARGS(SEQUENCE_ARGS(pass), GRADIENT_ARGS(pass, d), int_arg(step)));
    multiply_matrices(ctx,
                      (product){layout->batch, units, GATES * units, rows_at(layout, d->dgates, GATES * units, step),
                                matrix_of(pass->weights.w_hh, units), matrix_of(d->dh, units), .add = true});
  }
}
