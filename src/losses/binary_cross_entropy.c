/* Each output is the logit of its own yes or no. */
#include "losses/targets.h"
#include "ops/loss.h"

#include <math.h>

static bool prepare_targets(const target_needs *needs, cleat_dataset *dataset) {
  return prepare_each_target(needs, dataset) && check_target_range(dataset, "probability", (value_range){0, 1, 0});
}

static cleat_tensor *apply(cleat_tape *tape, const objective *goal, cleat_tensor *outputs, cleat_tensor *targets) {
  return cleat_binary_cross_entropy(tape, outputs, targets, goal->options);
}

/* An output that is NaN is never right. */
static bool add_score(const decoder *d, const cleat_dataset *dataset, const example_output *output, score *so_far) {
  const int labels = last_dim(output->shape);
  const scored_outputs scored = find_scored_outputs(dataset, output);
  for (int i = 0; i < scored.count && !d->err->failed; i++) {
    const bool wants_yes = field_get(&dataset->targets, scored.first_target + (size_t)i) > 0.5;
    const bool says_yes = isnan(output->values[i]) ? !wants_yes : output->values[i] > 0;
    if (labels == 1)
      score_choice(d->err, so_far, 2, wants_yes, says_yes);
    else
      score_label(d->err, so_far, labels, i % labels, wants_yes, says_yes);
  }
  return !d->err->failed;
}

static bool decode(const decoder *d, const example_output *output, answer *decoded) {
  if (!answer_begin(d->err, (int)shape_count(output->shape), true, decoded)) return false;
  for (int i = 0; i < decoded->count; i++) {
    const double logit = output->values[i];
    answer_set(decoded, i, logit > 0, 1 / (1 + exp(-fabs(logit))));
  }
  return true;
}

const loss_type binary_cross_entropy_loss = {
    .name = "binary_cross_entropy",
    .metric = "accuracy",
    .higher_is_better = true,
    .takes_logits = true,
    .targets = TARGET_PROBABILITIES,
    .options = &loss_option_table,
    .units_for = units_for_each_target,
    .prepare_targets = prepare_targets,
    .apply = apply,
    .weigh = weigh_each_target,
    .add_score = add_score,
    .decode = decode,
    .trivial_rival = commonest_answer_if_as_good,
};
