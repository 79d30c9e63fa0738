/* The tables that tell a step's kernels where each parameter lies, and the state that goes with them. */
#include "optim/optimizer.h"

#include "base/numeric.h"

/* One work-item adds up a tensor's chunks when it plans a step. */
enum { MOST_CHUNKS_A_TENSOR = 512 };

typedef LIST(step_chunk) chunk_list;

static bool uses_slot(const cleat_optimizer *optimizer, state_slot slot) {
  const int rule = optimizer->recipe->rule;
  if (slot == SLOT_SQUARE) return rule != RULE_SGD;
  if (slot == SLOT_AVERAGE) return rule == RULE_ADAM || rule == RULE_ADADELTA || optimizer->options.centered;
  return optimizer->options.momentum > 0;
}

static bool extend_state(cleat_optimizer *optimizer, arena_state *state) {
  for (state_slot slot = 0; slot < SLOTS && state->state_used > 0; slot++) {
    if (!uses_slot(optimizer, slot)) continue;
    if (!state->slots[slot]) state->slots[slot] = storage_create(optimizer->ctx);
    const float initial = slot == SLOT_SQUARE ? (float)optimizer->options.initial_accumulator : 0;
    if (!state->slots[slot] || !storage_extend(optimizer->ctx, state->slots[slot], state->state_used, initial))
      return false;
  }
  return true;
}

static arena_state *reserve_state(cleat_optimizer *optimizer, int index) {
  const parameter *p = &optimizer->params->all.items[index];
  parameter_state *state = &optimizer->parameters.items[index];
  arena_state *home = &optimizer->arenas.items[p->arena];
  if (state->state_offset < 0) {
    state->state_offset = home->state_used;
    home->state_used += arena_room(p->tensor->count);
  }
  return home;
}

bool optimizer_place_state(cleat_optimizer *optimizer, int index) {
  return extend_state(optimizer, reserve_state(optimizer, index));
}

static step_tensor describe(const cleat_tensor *tensor, const parameter_state *state, int first_chunk) {
  const cleat_optimizer_options *o = &state->options;
  return (step_tensor){.offset = tensor->offset,
                       .gradient_offset = tensor->gradient->offset,
                       .state_offset = state->state_offset,
                       .first_chunk = first_chunk,
                       .unit_length = o->max_norm > 0 || o->fixed_norm > 0 ? unit_length_of(tensor) : 0,
                       .lr_scale = (float)o->lr_scale,
                       .weight_decay = (float)o->weight_decay,
                       .constraints = {(float)o->max_norm, (float)o->fixed_norm, (float)o->clip_param, (float)o->prune,
                                       o->prune_signed}};
}

static void add_parameter(cleat_optimizer *optimizer, int index, step_tensor *row, chunk_list *chunks) {
  const parameter *p = &optimizer->params->all.items[index];
  parameter_state *state = &optimizer->parameters.items[index];
  arena_state *home = reserve_state(optimizer, index);
  const int count = p->tensor->count;
  *row = describe(p->tensor, state, chunks->count);
  const int share = geometry_for(optimizer->ctx, FAMILY_OPTIMIZER)->share;
  const int wanted = share * max_int(divide_up(count / share, MOST_CHUNKS_A_TENSOR), 1);
  const int length = row->unit_length ? max_int(wanted / row->unit_length, 1) * row->unit_length : wanted;
  row->chunk_count = divide_up(count, length);
  for (int i = 0; i < row->chunk_count; i++)
    if (!APPEND(&optimizer->ctx->error, *chunks,
                (step_chunk){index, i * length, i * length + min_int(length, count - i * length)}))
      return;
  if (home->chunk_count == 0) home->first_chunk = row->first_chunk;
  home->chunk_count += row->chunk_count;

  optimizer->features.decay |= row->weight_decay > 0;
  optimizer->features.unit_norms |= row->unit_length > 0;
  optimizer->features.element_limits |= row->constraints.clip_param > 0 || row->constraints.prune > 0;
}

static bool upload(cleat_context *ctx, storage *table, const void *rows, int elements) {
  return storage_extend(ctx, table, elements, 0) &&
         buffer_write(ctx, table->memory, 0, size_of_elements(elements), rows);
}

static bool rebuild(cleat_optimizer *optimizer) {
  cleat_context *ctx = optimizer->ctx;
  const int count = optimizer->parameters.count;
  step_tensor *rows = NEW(&ctx->error, step_tensor, count);
  chunk_list chunks = {0};
  optimizer->features = (features){0};
  for (int i = 0; i < optimizer->arenas.count; i++) optimizer->arenas.items[i].chunk_count = 0;
  for (int i = 0; rows && i < count; i++)
    if (optimizer->parameters.items[i].in_tables) add_parameter(optimizer, i, &rows[i], &chunks);
  optimizer->chunk_count = chunks.count;

  bool ok = healthy(ctx) && params_trim(optimizer->params) &&
            upload(ctx, optimizer->tensors, rows, count * ELEMENTS_IN(step_tensor)) &&
            upload(ctx, optimizer->chunks, chunks.items, chunks.count * ELEMENTS_IN(step_chunk)) &&
            storage_extend(ctx, optimizer->sums, chunks.count * ELEMENTS_IN(chunk_sums), 0) &&
            storage_extend(ctx, optimizer->plans, count * ELEMENTS_IN(tensor_plan), 0);
  for (int i = 0; ok && i < optimizer->arenas.count; i++) ok = extend_state(optimizer, &optimizer->arenas.items[i]);
  free(rows);
  free(chunks.items);
  return ok;
}

bool optimizer_refresh_tables(cleat_optimizer *optimizer) {
  if (!optimizer_check_complete(optimizer)) return false;
  for (int i = 0; i < optimizer->parameters.count; i++) {
    const bool has_gradient = optimizer->params->all.items[i].tensor->has_gradient;
    optimizer->tables_stale |= optimizer->parameters.items[i].in_tables != has_gradient;
    optimizer->parameters.items[i].in_tables = has_gradient;
  }
  if (optimizer->tables_stale) optimizer->tables_stale = !rebuild(optimizer);
  return !optimizer->tables_stale;
}
