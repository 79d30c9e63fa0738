#include "optim/recipe.h"

#include "base/text.h"
#include "step.h"

#include <stdio.h>

const char *const eps_mode_names[] = {"outside", "inside", "floor", NULL};
static const char *const nonfinite_names[] = {"propagate", "skip", "shrink", NULL};

#define FLAG(name) FLAG_OPTION(cleat_optimizer_options, name, false)
#define STEPS(name) INT_OPTION(cleat_optimizer_options, name, 0, AT_LEAST(0))
#define AMOUNT(name, initial) REAL_OPTION(cleat_optimizer_options, name, initial, AT_LEAST(0))

static const option optimizer_options[] = {
    FLAG(skip_first_step),
    REAL_OPTION(cleat_optimizer_options, grad_scale, 1, POSITIVE),
    WORD_OPTION(cleat_optimizer_options, nonfinite, nonfinite_names),
    AMOUNT(nonfinite_shrink, 0.1),
    AMOUNT(clip_value, 0),
    AMOUNT(clip_norm, 0),
    AMOUNT(clip_global_norm, 0),
    REAL_OPTION(cleat_optimizer_options, clip_global_power, 1, POSITIVE),
    FLAG(report_norms),
    AMOUNT(noise_eta, 0),
    AMOUNT(noise_gamma, 0.55),
    AMOUNT(weight_decay, 0),
    FLAG(decoupled),

    AMOUNT(lr, 0),
    AMOUNT(lr_scale, 1),
    AMOUNT(lr_decay, 0),
    REAL_OPTION(cleat_optimizer_options, lr_gamma, 0.1, POSITIVE),
    STEPS(lr_step),
    STEPS(warmup_steps),
    STEPS(cosine_steps),
    REAL_OPTION(cleat_optimizer_options, cosine_floor, 0, BETWEEN(0, 1)),

    AMOUNT(eps, 0),
    WORD_OPTION(cleat_optimizer_options, eps_mode, eps_mode_names),
    AMOUNT(initial_accumulator, 0),
    REAL_OPTION(cleat_optimizer_options, rho, 0, BELOW_ONE),
    FLAG(centered),
    REAL_OPTION(cleat_optimizer_options, beta1, 0, BELOW_ONE),
    REAL_OPTION(cleat_optimizer_options, beta2, 0, BELOW_ONE),
    REAL_OPTION(cleat_optimizer_options, beta1_decay, 1, UP_TO_ONE),
    REAL_OPTION(cleat_optimizer_options, momentum, 0, BETWEEN(0, 1)),
    FLAG(nesterov),
    FLAG(lr_in_velocity),
    AMOUNT(max_update_norm, 0),

    AMOUNT(max_norm, 0),
    AMOUNT(fixed_norm, 0),
    AMOUNT(clip_param, 0),
    AMOUNT(prune, 0),
    FLAG(prune_signed),
};
const option_table optimizer_option_table = OPTION_TABLE("optimizer", cleat_optimizer_options, optimizer_options);

const char *const per_parameter_options[] = {"lr_scale",   "weight_decay", "max_norm", "fixed_norm",
                                             "clip_param", "prune",        NULL};

enum { RULE_COUNT = RULE_ADAM + 1 };

const recipe recipes[] = {
    {"sgd", RULE_SGD, "lr=0.001", false},
    {"adagrad", RULE_ADAGRAD, "lr=0.01 eps=1e-10", false},
    {"rmsprop", RULE_RMSPROP, "lr=0.01 rho=0.99 eps=1e-8", false},
    {"adadelta", RULE_ADADELTA, "lr=1 rho=0.9 eps=1e-6", false},
    {"adam", RULE_ADAM, "lr=0.001 beta1=0.9 beta2=0.999 eps=1e-8", false},

    {"adamw", RULE_ADAM, "weight_decay=0.01 decoupled=true", false},
    {"sgd_classic", RULE_SGD, "lr=0.01 lr_in_velocity=true", false},
    {"sgd_maxnorm", RULE_SGD, "lr_in_velocity=true", true},
    {"adagrad_classic", RULE_ADAGRAD, "eps=1e-6 eps_mode=inside", false},
    {"adagrad_maxnorm", RULE_ADAGRAD, "lr=0.1 eps=1e-6 eps_mode=inside max_norm=9", true},
    {"rmsprop_classic", RULE_RMSPROP, "rho=0.9 eps=1e-6 eps_mode=inside", false},
    {"rmsprop_maxnorm", RULE_RMSPROP, "rho=0.9 eps_mode=inside lr_in_velocity=true", true},
    {"rmsprop_graves", RULE_RMSPROP,
     "lr=0.1 rho=0.9 centered=true eps=1e-4 eps_mode=floor momentum=0.95 nesterov=true lr_in_velocity=true "
     "clip_global_norm=5 nonfinite=shrink",
     false},
    {"rmsprop_prune", RULE_RMSPROP, "rho=0.9 skip_first_step=true prune=0.005", false},
    {"adadelta_classic", RULE_ADADELTA, "rho=0.95", false},
    {"adadelta_maxnorm", RULE_ADADELTA, "rho=0.95 max_norm=3", true},
    {"adadelta_clipped", RULE_ADADELTA, "rho=0.95 clip_param=15", false},
    {"adadelta_noisy", RULE_ADADELTA, "rho=0.95 noise_eta=1", false},
    {"adadelta_accumulated", RULE_ADADELTA, "rho=0.95 eps=1e-4 clip_norm=1", false},
    {"adadelta_limited", RULE_ADADELTA, "max_update_norm=5", false},
    {"adam_classic", RULE_ADAM, "", false},
    {"adam_decay", RULE_ADAM, "lr=0.0002 beta1_decay=1e-8", false},
};
const int recipe_count = COUNT_OF(recipes);

/* An option that is in none of these lists serves every rule. */
static const char *const *const rule_options[RULE_COUNT] = {
    [RULE_SGD] = (const char *const[]){"momentum", "nesterov", "lr_in_velocity", NULL},
    [RULE_ADAGRAD] = (const char *const[]){"eps", "eps_mode", "initial_accumulator", NULL},
    [RULE_RMSPROP] =
        (const char *const[]){"eps", "eps_mode", "rho", "centered", "momentum", "nesterov", "lr_in_velocity", NULL},
    [RULE_ADADELTA] = (const char *const[]){"eps", "rho", NULL},
    [RULE_ADAM] = (const char *const[]){"eps", "eps_mode", "beta1", "beta2", "beta1_decay", NULL},
};

static bool check_used(error_state *err, int rule, const char *name) {
  if (find_word(rule_options[rule], name) >= 0) return true;
  for (int other = 0; other < RULE_COUNT; other++)
    if (find_word(rule_options[other], name) >= 0)
      return FAIL(err, "the rule %s does not use %s", recipes[rule].name, name);
  return true;
}

static const recipe *find_among(error_state *err, const char *kind, const char *name, int count) {
  const char *names[COUNT_OF(recipes) + 1] = {0};
  for (int i = 0; i < count; i++) names[i] = recipes[i].name;
  const int found = find_word(names, name);
  if (found < 0) fail_unknown(err, kind, name, names);
  return found < 0 ? NULL : &recipes[found];
}

const recipe *recipe_find(error_state *err, const char *name) {
  return find_among(err, "rule or variant", name, recipe_count);
}

static void apply_settings(error_state *err, const char *settings, cleat_optimizer_options *options) {
  char name[32];
  char value[32];
  for (int used; sscanf(settings, " %31[^=]=%31s%n", name, value, &used) == 2; settings += used)
    option_parse(err, option_find(&optimizer_option_table, name), options, value);
}

static const recipe *start_from(error_state *err, const char *name, cleat_optimizer_options *options) {
  options_init(&optimizer_option_table, options, sizeof *options);
  format_text(options->name, sizeof options->name, "%s", name);
  const recipe *chosen = recipe_find(err, options->name);
  if (!chosen) return NULL;
  apply_settings(err, recipes[chosen->rule].settings, options);
  apply_settings(err, chosen->settings, options);
  return chosen;
}

void cleat_optimizer_options_init_sized(cleat_optimizer_options *options, size_t size, const char *name) {
  if (!options || size < sizeof size) return;
  error_state reported_later = {0};
  cleat_optimizer_options whole;
  start_from(&reported_later, name ? name : "adam", &whole);
  whole.size = size;
  memcpy(options, &whole, size < sizeof whole ? size : sizeof whole);
}

static bool check_together(error_state *err, const cleat_optimizer_options *o, int rule) {
  for (const option *row = optimizer_options; row < optimizer_options + COUNT_OF(optimizer_options); row++)
    if (option_get(row, o) != row->initial && !check_used(err, rule, row->name)) return false;
  if (rule == RULE_ADADELTA && o->eps == 0)
    return FAIL(err, "eps must be above 0 for adadelta, whose first step it sets");
  if (same_text(o->name, "adadelta_limited") && o->max_update_norm == 0)
    return FAIL(err, "the variant %s needs a max_update_norm", o->name);
  if (o->cosine_steps > 0 && o->cosine_steps <= o->warmup_steps)
    return FAIL(err, "cosine_steps, %d, includes the warm-up and must exceed warmup_steps, %d", o->cosine_steps,
                o->warmup_steps);
  return true;
}

const recipe *recipe_adopt(error_state *err, cleat_optimizer_options *options, const cleat_optimizer_options *given) {
  if (!given) return start_from(err, "adam", options);
  if (!options_adopt(err, &optimizer_option_table, options, given)) return NULL;
  options->name[sizeof options->name - 1] = '\0';
  const recipe *chosen = recipe_find(err, options->name);
  if (chosen && check_together(err, options, chosen->rule)) return chosen;
  error_prefix(err, "optimizer");
  return NULL;
}

static const recipe *read_name(error_state *err, const tree *entry, int count) {
  if (!entry || !tree_expect(err, entry, TREE_SCALAR)) return NULL;
  const recipe *named = find_among(err, entry->key, entry->text, count);
  if (!named) error_prefix(err, "%s", entry->origin);
  return named;
}

bool recipe_read(error_state *err, cleat_optimizer_options *options, const tree *mapping, const char *const *others) {
  const recipe *rule = read_name(err, tree_get(mapping, "rule"), RULE_COUNT);
  const recipe *chosen = err->failed ? NULL : read_name(err, tree_get(mapping, "variant"), recipe_count);
  if (err->failed) return false;
  if (rule && chosen && rule->rule != chosen->rule)
    return FAIL_AT(err, tree_get(mapping, "variant"), "the variant %s is not of the rule %s", chosen->name, rule->name);
  if (!chosen) chosen = rule ? rule : &recipes[RULE_ADAM];
  start_from(err, chosen->name, options);
  if (!options_read(err, &optimizer_option_table, options, mapping, others)) return false;
  for (int i = 0; i < mapping->children.count; i++)
    if (!check_used(err, chosen->rule, mapping->children.items[i]->key))
      return FAIL_WITHIN(err, "%s", mapping->children.items[i]->origin);
  return check_together(err, options, chosen->rule) || FAIL_WITHIN(err, "%s", mapping->origin);
}
