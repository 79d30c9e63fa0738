#include "losses/loss.h"

#include "base/numeric.h"
#include "base/text.h"
#include "ops/ctc.h"
#include "ops/lengths.h"
#include "ops/loss.h"

#include <cleat/ops.h>

static const char *const loss_names[] = {"cross_entropy", "binary_cross_entropy", "mse", "ctc", NULL};
static const char *const metric_names[] = {"accuracy", "accuracy", "rmse", "cer"};

const char *objective_name(const objective *goal) { return loss_names[goal->kind]; }
const char *objective_metric(const objective *goal) { return metric_names[goal->kind]; }

bool objective_read(error_state *err, const tree *entry, objective *read) {
  const tree *name = entry->kind == TREE_SCALAR ? entry : tree_require(err, entry, "type", TREE_SCALAR);
  if (!name) return false;
  const int kind = find_word(loss_names, name->text);
  if (kind < 0) return fail_unknown(err, "loss", name->text, loss_names) || FAIL_WITHIN(err, "%s", name->origin);
  read->kind = (loss_kind)kind;
  cleat_loss_options_init(&read->options);
  cleat_ctc_options_init(&read->ctc);
  const char *const others[] = {"type", NULL};
  if (entry == name) return true;
  if (kind == CTC) return options_read(err, &ctc_option_table, &read->ctc, entry, others);
  const tree *ignored = tree_get(entry, "ignore_index");
  if (ignored && kind != CROSS_ENTROPY) return FAIL_AT(err, ignored, "%s does not use ignore_index", name->text);
  return options_read(err, &loss_option_table, &read->options, entry, others);
}

bool objective_takes_labels(const objective *goal, shape targets, int output_rank) {
  return goal->kind == CROSS_ENTROPY && (targets.rank < output_rank || last_dim(targets) == 1);
}

int objective_units(const objective *goal, shape targets, int largest_target, int output_rank) {
  if (goal->kind == CTC) return max_int(largest_target + 1 + (goal->ctc.blank == CLEAT_BLANK_LAST), 2);
  if (objective_takes_labels(goal, targets, output_rank)) return max_int(largest_target + 1, 2);
  return (int)shape_product(targets, output_rank - 1, targets.rank);
}

cleat_tensor *objective_loss(cleat_tape *tape, const objective *goal, cleat_tensor *outputs, cleat_tensor *targets) {
  switch (goal->kind) {
  case CROSS_ENTROPY: return cleat_cross_entropy(tape, outputs, targets, &goal->options);
  case BINARY_CROSS_ENTROPY: return cleat_binary_cross_entropy(tape, outputs, targets, &goal->options);
  case CTC: return cleat_mean(tape, cleat_ctc(tape, outputs, targets, &goal->ctc));
  default: return cleat_mse(tape, outputs, targets, &goal->options);
  }
}

batch_share objective_share(const objective *goal, const cleat_tensor *targets) {
  const int examples = targets->shape.dims[0];
  if (goal->kind == CTC) return (batch_share){examples, examples};
  if (goal->options.reduction == CLEAT_SUM) return (batch_share){1, examples};
  const int32_t *labels = targets->type == CLEAT_INT32 ? tensor_integers(targets) : NULL;
  const int32_t *lengths = targets->lengths ? tensor_integers(targets->lengths) : NULL;
  int scored = count_filled(targets);
  for (int i = 0; labels && i < targets->count; i++)
    scored -= labels[i] == goal->options.ignore_index && !is_padding(targets->shape, lengths, targets->length_axis, i);
  return (batch_share){scored, scored};
}
