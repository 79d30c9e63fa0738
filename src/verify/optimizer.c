/* Runners for the reference vectors of the optimizer and the constraints. */
#include "optim/optimizer.h"
#include "base/text.h"
#include "verify/vector.h"

/* A per-parameter option is one number for all, or a list with one for each. False if the case does not set it. */
static bool value_for(vector_case *c, const char *name, int index, int count, double *value) {
  error_state *err = &c->ctx->error;
  const tree *entry = tree_get(c->file.metadata, name);
  if (!entry) return false;
  const char *text = entry->text;
  int listed = 1;
  for (const char *comma = text; (comma = strchr(comma, ',')); comma++)
    if (listed++ == index) text = comma + 1;
  if (listed != 1 && listed != count) return FAIL(err, "%s lists %d values for %d parameters", name, listed, count);
  char item[64];
  format_text(item, sizeof item, "%.*s", (int)strcspn(text, ","), text);
  return parse_number(item, value) || FAIL(err, "%s must be a number, not \"%s\"", name, item);
}

static int count_parameters(vector_case *c) {
  int count = 0;
  while (case_optional(c, "p%d", count)) count++;
  return count;
}

static void run_constraints(vector_case *c) {
  static const char *const keys[] = {"max_norm", "fixed_norm", "clip_param", "prune", NULL};
  static const option rows[] = {FLAG_OPTION(cleat_optimizer_options, prune_signed, false)};
  cleat_optimizer_options o;
  if (!case_options(c, &(option_table)OPTION_TABLE("constraints", cleat_optimizer_options, rows), &o, keys)) return;
  for (int i = 0, count = count_parameters(c); i < count; i++) {
    cleat_tensor *p = case_input(c, "p%d", i);
    double value;
    if (value_for(c, "max_norm", i, count, &value)) cleat_max_norm(p, value);
    if (value_for(c, "fixed_norm", i, count, &value)) cleat_fixed_norm(p, value);
    if (value_for(c, "clip_param", i, count, &value)) cleat_clip(p, value);
    if (value_for(c, "prune", i, count, &value)) cleat_prune(p, value, o.prune_signed);
    case_output(c, p, "p%d", i);
  }
}

typedef struct {
  vector_case *c;
  cleat_params *params;
  cleat_optimizer *optimizer;
  int count, steps, gradients_used;
  cleat_tensor *noise;
  cleat_tensor **trajectories, **gradients;
  cleat_tensor *norms;
} stepping;

/* Entry `index` of a stack of float tensors of the given shape. */
static cleat_tensor *layer_of(vector_case *c, const cleat_tensor *stack, int index, shape s) {
  cleat_tensor *entry = case_entry(c, stack, index);
  return entry && check_shaped(c->tape, "optimizer", "an entry of a stack", entry, CLEAT_FLOAT32, s) ? entry : NULL;
}

static bool create_optimizer(stepping *s) {
  vector_case *c = s->c;
  error_state *err = &c->ctx->error;
  const char *others[16] = {"op", "tol", "source", "rule"};
  for (int i = 0; per_parameter_options[i]; i++) others[4 + i] = per_parameter_options[i];
  tree_remove(c->file.metadata, "variant"); /* the options spell it out */
  cleat_optimizer_options options;
  if (!recipe_read(err, &options, c->file.metadata, others)) return false;
  options.report_norms = safetensors_find(&c->file, "out.grad_norms") != NULL;
  s->optimizer = cleat_optimizer_create(s->params, &options);

  for (int i = 0; i < s->count && !err->failed; i++) {
    const cleat_tensor *start = case_input(c, "p%d", i);
    if (start->shape.rank == MAX_RANK || start->type != CLEAT_FLOAT32)
      return FAIL(err, "in.p%d must be floats with under %d axes", i, MAX_RANK);
    char name[NAME_CAPACITY];
    format_text(name, sizeof name, "p%d", i);
    cleat_tensor *p = params_add(s->params, name, CLEAT_ROLE_OTHER, CLEAT_FLOAT32, start->shape);
    write_scaled(overwriting(p), start, 1);
    s->trajectories[i] = tape_tensor(c->tape, with_batch(start->shape, s->steps));
    case_output(c, s->trajectories[i], "%s", name);
    double value;
    for (const char *const *key = per_parameter_options; *key; key++)
      if (value_for(c, *key, i, s->count, &value)) cleat_optimizer_set(s->optimizer, p, *key, value);
  }
  return !err->failed;
}

static void supply_noise(stepping *s, int step) {
  if (!case_optional(s->c, "z0")) return;
  if (!s->noise) s->noise = tape_tensor(s->c->tape, SHAPE(s->params->arenas.items[0].used));
  for (int i = 0; s->noise && i < s->count; i++) {
    const cleat_tensor *p = s->params->all.items[i].tensor;
    cleat_tensor *place = tape_keep(s->c->tape, tensor_view(s->noise, p->offset, p->shape));
    write_scaled(overwriting(place), layer_of(s->c, case_input(s->c, "z%d", i), step, p->shape), 1);
    s->optimizer->given_noise = s->noise->storage;
  }
}

static void run_step(stepping *s, int step, int micro_batch_count) {
  vector_case *c = s->c;
  const parameter *all = s->params->all.items;
  const cleat_tensor *rate = layer_of(c, case_optional(c, "lr"), step, SCALAR_SHAPE);
  if (rate) cleat_optimizer_set_lr(s->optimizer, cleat_item(rate));
  for (; micro_batch_count > 0 && healthy(c->ctx); micro_batch_count--, s->gradients_used++) {
    for (int i = 0; i < s->count; i++)
      s->gradients[i] = layer_of(c, case_input(c, "g%d", i), s->gradients_used, all[i].tensor->shape);
    cleat_params_add_gradients(s->params, s->gradients, s->count);
  }
  supply_noise(s, step);
  cleat_optimizer_step(s->optimizer);
  for (int i = 0; i < s->count; i++)
    write_scaled(overwriting(layer_of(c, s->trajectories[i], step, all[i].tensor->shape)), all[i].tensor, 1);

  float *norms = s->optimizer->options.report_norms ? NEW(&c->ctx->error, float, s->count) : NULL;
  if (norms && cleat_optimizer_gradient_norms(s->optimizer, norms, s->count))
    cleat_write(layer_of(c, s->norms, step, SHAPE(s->count)), norms, (size_t)s->count);
  free(norms);
}

static void run_optimizer(vector_case *c) {
  error_state *err = &c->ctx->error;
  const cleat_tensor *micro_batch_counts = case_optional(c, "micro_batches");
  stepping s = {.c = c, .params = cleat_params_create(c->ctx), .count = count_parameters(c)};
  s.steps = cleat_dim(micro_batch_counts ? micro_batch_counts : case_input(c, "g0"), 0);
  s.trajectories = NEW(err, cleat_tensor *, s.count);
  s.gradients = NEW(err, cleat_tensor *, s.count);
  s.norms = tape_tensor(c->tape, SHAPE(s.steps, s.count));
  case_output(c, s.norms, "grad_norms");
  if (micro_batch_counts)
    check_shaped(c->tape, "optimizer", "micro_batches", micro_batch_counts, CLEAT_INT32, SHAPE(s.steps));
  if (case_input(c, "p0") && !err->failed && create_optimizer(&s))
    for (int step = 0; step < s.steps && !err->failed; step++)
      run_step(&s, step, micro_batch_counts ? tensor_integers(micro_batch_counts)[step] : 1);
  for (int i = 0; i < s.count && !err->failed; i++)
    if (cleat_dim(case_input(c, "g%d", i), 0) != s.gradients_used)
      error_set(err, "in.g%d must stack the %d gradients that the steps take", i, s.gradients_used);
  cleat_optimizer_destroy(s.optimizer);
  cleat_params_destroy(s.params);
  free(s.trajectories);
  free(s.gradients);
}

const vector_runner optimizer_runners[] = {{"optimizer", run_optimizer}, {"constraints", run_constraints}, {0}};
