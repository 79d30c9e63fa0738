/* A large LSTM under the gpu preset, with one launch for each step. See recurrence_tiled.cl. */
#include "ops/lstm.h"
#include "ops/tiling.h"

static bool serves(cleat_context *ctx, const lstm_pass *pass) {
  return ctx->preset.kind == PRESET_GPU && has_steps(pass) && GATES * pass->layout.units <= DEEPEST_PART;
}

/* The other factor is a tensor of the op's own, whose rows are as long. */
static bool has_weights_in_quads(const lstm_pass *pass) {
  const int units = pass->layout.units;
  return is_in_quads(matrix_of(pass->weights.w_hh, units), units);
}

/* `y` is NULL going backward. */
static void run_steps(const lstm_pass *passes, const lstm_gradients *d, int count, cleat_tensor *y, int steps) {
  cleat_context *ctx = passes->gates->ctx;
  const lstm_pass *last = &passes[count - 1];
  const int units = passes->layout.units, gates = GATES * units;
  const bool backward = !y, aligned = has_weights_in_quads(passes) && has_weights_in_quads(last);
  const tiling_request request = {passes->layout.batch, backward ? units : gates, backward ? gates : units,
                                  .copies = count};
  const tiling tiles = choose_tiling(ctx, FAMILY_LSTM, request);
  const kernel_id id =
      kernel_variant("lstm_tiled", "tiled_step", CELL_DEFINES " " TILING_DEFINES " -DPIECE_LENGTH=%d -DBACKWARD=%d",
                     CELL_VALUES(passes), TILING_VALUES(tiles), aligned ? 4 : 1, backward);
  launch_series(ctx, id, tiles.groups, steps, backward ? -1 : 1,
                ARGS(SEQUENCE_ARGS(passes), GRADIENT_ARGS(passes, d), tensor_arg(passes->weights.w_hh),
                     SEQUENCE_ARGS(last), GRADIENT_ARGS(last, &d[count - 1]), tensor_arg(last->weights.w_hh),
                     tensor_arg(y), int_arg(tiles.groups / count), int_arg(backward ? passes->layout.frames - 1 : 0)));
}

static void forward(const lstm_pass *passes, int count, cleat_tensor *y) {
  const lstm_gradients none[2] = {{0}};
  run_steps(passes, none, count, y, passes->layout.frames);
}

static void backward(const lstm_pass *passes, const lstm_gradients *d, int count) {
  const bool reaches_initial_state = wants_gradient(passes[0].initial.h) || wants_gradient(passes[count - 1].initial.h);
  run_steps(passes, d, count, NULL, passes->layout.frames + reaches_initial_state);
}

const lstm_algorithm lstm_tiled = {serves, forward, backward, .joins_directions = true};
