#include "inputs/table/carry.h"

#include "base/text.h"

/* The first few, and a count of the rest. */
typedef struct {
  int count;
  char text[ERROR_CAPACITY / 4];
} name_list;

enum { NAMES_SHOWN = 5 };

static void add_name(name_list *names, const char *name) {
  if (names->count++ < NAMES_SHOWN)
    append_text(names->text, sizeof names->text, "%s\"%s\"", *names->text ? ", " : "", name);
}

static void report(const name_list *names, const char *what, const char *path, const listener *notices) {
  if (names->count)
    notify(notices, "%s: %s: %s%s%.0d%s", path, what, names->text, names->count > NAMES_SHOWN ? " and " : "",
           names->count > NAMES_SHOWN ? names->count - NAMES_SHOWN : 0, names->count > NAMES_SHOWN ? " more" : "");
}

/* Sets each value's earlier position, counted from `first_before`, or -1. Exact matches come first, and no earlier
 * value is matched twice. */
static void match_values(error_state *err, const table_schema *before, const tree *earlier, const tree *values,
                         int first_before, int *positions, name_list *added) {
  lookup index;
  lookup_of_list(err, earlier, value_folding(before), &index);
  bool *is_taken = NEW(err, bool, earlier->children.count);
  for (int i = 0; i < values->children.count && !err->failed; i++) {
    const lookup_match match = lookup_find(err, &index, values->children.items[i]->text);
    positions[i] = match.is_exact ? first_before + match.position : -1;
    if (match.is_exact) is_taken[match.position] = true;
  }
  for (int i = 0; i < values->children.count && !err->failed; i++) {
    if (positions[i] >= 0) continue;
    const int found = only_match(lookup_find(err, &index, values->children.items[i]->text));
    if (found < 0 || is_taken[found]) {
      add_name(added, values->children.items[i]->text);
    } else {
      positions[i] = first_before + found;
      is_taken[found] = true;
    }
  }
  free(is_taken);
  lookup_clear(&index);
}

static void plan_classes(error_state *err, const table_schema *before, const table_schema *now, const char *path,
                         const listener *notices, carry_plan *plan) {
  const tree *earlier = before->target.values;
  const tree *classes = now->target.values;
  plan->classes = NEW(err, int, classes->children.count);
  bool *is_kept = NEW(err, bool, earlier->children.count);
  name_list added = {0};
  name_list gone = {0};
  match_values(err, before, earlier, classes, 0, plan->classes, &added);
  for (int i = 0; i < classes->children.count && !err->failed; i++)
    if (plan->classes[i] >= 0) is_kept[plan->classes[i]] = true;
  for (int i = 0; i < earlier->children.count && !err->failed; i++)
    if (!is_kept[i]) add_name(&gone, earlier->children.items[i]->text);
  free(is_kept);
  report(&added, "these classes are new to it", path, notices);
  report(&gone, "these of its classes are gone", path, notices);
}

/* A column that is gone counts as missing in every row. */
static void plan_gone_columns(error_state *err, const table_schema *before, const bool *is_kept, name_list *gone,
                              carry_plan *plan) {
  for (int i = 0; i < before->inputs.count; i++) {
    const table_column *column = &before->inputs.items[i];
    if (is_kept[i]) continue;
    add_name(gone, column->name);
    if (column->values && !APPEND(err, plan->always_one, column->first_feature + column->usual)) return;
  }
}

static void plan_features(error_state *err, const table_schema *before, const table_schema *now, const char *path,
                          const listener *notices, carry_plan *plan) {
  int *features = plan->features = NEW(err, int, now->features);
  bool *is_kept = NEW(err, bool, before->inputs.count);
  name_list added = {0};
  name_list added_values = {0};
  bool shares_a_name = false;
  name_list gone = {0};
  for (int i = 0; i < now->inputs.count && !err->failed; i++) {
    const table_column *column = &now->inputs.items[i];
    const table_column *earlier = schema_find(err, before, column->name);
    int *own = features + column->first_feature;
    shares_a_name |= earlier != NULL;
    if (!earlier || !same_kind(earlier, column)) {
      add_name(&added, column->name);
      for (int k = 0; k < count_features(column); k++) own[k] = -1;
      continue;
    }
    is_kept[earlier - before->inputs.items] = true;
    *own = earlier->first_feature;
    if (column->values) match_values(err, before, earlier->values, column->values, *own, own, &added_values);
  }
  if (!shares_a_name && before->features == now->features) {
    notify(notices, "%s has none of this table's column names, so its weights go to the columns in their order", path);
    free(plan->features);
    plan->features = NULL;
  } else if (!err->failed) {
    plan_gone_columns(err, before, is_kept, &gone, plan);
    report(&added, "these columns are new to it, and start with no effect", path, notices);
    report(&added_values, "these categories are new to it", path, notices);
    report(&gone, "these of its columns are gone, and count as missing", path, notices);
  }
  free(is_kept);
}

bool plan_target_carry(error_state *err, carried_table before, carried_table now, const char *path,
                       const listener *notices, carry_plan *plan) {
  const char *earlier_name = before.schema->target.name;
  if (!names_match(err, earlier_name, now.schema->target.name))
    notify(notices, "%s was trained to predict \"%s\", not \"%s\"", path, earlier_name, now.schema->target.name);
  if (before.input->names_classes && now.input->names_classes &&
      before.input->needs.targets == now.input->needs.targets)
    plan_classes(err, before.schema, now.schema, path, notices, plan);
  return !err->failed;
}

bool plan_table_carry(error_state *err, const encoding *before, const encoding *now, const char *path,
                      const listener *notices, carry_plan *plan) {
  plan_features(err, before->learnt, now->learnt, path, notices, plan);
  return plan_target_carry(err, (carried_table){before, before->learnt}, (carried_table){now, now->learnt}, path,
                           notices, plan);
}
