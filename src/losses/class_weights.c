#include "losses/class_weights.h"

#include "base/text.h"

static bool read_weight(error_state *err, const tree *value, double *weight) {
  static const option row = {.name = "a class's weight", .type = OPTION_REAL, .range = AT_LEAST(0)};
  return option_read(err, &row, weight, value);
}

static bool read_list(const loss_facts *facts, const tree *list, double *weights) {
  if (list->children.count != facts->outputs)
    return FAIL_AT(facts->err, list, "class_weights has %d numbers, and the model has %d classes", list->children.count,
                   facts->outputs);
  for (int k = 0; k < facts->outputs; k++)
    if (!read_weight(facts->err, list->children.items[k], &weights[k])) return false;
  return true;
}

/* A class without a name goes by its number. */
static char *name_class(const loss_facts *facts, int label) {
  const encoding *input = facts->input;
  if (!input->names_classes || label >= input->classes) return new_text(facts->err, "%d", label);
  return input->type->describe(facts->err, input, &(double){label}, 1);
}

static bool read_mapping(const loss_facts *facts, const tree *mapping, double *weights) {
  char **names = NEW(facts->err, char *, facts->outputs + 1);
  if (!names) return false;
  for (int k = 0; k < facts->outputs; k++) {
    names[k] = name_class(facts, k);
    weights[k] = 1;
  }
  for (int i = 0; i < mapping->children.count && !facts->err->failed; i++) {
    const tree *entry = mapping->children.items[i];
    const int label = find_word((const char *const *)names, entry->key);
    if (label >= 0)
      read_weight(facts->err, entry, &weights[label]);
    else if (!fail_unknown(facts->err, "class", entry->key, (const char *const *)names))
      error_prefix(facts->err, "%s", entry->origin);
  }
  for (int k = 0; k < facts->outputs; k++) free(names[k]);
  free(names);
  return !facts->err->failed;
}

/* Labels count once each, and probabilities as much as they are. */
static void count_classes(const loss_facts *facts, int ignored_label, double *counts) {
  const field *targets = &facts->train->targets;
  for (int example = 0; example < facts->train->count; example++) {
    const example_layout layout = field_layout(targets, example);
    for (int i = 0; i < layout.filled; i++) {
      const double target = field_get(targets, layout.start + (size_t)i);
      if (targets->contents != HOLDS_INTEGERS)
        counts[i % facts->outputs] += target;
      else if (target != ignored_label)
        counts[(int)target]++;
    }
  }
}

/* Each class that occurs then weighs the same in all, and the mean weight is 1. */
static bool balance(const loss_facts *facts, const tree *word, int ignored_label, double *weights) {
  if (!same_text(word->text, "balanced"))
    return FAIL_AT(facts->err, word, "class_weights must be a list, a mapping by class or `balanced`, not \"%s\"",
                   word->text);
  if (!facts->train) return FAIL_AT(facts->err, word, "balanced weights need training data; give a list of them");
  count_classes(facts, ignored_label, weights);
  double total = 0;
  int present = 0;
  for (int k = 0; k < facts->outputs; k++) {
    total += weights[k];
    present += weights[k] > 0;
  }
  for (int k = 0; k < facts->outputs; k++) weights[k] = weights[k] > 0 ? total / (present * weights[k]) : 1;
  return tree_add_reals(facts->err, facts->entry, "class_weights", weights, facts->outputs);
}

static bool read_any_form(const loss_facts *facts, const tree *given, int ignored_label, double *weights) {
  if (given->kind == TREE_SCALAR) return balance(facts, given, ignored_label, weights);
  if (!(given->kind == TREE_LIST ? read_list(facts, given, weights) : read_mapping(facts, given, weights)))
    return false;
  for (int k = 0; k < facts->outputs; k++)
    if (weights[k] > 0) return true;
  return FAIL_AT(facts->err, given, "every class's weight is 0, so nothing can be learnt");
}

float *read_class_weights(const loss_facts *facts, const tree *given, int ignored_label) {
  double *read = NEW(facts->err, double, facts->outputs);
  const bool is_read = read && read_any_form(facts, given, ignored_label, read);
  float *weights = is_read ? NEW(facts->err, float, facts->outputs) : NULL;
  for (int k = 0; weights && k < facts->outputs; k++) weights[k] = (float)read[k];
  free(read);
  return weights;
}
