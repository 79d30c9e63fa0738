#include "nn/objective.h"

#include "base/numeric.h"
#include "base/text.h"
#include "ops/loss.h"

static const char *const loss_names[] = {"cross_entropy", "binary_cross_entropy", "mse", NULL};
static const char *const metric_names[] = {"accuracy", "accuracy", "rmse"};

const char *objective_name(const objective *goal) { return loss_names[goal->kind]; }
const char *objective_metric(const objective *goal) { return metric_names[goal->kind]; }

bool objective_read(error_state *err, const tree *entry, objective *read) {
  const tree *name = entry->kind == TREE_SCALAR ? entry : tree_require(err, entry, "type", TREE_SCALAR);
  if (!name) return false;
  const int kind = find_word(loss_names, name->text);
  if (kind < 0) return fail_unknown(err, "loss", name->text, loss_names) || FAIL_WITHIN(err, "%s", name->origin);
  read->kind = (loss_kind)kind;
  cleat_loss_options_init(&read->options);
  if (entry == name) return true;
  const tree *ignored = tree_get(entry, "ignore_index");
  if (ignored && kind != CROSS_ENTROPY) return FAIL_AT(err, ignored, "%s does not use ignore_index", name->text);
  return options_read(err, &loss_option_table, &read->options, entry, (const char *[]){"type", NULL});
}

bool objective_takes_labels(const objective *goal, shape targets, int output_rank) {
  return goal->kind == CROSS_ENTROPY && (targets.rank < output_rank || last_dim(targets) == 1);
}

int objective_units(const objective *goal, shape targets, int largest_target, int output_rank) {
  if (objective_takes_labels(goal, targets, output_rank)) return max_int(largest_target + 1, 2);
  return (int)shape_product(targets, output_rank - 1, targets.rank);
}

cleat_tensor *objective_loss(cleat_tape *tape, const objective *goal, cleat_tensor *outputs, cleat_tensor *targets) {
  switch (goal->kind) {
  case CROSS_ENTROPY: return cleat_cross_entropy(tape, outputs, targets, &goal->options);
  case BINARY_CROSS_ENTROPY: return cleat_binary_cross_entropy(tape, outputs, targets, &goal->options);
  default: return cleat_mse(tape, outputs, targets, &goal->options);
  }
}
