/* An optimizer's state from outside, for checkpoints and replicas. */
#include "optim/optimizer.h"

cleat_tensor *optimizer_state(cleat_optimizer *optimizer, int index, state_slot slot, bool create) {
  const parameter *p = &optimizer->params->all.items[index];
  if (p->role == CLEAT_ROLE_STATISTIC || !optimizer_follow_params(optimizer) ||
      (create && !optimizer_place_state(optimizer, index)))
    return NULL;
  const int offset = optimizer->parameters.items[index].state_offset;
  storage *kept = optimizer->arenas.items[p->arena].slots[slot];
  return kept && offset >= 0 ? tensor_over(optimizer->ctx, kept, offset, CLEAT_FLOAT32, p->tensor->shape) : NULL;
}

void optimizer_forget_state(cleat_optimizer *optimizer) {
  for (arena_state *state = optimizer->arenas.items; state < optimizer->arenas.items + optimizer->arenas.count;
       state++) {
    for (int slot = 0; slot < SLOTS; slot++) storage_release(optimizer->ctx, state->slots[slot]);
    *state = (arena_state){0};
  }
  for (int i = 0; i < optimizer->parameters.count; i++) optimizer->parameters.items[i].state_offset = -1;
  optimizer->tables_stale = true;
}

bool optimizer_read_counters(cleat_optimizer *optimizer, double *counters) {
  cleat_context *ctx = optimizer->ctx;
  const int count = optimizer->params->all.count;
  step_plan step = {0};
  tensor_plan *plans = NEW(&ctx->error, tensor_plan, count);
  buffer_read(ctx, optimizer->step->memory, 0, sizeof step, &step);
  buffer_read(ctx, optimizer->plans->memory, 0, size_of_elements(optimizer->plans->capacity), plans);
  counters[0] = step.attempts;
  counters[1] = step.steps;
  counters[2] = step.nonfinite_steps;
  for (int i = 0; plans && i < count; i++) counters[STEP_COUNTERS + i] = plans[i].updates;
  free(plans);
  return healthy(ctx);
}

bool optimizer_write_counters(cleat_optimizer *optimizer, const double *counters) {
  cleat_context *ctx = optimizer->ctx;
  const int count = optimizer->params->all.count;
  const int elements = count * ELEMENTS_IN(tensor_plan);
  const step_plan step = {.attempts = (int)counters[0], .steps = (int)counters[1], .nonfinite_steps = (int)counters[2]};
  tensor_plan *plans = NEW(&ctx->error, tensor_plan, count);
  for (int i = 0; plans && i < count; i++) plans[i].updates = (int)counters[STEP_COUNTERS + i];
  const bool written = plans && buffer_write(ctx, optimizer->step->memory, 0, sizeof step, &step) &&
                       storage_extend(ctx, optimizer->plans, elements, 0) &&
                       buffer_write(ctx, optimizer->plans->memory, 0, size_of_elements(elements), plans);
  free(plans);
  return written;
}
