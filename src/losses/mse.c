/* The mean squared error. */
#include "losses/quantities.h"
#include "ops/loss.h"

static cleat_tensor *apply(cleat_tape *tape, const objective *goal, cleat_tensor *outputs, cleat_tensor *targets) {
  return cleat_mse(tape, outputs, targets, goal->options);
}

const loss_type mse_loss = {
    .name = "mse",
    .metric = "rmse",
    .targets = TARGET_QUANTITIES,
    .options = &loss_option_table,
    .units_for = units_for_each_target,
    .prepare_targets = prepare_each_target,
    .apply = apply,
    .weigh = weigh_each_target,
    .add_score = add_squared_errors,
    .decode = decode_quantities,
    .trivial_rival = mean_if_as_good,
    .metric_of = root_in_target_units,
};
