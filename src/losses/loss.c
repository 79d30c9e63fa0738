#include "losses/loss.h"

#include "base/numeric.h"
#include "base/text.h"
#include "ops/ctc.h"

#include <math.h>

#define LOSS_TYPES(X) X(cross_entropy) X(binary_cross_entropy) X(mse) X(l1) X(huber) X(ctc)

#define DECLARE_LOSS_TYPE(name) extern const loss_type name##_loss;
LOSS_TYPES(DECLARE_LOSS_TYPE)

#define LOSS_TYPE_ROW(name) &name##_loss,
static const loss_type *const loss_types[] = {LOSS_TYPES(LOSS_TYPE_ROW)};

static const loss_type *find_type(error_state *err, const tree *name) {
  const char *names[COUNT_OF(loss_types) + 1] = {0};
  for (int i = 0; i < COUNT_OF(loss_types); i++) names[i] = loss_types[i]->name;
  const int found = find_word(names, name->text);
  if (found >= 0) return loss_types[found];
  fail_unknown(err, "loss", name->text, names);
  error_prefix(err, "%s", name->origin);
  return NULL;
}

bool objective_read(error_state *err, const tree *entry, objective *goal) {
  *goal = (objective){0};
  const tree *name = entry->kind == TREE_SCALAR ? entry : tree_require(err, entry, "type", TREE_SCALAR);
  const loss_type *type = name ? find_type(err, name) : NULL;
  if (!type) return false;
  *goal = (objective){.type = type, .options = allocate(err, 1, type->options->size)};
  if (!goal->options) return false;
  options_init(type->options, goal->options, type->options->size);
  if (entry == name) return true;
  const tree *ignored = tree_get(entry, "ignore_index");
  if (ignored && type->targets != TARGET_CLASSES)
    return FAIL_AT(err, ignored, "%s does not use ignore_index", type->name);
  static const char *const only_type[] = {"type", NULL};
  return options_read(err, type->options, goal->options, entry, type->keys ? type->keys : only_type);
}

void objective_clear(objective *goal) {
  free(goal->options);
  free(goal->owned);
}

input_needs objective_needs(const objective *goal, input_layout layout) {
  const loss_type *type = goal->type;
  return (input_needs){.layout = layout,
                       .targets = type->targets,
                       .blank_first = type->blank_first && type->blank_first(goal),
                       .loss_name = type->name};
}

bool output_is_finite(const example_output *output) {
  return all_finite(output->values, (int)shape_count(output->shape));
}

bool answer_begin(error_state *err, int count, bool has_confidences, answer *a) {
  a->count = count;
  a->values = NEW(err, double, count);
  a->confidences = has_confidences ? NEW(err, double, count) : NULL;
  a->confidence = NAN;
  if (has_confidences) a->confidence = count == 0 ? 1 : 0;
  return !err->failed;
}

void answer_set(answer *a, int index, double value, double confidence) {
  a->values[index] = value;
  a->confidences[index] = confidence;
  a->confidence += confidence / a->count;
}

void answer_clear(answer *a) {
  free(a->values);
  free(a->confidences);
  transcript_clear(&a->transcript);
}
