/* A model file's optimizer: the options for the whole, then for its vectors, then each layer's. */
#include "job/job.h"

#include "base/numeric.h"
#include "base/text.h"
#include "optim/optimizer.h"

static const char vectors_key[] = "vectors";

static bool is_norm_constraint(const char *name) {
  return same_text(name, "max_norm") || same_text(name, "fixed_norm");
}

/* A layer's norm constraints are for its weights, an embedding's table among them. */
static bool applies_to(const parameter *p, const char *name, bool for_vectors) {
  if (p->role == CLEAT_ROLE_STATISTIC) return false;
  if (for_vectors) return p->tensor->shape.rank == 1;
  return !is_norm_constraint(name) || p->role == CLEAT_ROLE_WEIGHT ||
         (p->tensor->shape.rank == 2 && ends_with(p->name, ".weight"));
}

static bool set_one(job *j, const tree *entry, int first, int count, bool for_vectors) {
  error_state *err = &j->ctx->error;
  if (find_word(per_parameter_options, entry->key) < 0)
    return fail_unknown(err, "per-parameter option", entry->key, per_parameter_options) ||
           FAIL_WITHIN(err, "%s", entry->origin);
  const option *row = option_find(&optimizer_option_table, entry->key);
  cleat_optimizer_options read;
  if (!option_read(err, row, &read, entry)) return false;
  bool used = false;
  for (const parameter *p = j->model->params->all.items + first; count-- > 0; p++)
    if (applies_to(p, entry->key, for_vectors))
      used = cleat_optimizer_set(j->optimizer, p->tensor, entry->key, option_get(row, &read));
  return used || FAIL_AT(err, entry, "%s applies to no tensor here%s", entry->key,
                         for_vectors ? "" : "; put it under `vectors` to constrain 1-D ones");
}

static bool set_all(job *j, const tree *mapping, int first, int count, bool for_vectors) {
  if (!mapping) return true;
  if (!tree_expect(&j->ctx->error, mapping, TREE_MAPPING)) return false;
  for (int i = 0; i < mapping->children.count; i++) {
    const tree *entry = mapping->children.items[i];
    if ((for_vectors || !same_text(entry->key, vectors_key)) && !set_one(j, entry, first, count, for_vectors))
      return false;
  }
  return for_vectors || set_all(j, tree_get(mapping, vectors_key), first, count, true);
}

/* `optimizer: adamw` names a rule or variant, and `cosine_steps: all` means the length of the run. */
static tree *expand_shorthands(const job *j, const tree *given) {
  error_state *err = &j->ctx->error;
  const bool named = given && given->kind == TREE_SCALAR;
  tree *mapping =
      given && !named ? tree_copy(err, given) : tree_create(err, TREE_MAPPING, NULL, given ? given->origin : "");
  const tree *name = named ? given : tree_get(given, "type");
  if (name) tree_add(err, mapping, "variant", tree_copy(err, name));
  tree_remove(mapping, "type");
  const tree *cosine = tree_get(mapping, "cosine_steps");
  if (cosine && cosine->text && same_text(cosine->text, "all")) {
    const job_settings *s = &j->settings;
    const int64_t steps = (int64_t)s->epochs * divide_up(divide_up(j->train.count, s->batch_size), s->accumulate);
    tree_add_int(err, mapping, "cosine_steps", steps < INT_MAX ? (int)steps : INT_MAX);
  }
  return mapping;
}

/* An option that only modifies another is a mistake without it. */
static bool check_partners(error_state *err, const tree *mapping, const cleat_optimizer_options *options) {
  static const char *const needs[][2] = {{"nesterov", "momentum"},         {"lr_gamma", "lr_step"},
                                         {"noise_gamma", "noise_eta"},     {"nonfinite_shrink", "nonfinite"},
                                         {"cosine_floor", "cosine_steps"}, {"clip_global_power", "clip_global_norm"}};
  for (int i = 0; i < COUNT_OF(needs); i++) {
    const tree *entry = tree_get(mapping, needs[i][0]);
    const option *row = option_find(&optimizer_option_table, needs[i][0]);
    if (entry && option_get(row, options) != row->initial &&
        option_get(option_find(&optimizer_option_table, needs[i][1]), options) == 0)
      return FAIL_AT(err, entry, "%s has no effect without %s", needs[i][0], needs[i][1]);
  }
  return true;
}

bool job_create_optimizer(job *j, const tree *given) {
  error_state *err = &j->ctx->error;
  const model *m = j->model;
  tree *mapping = expand_shorthands(j, given);
  cleat_optimizer_options options;
  if (!err->failed && recipe_read(err, &options, mapping, (const char *[]){"rule", "variant", vectors_key, NULL}) &&
      check_partners(err, mapping, &options))
    j->optimizer = cleat_optimizer_create(m->params, &options);
  bool ok = j->optimizer && set_all(j, tree_get(mapping, vectors_key), 0, m->params->all.count, true);
  for (int i = 0; ok && i < m->net.nodes.count; i++) {
    const graph_node *node = &m->net.nodes.items[i];
    ok = set_all(j, tree_get(node->entry, "optimizer"), node->layer->first_param, node->layer->param_count, false);
  }
  if (ok && !optimizer_check_complete(j->optimizer)) ok = FAIL_WITHIN(err, "%s", mapping->origin);
  tree_destroy(mapping);
  return ok;
}
