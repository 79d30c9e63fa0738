/* A recurrent layer under the cpu preset. recurrence_sweep.cl and sweep_plan.h explain it. */
#include "base/numeric.h"
#include "ops/recurrence.h"

#include <sweep_plan.h>

static bool serves(cleat_context *ctx, const recurrence_pass *pass, int directions, recurrence_method *method) {
  (void)directions;
  (void)method;
  return uses_register_tiles(&ctx->preset) && has_steps(pass);
}

static int panels_of(const recurrence_pass *pass) {
  const kernel_geometry *geometry = geometry_for(pass->gates->ctx, FAMILY_RECURRENCE);
  return divide_up(pass->layout.units, geometry->tile_vectors * geometry->width);
}

/* A core that has few sequences spends its time fetching weights. If they are large, it is then worth a launch a step
 * for each core to fetch only some. */
static sweep_plan plan_sweep(const recurrence_pass *pass, int directions, int steps) {
  enum { WEIGHTS_A_PART = 1 << 19, ENOUGH_SEQUENCES = 16 };
  const cleat_context *ctx = pass->gates->ctx;
  const int batch = pass->layout.batch;
  const int cores = divide_up(ctx->device.cores, directions);
  const int most_unit_parts = clamp_int(pass->weights.w_hh->count / WEIGHTS_A_PART, 1, panels_of(pass));
  const int unit_parts = min_int(cores / clamp_int(batch / ENOUGH_SEQUENCES, 1, cores), most_unit_parts);
  const int tile_vectors = geometry_for(ctx, FAMILY_RECURRENCE)->tile_vectors;
  return (sweep_plan){.batch_parts = min_int(batch, cores / unit_parts),
                      .unit_parts = unit_parts,
                      .steps = unit_parts > 1 ? 1 : steps,
                      .packed_vectors = panels_of(pass) * gate_count(pass) * tile_vectors};
}

static int work_items(sweep_plan plan, int directions) { return directions * plan.batch_parts * plan.unit_parts; }

static cleat_tensor *pack(const recurrence_pass *passes, int count, sweep_plan plan, const char *kernel) {
  cleat_context *ctx = passes->gates->ctx;
  const int width = geometry_for(ctx, FAMILY_RECURRENCE)->width;
  cleat_tensor *packed = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(count, plan.packed_vectors, width));
  launch(ctx, CELL_KERNEL(passes, "recurrence_sweep", kernel), in_groups(count * panels_of(passes)),
         ARGS(tensor_arg(passes->weights.w_hh), tensor_arg(passes[count - 1].weights.w_hh),
              int_arg(passes->layout.units), tensor_arg(packed)));
  return packed;
}

static void forward(const recurrence_pass *passes, int count, cleat_tensor *y) {
  const int steps = passes->layout.frames;
  const sweep_plan plan = plan_sweep(passes, count, steps);
  cleat_tensor *packed = pack(passes, count, plan, "pack_for_forward");
  launch_series(y->ctx, CELL_KERNEL(passes, "recurrence_sweep", "sweep_forward"), work_items(plan, count),
                steps / plan.steps, 1,
                ARGS(SEQUENCE_ARGS(passes), SEQUENCE_ARGS(&passes[count - 1]), tensor_arg(y), tensor_arg(packed),
                     STRUCT_ARG(plan), int_arg(0)));
  tensor_release(packed);
}

static void backward(const recurrence_pass *passes, const recurrence_gradients *d, int count) {
  const recurrence_pass *last = &passes[count - 1];
  const int steps = passes->layout.frames + reaches_initial_state(passes, count);
  const sweep_plan plan = plan_sweep(passes, count, steps);
  cleat_tensor *packed = pack(passes, count, plan, "pack_for_backward");
  launch_series(passes->gates->ctx, CELL_KERNEL(passes, "recurrence_sweep", "sweep_backward"), work_items(plan, count),
                steps / plan.steps, -1,
                ARGS(SEQUENCE_ARGS(passes), GRADIENT_ARGS(passes, d), SEQUENCE_ARGS(last),
                     GRADIENT_ARGS(last, &d[count - 1]), tensor_arg(packed), STRUCT_ARG(plan),
                     int_arg(passes->layout.frames - 1)));
  tensor_release(packed);
}

const recurrence_algorithm recurrence_sweep = {serves, forward, backward, .joins_directions = true, .sums_bias = true};
