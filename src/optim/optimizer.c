/* An optimizer's life, settings and reports. */
#include "optim/optimizer.h"

#include "base/text.h"

static bool ready(const cleat_optimizer *optimizer) { return optimizer && healthy(optimizer->ctx); }

static void destroy_held(void *optimizer) { cleat_optimizer_destroy(optimizer); }

cleat_optimizer *cleat_optimizer_create(cleat_params *params, const cleat_optimizer_options *options) {
  cleat_optimizer *optimizer = params_ready(params) ? NEW(&params->ctx->error, cleat_optimizer, 1) : NULL;
  if (!optimizer) return NULL;
  cleat_context *ctx = params->ctx;
  *optimizer = (cleat_optimizer){.ctx = ctx,
                                 .params = params,
                                 .noise_stream = context_random(ctx, FOR_NOISE).id,
                                 .tensors = storage_create(ctx),
                                 .chunks = storage_create(ctx),
                                 .sums = storage_create(ctx),
                                 .plans = storage_create(ctx),
                                 .step = storage_create(ctx)};
  optimizer->noise_stream.number <<= 20; /* the kernel adds each parameter's position */
  params->references++;
  context_own(ctx, &optimizer->held, optimizer, destroy_held);
  optimizer->recipe = recipe_adopt(&ctx->error, &optimizer->options, options);
  if (healthy(ctx) && params_trim(params) && storage_extend(ctx, optimizer->step, ELEMENTS_IN(step_plan), 0))
    return optimizer;
  cleat_optimizer_destroy(optimizer);
  return NULL;
}

void cleat_optimizer_destroy(cleat_optimizer *optimizer) {
  if (!optimizer) return;
  cleat_context *ctx = optimizer->ctx;
  context_disown(ctx, &optimizer->held);
  optimizer_forget_state(optimizer);
  storage *tables[] = {optimizer->tensors, optimizer->chunks, optimizer->sums, optimizer->plans, optimizer->step};
  for (int i = 0; i < COUNT_OF(tables); i++) storage_release(ctx, tables[i]);
  params_release(optimizer->params);
  free(optimizer->parameters.items);
  free(optimizer->arenas.items);
  free(optimizer);
}

bool optimizer_follow_params(cleat_optimizer *optimizer) {
  error_state *err = &optimizer->ctx->error;
  const cleat_params *params = optimizer->params;
  for (int i = optimizer->parameters.count; i < params->all.count; i++) {
    parameter_state added = {.options = optimizer->options, .state_offset = -1};
    if (params->all.items[i].role != CLEAT_ROLE_WEIGHT) added.options.max_norm = added.options.fixed_norm = 0;
    if (!APPEND(err, optimizer->parameters, added)) return false;
    optimizer->tables_stale = true;
  }
  while (optimizer->arenas.count < params->arenas.count)
    if (!APPEND(err, optimizer->arenas, (arena_state){0})) return false;
  return true;
}

bool optimizer_check_complete(cleat_optimizer *optimizer) {
  if (!ready(optimizer) || !optimizer_follow_params(optimizer)) return false;
  if (!optimizer->recipe->needs_max_norm) return true;
  for (int i = 0; i < optimizer->parameters.count; i++)
    if (optimizer->parameters.items[i].options.max_norm > 0) return true;
  return FAIL(&optimizer->ctx->error, "optimizer: the variant %s needs a max_norm on at least one weight",
              optimizer->recipe->name);
}

bool cleat_optimizer_set(cleat_optimizer *optimizer, const cleat_tensor *param, const char *name, double value) {
  if (!ready(optimizer) || !optimizer_follow_params(optimizer)) return false;
  error_state *err = &optimizer->ctx->error;
  if (!name || find_word(per_parameter_options, name) < 0)
    return fail_unknown(err, "per-parameter option", name ? name : "", per_parameter_options);
  for (int i = 0; i < optimizer->parameters.count; i++) {
    const parameter *p = &optimizer->params->all.items[i];
    if (p->tensor != param || p->role == CLEAT_ROLE_STATISTIC) continue;
    optimizer->tables_stale = true;
    return option_set(err, option_find(&optimizer_option_table, name), &optimizer->parameters.items[i].options,
                      value) ||
           FAIL_WITHIN(err, "parameter \"%s\"", p->name);
  }
  return FAIL(err, "cleat_optimizer_set: the tensor is not one that this optimizer trains");
}

bool cleat_optimizer_set_lr(cleat_optimizer *optimizer, double lr) {
  return ready(optimizer) &&
         option_set(&optimizer->ctx->error, option_find(&optimizer_option_table, "lr"), &optimizer->options, lr);
}

static step_plan read_step_plan(cleat_optimizer *optimizer) {
  step_plan plan = {0};
  if (ready(optimizer)) buffer_read(optimizer->ctx, optimizer->step->memory, 0, sizeof plan, &plan);
  return plan;
}

int cleat_optimizer_steps(cleat_optimizer *optimizer) { return read_step_plan(optimizer).steps; }
int cleat_optimizer_nonfinite_steps(cleat_optimizer *optimizer) { return read_step_plan(optimizer).nonfinite_steps; }

bool cleat_optimizer_gradient_norms(cleat_optimizer *optimizer, float *norms, int count) {
  if (!ready(optimizer)) return false;
  error_state *err = &optimizer->ctx->error;
  if (!optimizer->options.report_norms) return FAIL(err, "gradient_norms: the option report_norms is not set");
  if (!norms || count != optimizer->params->all.count)
    return FAIL(err, "gradient_norms: room for %d norms, and there are %d parameters", norms ? count : 0,
                optimizer->params->all.count);
  tensor_plan *plans = NEW(err, tensor_plan, count);
  if (plans)
    buffer_read(optimizer->ctx, optimizer->plans->memory, 0, size_of_elements(optimizer->plans->capacity), plans);
  for (int i = 0; plans && i < count; i++) norms[i] = plans[i].gradient_norm;
  free(plans);
  return ready(optimizer);
}
