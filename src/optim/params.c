#include "optim/params.h"

#include "autograd/gradient.h"
#include "base/numeric.h"
#include "base/text.h"

int arena_room(int count) { return round_up(count, 16); }

static void destroy_held(void *params) { cleat_params_destroy(params); }
static void discard_work(void *params) { cleat_params_discard_gradients(params); }

cleat_params *cleat_params_create(cleat_context *ctx) {
  cleat_params *params = healthy(ctx) ? NEW(&ctx->error, cleat_params, 1) : NULL;
  if (!params) return NULL;
  params->ctx = ctx;
  params->references = 1;
  context_own(ctx, &params->held, params, destroy_held);
  params->held.discard_work = discard_work;
  return params;
}

void cleat_params_destroy(cleat_params *params) {
  if (!params) return;
  context_disown(params->ctx, &params->held);
  params_release(params);
}

void params_truncate(cleat_params *params, int count) {
  while (params->all.count > count) {
    const parameter *last = &params->all.items[--params->all.count];
    cleat_tensor *tensor = last->tensor;
    /* A tape may still hold the tensor, which lives on as a constant. */
    tensor->needs_gradient = tensor->has_gradient = false;
    tensor->micro_batches = NULL;
    tensor_release(tensor);
    free(last->name);
  }
}

void params_release(cleat_params *params) {
  if (--params->references > 0) return;
  params_truncate(params, 0);
  for (int i = 0; i < params->arenas.count; i++) {
    storage_release(params->ctx, params->arenas.items[i].values);
    storage_release(params->ctx, params->arenas.items[i].gradients);
  }
  for (int i = 0; i < params->layers.count; i++) free(params->layers.items[i]);
  free(params->all.items);
  free(params->arenas.items);
  free(params->layers.items);
  free(params);
}

static arena *begin_arena(cleat_params *params) {
  cleat_context *ctx = params->ctx;
  const arena fresh = {storage_create(ctx), storage_create(ctx), 0};
  if (healthy(ctx) && APPEND(&ctx->error, params->arenas, fresh))
    return &params->arenas.items[params->arenas.count - 1];
  storage_release(ctx, fresh.values);
  storage_release(ctx, fresh.gradients);
  return NULL;
}

static arena *arena_with_room(cleat_params *params, int room) {
  const cl_ulong largest = params->ctx->device.largest_buffer / ELEMENT_SIZE;
  const int limit = largest < MAX_ELEMENTS ? (int)largest : MAX_ELEMENTS;
  arena *last = params->arenas.count ? &params->arenas.items[params->arenas.count - 1] : NULL;
  if (!last || (last->used > 0 && room > limit - last->used)) last = begin_arena(params);
  if (!last || (last->values->memory && last->used + room <= last->values->capacity)) return last;
  /* Growing by half keeps the copying linear in the number of tensors. */
  const int capacity = max_int(last->used + room, last->used + min_int(last->used / 2, limit - last->used));
  return storage_resize(params->ctx, last->values, capacity) ? last : NULL;
}

static cleat_tensor *place_in_arena(cleat_params *params, shape s) {
  cleat_context *ctx = params->ctx;
  const int room = arena_room((int)shape_count(s));
  arena *home = arena_with_room(params, room);
  cleat_tensor *tensor = home ? tensor_over(ctx, home->values, home->used, CLEAT_FLOAT32, s) : NULL;
  if (!tensor) return NULL;
  tensor->gradient = tensor_over(ctx, home->gradients, home->used, CLEAT_FLOAT32, s);
  tensor->needs_gradient = true;
  tensor->micro_batches = &params->pending;
  home->used += room;
  return tensor;
}

cleat_tensor *params_add(cleat_params *params, const char *name, cleat_role role, cleat_type type, shape s) {
  if (!params_ready(params)) return NULL;
  error_state *err = &params->ctx->error;
  if (params_find(params, name)) error_set(err, "the name is taken");
  const bool trained = role != CLEAT_ROLE_STATISTIC;
  parameter added = {.name = new_text(err, "%s", name), .role = role};
  if (check_size(err, s) && !err->failed)
    added.tensor = trained ? place_in_arena(params, s) : tensor_new_lasting(params->ctx, type, s);
  added.arena = trained ? params->arenas.count - 1 : -1;
  if (tensor_fill(added.tensor, 0) && APPEND(err, params->all, added)) return added.tensor;
  tensor_release(added.tensor);
  free(added.name);
  error_prefix(err, "parameter \"%s\"", name);
  return NULL;
}

cleat_tensor *cleat_param_create(cleat_params *params, const char *name, cleat_role role, int rank, const int *dims) {
  if (!params_ready(params)) return NULL;
  error_state *err = &params->ctx->error;
  shape s;
  if (!name || !*name) error_set(err, "the name is empty");
  if ((unsigned)role > CLEAT_ROLE_STATISTIC) error_set(err, "unknown role %d", role);
  if (make_shape(err, rank, dims, &s) && !err->failed) return params_add(params, name, role, CLEAT_FLOAT32, s);
  error_prefix(err, "cleat_param_create");
  return NULL;
}

bool params_trim(cleat_params *params) {
  for (int i = 0; i < params->arenas.count; i++) {
    const arena *trimmed = &params->arenas.items[i];
    if (!storage_resize(params->ctx, trimmed->values, trimmed->used) ||
        (trimmed->gradients->memory && !storage_resize(params->ctx, trimmed->gradients, trimmed->used)))
      return false;
  }
  return true;
}

const parameter *params_find(const cleat_params *params, const char *name) {
  for (int i = 0; i < params->all.count; i++)
    if (same_text(params->all.items[i].name, name)) return &params->all.items[i];
  return NULL;
}

cleat_tensor *cleat_param(cleat_params *params, const char *name) {
  if (!params_ready(params)) return NULL;
  const parameter *found = name ? params_find(params, name) : NULL;
  if (found) return found->tensor;
  const char **names = NEW(&params->ctx->error, const char *, params->all.count + 1);
  for (int i = 0; names && i < params->all.count; i++) names[i] = params->all.items[i].name;
  if (names) fail_unknown(&params->ctx->error, "parameter", name ? name : "", names);
  free(names);
  return NULL;
}

int cleat_params_count(const cleat_params *params) { return params ? params->all.count : 0; }

static bool check_index(cleat_params *params, int index) {
  return params_ready(params) &&
         ((index >= 0 && index < params->all.count) ||
          FAIL(&params->ctx->error, "there is no parameter %d in a set of %d", index, params->all.count));
}

cleat_tensor *cleat_param_at(cleat_params *params, int index) {
  return check_index(params, index) ? params->all.items[index].tensor : NULL;
}

const char *cleat_param_name(cleat_params *params, int index) {
  return check_index(params, index) ? params->all.items[index].name : "";
}

bool cleat_freeze(cleat_tensor *param, bool frozen) {
  if (!param || !healthy(param->ctx)) return false;
  if (!param->micro_batches) return FAIL(&param->ctx->error, "cleat_freeze: the tensor is not a trained parameter");
  param->needs_gradient = !frozen;
  if (frozen) forget_gradient(param);
  return true;
}

bool cleat_params_add_gradients(cleat_params *params, cleat_tensor *const *gradients, int count) {
  if (!params_ready(params)) return false;
  error_state *err = &params->ctx->error;
  if (count != params->all.count || !gradients)
    return FAIL(err, "add_gradients: %d gradients for %d parameters", gradients ? count : 0, params->all.count);
  for (int i = 0; i < count; i++) {
    const parameter *p = &params->all.items[i];
    const cleat_tensor *g = gradients[i];
    if (g && (g->ctx != params->ctx || g->type != CLEAT_FLOAT32 || !same_shape(g->shape, p->tensor->shape)))
      return FAIL(err, "add_gradients: the gradient of \"%s\" must be float32 %s on the same context; it is %s",
                  p->name, SHAPE_TEXT(p->tensor->shape), SHAPE_TEXT(g->shape));
  }
  params->ctx->backward_passes++;
  for (int i = 0; i < count; i++) pass_gradient(params->all.items[i].tensor, gradients[i]);
  return params_ready(params);
}

void cleat_params_discard_gradients(cleat_params *params) {
  if (!params) return;
  for (int i = 0; i < params->all.count; i++) forget_gradient(params->all.items[i].tensor);
  params->pending.count = 0;
}
