#include "inputs/classes.h"

#include "base/text.h"

static const tree *names_of(const encoding *input) { return tree_get(input->kept, "classes"); }

static int position_among(const tree *names, const char *name) {
  for (int i = 0; i < names->children.count; i++)
    if (same_text(names->children.items[i]->text, name)) return i;
  return -1;
}

static bool check_names(error_state *err, const tree *names) {
  if (!tree_expect(err, names, TREE_LIST)) return false;
  if (names->children.count > MOST_KEYS) return FAIL_AT(err, names, "at most %d classes can have names", MOST_KEYS);
  for (int i = 0; i < names->children.count; i++) {
    const tree *name = names->children.items[i];
    if (!tree_expect(err, name, TREE_SCALAR)) return false;
    if (position_among(names, name->text) < i) return FAIL_AT(err, name, "the class \"%s\" is named twice", name->text);
  }
  return true;
}

bool read_classes(error_state *err, const tree *learnt, encoding *input) {
  (void)learnt;
  const tree *names = names_of(input);
  if (!names) return true;
  if (!check_names(err, names)) return false;
  const int count = names->children.count;
  const target_form targets = input->needs.targets;
  if (targets != TARGET_CLASSES && targets != TARGET_PROBABILITIES)
    return FAIL_AT(err, names, "the loss %s has no classes to name", input->needs.loss_name);
  if (count < 2 || (targets == TARGET_PROBABILITIES && count > 2))
    return FAIL_AT(err, names, "%s cannot choose among %d classes", input->needs.loss_name, count);
  input->names_classes = true;
  input->classes = count;
  return true;
}

bool require_classes(error_state *err, encoding *input) {
  return tree_require(err, input->kept, "classes", TREE_LIST) && read_classes(err, NULL, input);
}

bool check_named_outputs(error_state *err, const encoding *input, shape output) {
  const int needed = input->needs.targets == TARGET_PROBABILITIES ? 1 : input->classes;
  return !input->names_classes || last_dim(output) == needed ||
         FAIL(err, "the model has %d outputs, but %s needs %d for its %d classes", last_dim(output),
              input->needs.loss_name, needed, input->classes);
}

char *describe_classes(error_state *err, const encoding *input, const double *classes, int count) {
  growing_text text = {0};
  text_add(err, &text, "");
  for (int i = 0; i < count; i++) {
    if (i > 0) text_add(err, &text, " ");
    text_add(err, &text, names_of(input)->children.items[(int)classes[i]]->text);
  }
  return text.items;
}

bool check_same_classes(error_state *err, const encoding *input, const tree *entry) {
  const tree *names = tree_get(entry, "classes");
  if (!names) return true;
  if (!check_names(err, names)) return false;
  bool are_same = input->type == &arrays_input && input->names_classes && names->children.count == input->classes;
  for (int i = 0; are_same && i < input->classes; i++)
    are_same = same_text(names->children.items[i]->text, names_of(input)->children.items[i]->text);
  return are_same || FAIL_AT(err, names, "these classes are not those that the model is trained with");
}

bool plan_named_classes(error_state *err, const encoding *before, const encoding *now, carry_plan *plan) {
  if (!before->names_classes || !now->names_classes || before->needs.targets != now->needs.targets) return !err->failed;
  plan->classes = NEW(err, int, now->classes);
  for (int i = 0; plan->classes && i < now->classes; i++)
    plan->classes[i] = position_among(names_of(before), names_of(now)->children.items[i]->text);
  return !err->failed;
}
