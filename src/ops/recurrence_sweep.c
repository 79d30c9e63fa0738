/* A recurrent layer under the cpu preset: each core carries its share of the sequences through all of time. */
#include "base/numeric.h"
#include "ops/recurrence.h"

static bool serves(cleat_context *ctx, const recurrence_pass *pass, int directions, recurrence_method *method) {
  (void)directions;
  (void)method;
  return ctx->preset.kind == PRESET_CPU && ctx->preset.engine == ENGINE_NATIVE && pass->layout.batch > 0;
}

static grid sweeping_groups(const cleat_context *ctx, const recurrence_pass *pass) {
  return in_groups(min_int(pass->layout.batch, ctx->device.cores));
}

/* Each group packs the weights for `block` units. */
static cleat_tensor *pack(const recurrence_pass *pass, const char *kernel, int block) {
  cleat_context *ctx = pass->gates->ctx;
  const int units = pass->layout.units;
  cleat_tensor *packed = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(round_up(units, block), GATE_SLOTS * units));
  launch(ctx, CELL_KERNEL(pass, "recurrence_sweep", kernel), in_groups(divide_up(units, block)),
         ARGS(tensor_arg(pass->weights.w_hh), int_arg(units), tensor_arg(packed)));
  return packed;
}

static void forward(const recurrence_pass *pass, int count, cleat_tensor *y) {
  (void)count;
  cleat_context *ctx = y->ctx;
  cleat_tensor *packed = pack(pass, "pack_for_forward", geometry_for(ctx, FAMILY_RECURRENCE)->width);
  launch(ctx, CELL_KERNEL(pass, "recurrence_sweep", "sweep_forward"), sweeping_groups(ctx, pass),
         ARGS(SEQUENCE_ARGS(pass), shifted_arg(y, pass->y_offset), tensor_arg(packed)));
  tensor_release(packed);
}

static void backward(const recurrence_pass *pass, const recurrence_gradients *d, int count) {
  (void)count;
  cleat_context *ctx = pass->gates->ctx;
  const kernel_geometry *geometry = geometry_for(ctx, FAMILY_RECURRENCE);
  cleat_tensor *packed = pack(pass, "pack_for_backward", geometry->tile_vectors * geometry->width);
  launch(ctx, CELL_KERNEL(pass, "recurrence_sweep", "sweep_backward"), sweeping_groups(ctx, pass),
         ARGS(SEQUENCE_ARGS(pass), GRADIENT_ARGS(pass, d), tensor_arg(packed)));
  tensor_release(packed);
}

const recurrence_algorithm recurrence_sweep = {serves, forward, backward, .sums_bias = true};
