/* The outputs' last axis holds the logits of classes. A target is a label, or a probability for each class. */
#include "base/numeric.h"
#include "losses/class_weights.h"
#include "losses/targets.h"
#include "ops/lengths.h"
#include "ops/loss.h"

#include <math.h>

static int ignored_label(const objective *goal) {
  const cleat_loss_options *options = goal->options;
  return options->ignore_index;
}

static bool are_labels(shape targets, int output_rank) { return targets.rank < output_rank || last_dim(targets) == 1; }

static int units_for(const objective *goal, const cleat_dataset *train, int output_rank) {
  if (!are_labels(train->targets.example, output_rank)) return units_for_each_target(goal, train, output_rank);
  return max_int(largest_label(train, ignored_label(goal)) + 1, 2);
}

static void review_targets(const objective *goal, const cleat_dataset *train, const listener *notices) {
  enum { FEW_CLASSES = 100 };
  const int largest = largest_label(train, ignored_label(goal));
  if (largest >= train->count * shape_count(train->targets.example) + FEW_CLASSES)
    notify(notices, "%s: its largest label, %d, makes more classes than it has labels", train->targets.source, largest);
}

static void report_unless_rows_sum_to_one(const target_needs *needs, const cleat_dataset *dataset) {
  const int classes = last_dim(needs->output);
  for (int example = 0; example < dataset->count; example++) {
    const example_layout layout = field_layout(&dataset->targets, example);
    for (int first = 0; first < layout.filled; first += classes) {
      double sum = 0;
      for (int k = 0; k < classes; k++) sum += field_get(&dataset->targets, layout.start + (size_t)(first + k));
      if (fabs(sum - 1) < 0.05) continue;
      notify(needs->notices,
             "%s: example %d is the first whose probabilities add up to %g; for several labels at once, use the loss "
             "binary_cross_entropy",
             dataset->targets.source, example, sum);
      return;
    }
  }
}

static bool prepare_probabilities(const target_needs *needs, cleat_dataset *dataset) {
  if (!prepare_each_target(needs, dataset) || !check_target_range(dataset, "probability", (value_range){0, 1, 0}))
    return false;
  report_unless_rows_sum_to_one(needs, dataset);
  return true;
}

static bool prepare_targets(const target_needs *needs, cleat_dataset *dataset) {
  if (!are_labels(dataset->targets.example, needs->output.rank)) return prepare_probabilities(needs, dataset);
  shape labels = needs->output;
  labels.rank--;
  const double ignored = ignored_label(needs->goal);
  const value_range classes = {0, last_dim(needs->output) - 1, ignored};
  return align_targets(needs, dataset, labels, ignored) && dataset_make_labels(dataset) &&
         check_target_range(dataset, "label", classes);
}

static bool complete(objective *goal, const loss_facts *facts) {
  const tree *given = tree_get(facts->entry, "class_weights");
  if (!given) return true;
  cleat_loss_options *options = goal->options;
  goal->owned = read_class_weights(facts, given, options->ignore_index);
  options->class_weights = goal->owned;
  options->class_count = facts->outputs;
  return goal->owned != NULL;
}

static cleat_tensor *apply(cleat_tape *tape, const objective *goal, cleat_tensor *outputs, cleat_tensor *targets) {
  return cleat_cross_entropy(tape, outputs, targets, goal->options);
}

static batch_weight weigh(const objective *goal, const cleat_tensor *targets) {
  const cleat_loss_options *options = goal->options;
  const int32_t *labels = targets->type == CLEAT_INT32 ? tensor_integers(targets) : NULL;
  const int32_t *lengths = targets->lengths ? tensor_integers(targets->lengths) : NULL;
  double scored = labels ? 0 : count_filled(targets);
  for (int i = 0; labels && i < targets->count; i++)
    if (labels[i] != options->ignore_index && !is_padding(targets->shape, lengths, targets->length_axis, i))
      scored += options->class_weights ? options->class_weights[labels[i]] : 1;
  return weigh_reduced(options->reduction, targets, scored);
}

static int likeliest_output(const float *logits, int classes) {
  int best = 0;
  for (int k = 1; k < classes; k++)
    if (logits[k] > logits[best]) best = k;
  return best;
}

static int likeliest_target(const field *targets, size_t first, int classes) {
  size_t best = first;
  for (size_t i = first + 1; i < first + (size_t)classes; i++)
    if (field_get(targets, i) > field_get(targets, best)) best = i;
  return (int)(best - first);
}

static bool add_score(const decoder *d, const cleat_dataset *dataset, const example_output *output, score *so_far) {
  const field *targets = &dataset->targets;
  const bool has_labels = targets->contents == HOLDS_INTEGERS;
  const int classes = last_dim(output->shape);
  const scored_outputs scored = find_scored_outputs(dataset, output);
  for (int row = 0; row < scored.count / classes; row++) {
    const int wanted = has_labels ? (int)field_get(targets, scored.first_target + (size_t)row)
                                  : likeliest_target(targets, scored.first_target + (size_t)(row * classes), classes);
    if (has_labels && wanted == ignored_label(d->goal)) continue;
    const float *logits = output->values + row * classes;
    const int likeliest = likeliest_output(logits, classes);
    if (!score_choice(d->err, so_far, classes, wanted, isnan(logits[likeliest]) ? NO_SYMBOL : likeliest)) return false;
  }
  return true;
}

static double log_probability_of(int label, const float *logits, int classes) {
  const double largest = logits[likeliest_output(logits, classes)];
  double total = 0;
  for (int k = 0; k < classes; k++) total += exp(logits[k] - largest);
  return logits[label] - largest - log(total);
}

/* Label smoothing and class weights change the loss, but not this. */
static bool add_bits(const decoder *d, const cleat_dataset *dataset, const example_output *output, score *so_far) {
  (void)d;
  const int classes = last_dim(output->shape);
  const int32_t *labels = field_integers(&dataset->targets, output->example);
  for (int row = 0; row < dataset->targets.lengths[output->example]; row++) {
    so_far->sum -= log_probability_of(labels[row], output->values + row * classes, classes) / log(2);
    so_far->count++;
  }
  return true;
}

static bool decode(const decoder *d, const example_output *output, answer *decoded) {
  const int classes = last_dim(output->shape);
  const int rows = (int)shape_product(output->shape, 0, output->shape.rank - 1);
  if (!answer_begin(d->err, rows, true, decoded)) return false;
  for (int row = 0; row < rows; row++) {
    const float *logits = output->values + row * classes;
    const int label = likeliest_output(logits, classes);
    answer_set(decoded, row, label, exp(log_probability_of(label, logits, classes)));
  }
  return true;
}

static const char *const keys[] = {"type", "class_weights", NULL};

#define CROSS_ENTROPY_MEMBERS                                                                                          \
  .name = "cross_entropy", .takes_logits = true, .targets = TARGET_CLASSES, .options = &cross_entropy_option_table,    \
  .keys = keys, .complete = complete, .units_for = units_for, .prepare_targets = prepare_targets, .apply = apply,      \
  .weigh = weigh, .decode = decode

static const loss_type next_token_loss = {CROSS_ENTROPY_MEMBERS, .metric = "bits_per_token", .add_score = add_bits};

const loss_type cross_entropy_loss = {
    CROSS_ENTROPY_MEMBERS,
    .metric = "accuracy",
    .higher_is_better = true,
    .add_score = add_score,
    .trivial_rival = commonest_answer_if_as_good,
    .review_targets = review_targets,
    .of_running_text = &next_token_loss,
};
