/* A large recurrent layer under the gpu preset, with one launch for each step. See recurrence_tiled.cl. */
#include "ops/recurrence.h"
#include "ops/tiling.h"

/* The other factor is a tensor of the op's own, whose rows are as long. */
static bool has_weights_in_quads(const recurrence_pass *pass) {
  const int units = pass->layout.units;
  return is_in_quads(matrix_of(pass->weights.w_hh, units), units);
}

static tiling_request request_for(const recurrence_pass *pass, int directions, bool backward) {
  const int units = pass->layout.units;
  if (backward) return (tiling_request){pass->layout.batch, units, gate_count(pass), .copies = directions};
  return (tiling_request){pass->layout.batch, GATE_SLOTS * units, units, .copies = directions};
}

static bool serves(cleat_context *ctx, const recurrence_pass *passes, int directions, recurrence_method *method) {
  enum { ALIGNED_PROBE_UNITS = 20 };
  if (ctx->preset.kind != PRESET_GPU || !has_steps(passes) || gate_count(passes) > DEEPEST_PART) return false;
  for (int backward = 0; backward < 2; backward++)
    method->tiles[backward] = choose_tiling(ctx, FAMILY_RECURRENCE, request_for(passes, directions, backward));
  method->aligned = has_weights_in_quads(&passes[0]) && has_weights_in_quads(&passes[directions - 1]);
  method->probe_units = ALIGNED_PROBE_UNITS + !method->aligned;
  return true;
}

/* `y` is NULL going backward. */
static void run_steps(const recurrence_pass *passes, const recurrence_gradients *d, int count, cleat_tensor *y,
                      int steps) {
  cleat_context *ctx = passes->gates->ctx;
  const recurrence_pass *last = &passes[count - 1];
  const bool backward = !y;
  const bool aligned = passes->method.aligned;
  const tiling_request request = with_tile_of(request_for(passes, count, backward), passes->method.tiles[backward]);
  const tiling tiles = choose_tiling(ctx, FAMILY_RECURRENCE, request);
  const tile_grid numbering = grid_of(tiles, request.m, request.n);
  const kernel_id id = kernel_variant("recurrence_tiled", "tiled_step",
                                      CELL_DEFINES " " TILING_DEFINES " -DPIECE_LENGTH=%d -DBACKWARD=%d",
                                      CELL_VALUES(passes->cell), TILING_VALUES(tiles), aligned ? 4 : 1, backward);
  launch_series(ctx, id, tiles.groups, steps, backward ? -1 : 1,
                ARGS(SEQUENCE_ARGS(passes), GRADIENT_ARGS(passes, d), tensor_arg(passes->weights.w_hh),
                     SEQUENCE_ARGS(last), GRADIENT_ARGS(last, &d[count - 1]), tensor_arg(last->weights.w_hh),
                     tensor_arg(y), STRUCT_ARG(numbering), int_arg(backward ? passes->layout.frames - 1 : 0)));
}

static void forward(const recurrence_pass *passes, int count, cleat_tensor *y) {
  const recurrence_gradients none[2] = {{0}};
  run_steps(passes, none, count, y, passes->layout.frames);
}

static void backward(const recurrence_pass *passes, const recurrence_gradients *d, int count) {
  run_steps(passes, d, count, NULL, passes->layout.frames + reaches_initial_state(passes, count));
}

const recurrence_algorithm recurrence_tiled = {serves, forward, backward, .joins_directions = true};
