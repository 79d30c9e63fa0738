/* The mean squared error. */
#include "losses/targets.h"
#include "ops/loss.h"

#include <math.h>

static cleat_tensor *apply(cleat_tape *tape, const objective *goal, cleat_tensor *outputs, cleat_tensor *targets) {
  return cleat_mse(tape, outputs, targets, goal->options);
}

static double square(double error) { return error * error; }

static bool add_score(const decoder *d, const cleat_dataset *dataset, const example_output *output, score *so_far) {
  (void)d;
  add_errors(dataset, output, square, so_far);
  return true;
}

static double metric_of(double mean, const encoding *input) { return sqrt(mean) * input->target_deviation; }

const loss_type mse_loss = {
    .name = "mse",
    .metric = "rmse",
    .targets = TARGET_QUANTITIES,
    .options = &loss_option_table,
    .units_for = units_for_each_target,
    .prepare_targets = prepare_each_target,
    .apply = apply,
    .weigh = weigh_each_target,
    .add_score = add_score,
    .decode = decode_quantities,
    .metric_of = metric_of,
};
