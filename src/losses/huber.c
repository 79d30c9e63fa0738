/* Huber's loss: squared for small errors, and linear for large ones, so that outliers pull less. */
#include "losses/quantities.h"
#include "ops/lengths.h"

typedef struct {
  size_t size;
  cleat_reduction reduction;
  double delta;
} huber_options;

static const char *const reduction_names[] = {"mean", "sum", NULL};
static const option huber_rows[] = {
    WORD_OPTION(huber_options, reduction, reduction_names),
    REAL_OPTION(huber_options, delta, 1, POSITIVE),
};
static const option_table huber_option_table = OPTION_TABLE("huber", huber_options, huber_rows);

static cleat_tensor *apply(cleat_tape *tape, const objective *goal, cleat_tensor *outputs, cleat_tensor *targets) {
  const huber_options *own = goal->options;
  cleat_loss_options options;
  cleat_loss_options_init(&options);
  options.reduction = own->reduction;
  return cleat_huber(tape, outputs, targets, own->delta, &options);
}

static batch_weight weigh(const objective *goal, const cleat_tensor *targets) {
  const huber_options *own = goal->options;
  return weigh_reduced(own->reduction, targets, count_filled(targets));
}

const loss_type huber_loss = {
    .name = "huber",
    .metric = "mae",
    .targets = TARGET_QUANTITIES,
    .options = &huber_option_table,
    .units_for = units_for_each_target,
    .prepare_targets = prepare_each_target,
    .apply = apply,
    .weigh = weigh,
    .add_score = add_absolute_errors,
    .decode = decode_quantities,
    .trivial_rival = mean_if_as_good,
    .metric_of = in_target_units,
};
