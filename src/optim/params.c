#include "optim/params.h"

#include "autograd/gradient.h"
#include "base/numeric.h"
#include "base/text.h"

#include <cleat/opencl.h>

int arena_room(int count) { return round_up(count, 16); }

static void destroy_held(void *params) { params_destroy(params); }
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

void params_destroy(cleat_params *params) {
  if (!params) return;
  context_disown(params->ctx, &params->held);
  params_release(params);
}

void cleat_params_destroy(cleat_params *params) {
  if (params && params->is_models)
    error_set(&params->ctx->error, "cleat_params_destroy: the set belongs to a model");
  else
    params_destroy(params);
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

/* Takes a reference to each storage. */
static arena *begin_arena(cleat_params *params, storage *values, storage *gradients) {
  cleat_context *ctx = params->ctx;
  if (healthy(ctx) && APPEND(&ctx->error, params->arenas, (arena){values, gradients, 0}))
    return &params->arenas.items[params->arenas.count - 1];
  storage_release(ctx, values);
  storage_release(ctx, gradients);
  return NULL;
}

static arena *arena_with_room(cleat_params *params, int room) {
  const cl_ulong largest = params->ctx->device.largest_buffer / ELEMENT_SIZE;
  const int limit = largest < MAX_ELEMENTS ? (int)largest : MAX_ELEMENTS;
  arena *last = params->arenas.count ? &params->arenas.items[params->arenas.count - 1] : NULL;
  if (!last || is_borrowed(last->values) || (last->used > 0 && room > limit - last->used))
    last = begin_arena(params, storage_create(params->ctx), storage_create(params->ctx));
  if (!last || (last->values->memory && last->used + room <= last->values->capacity)) return last;
  /* Growing by half keeps the copying linear in the number of tensors. */
  const int capacity = max_int(last->used + room, last->used + min_int(last->used / 2, limit - last->used));
  return storage_resize(params->ctx, last->values, capacity) ? last : NULL;
}

static cleat_tensor *make_trained(cleat_params *params, cleat_tensor *values, cleat_tensor *gradient) {
  if (!values) {
    tensor_release(gradient);
    return NULL;
  }
  values->gradient = gradient;
  values->needs_gradient = true;
  values->micro_batches = &params->pending;
  return values;
}

static cleat_tensor *place_in_arena(cleat_params *params, shape s) {
  const int room = arena_room((int)shape_count(s));
  arena *home = arena_with_room(params, room);
  if (!home) return NULL;
  const int offset = home->used;
  home->used += room;
  return make_trained(params, tensor_over(params->ctx, home->values, offset, CLEAT_FLOAT32, s),
                      tensor_over(params->ctx, home->gradients, offset, CLEAT_FLOAT32, s));
}

static bool check_new(cleat_params *params, const char *name, cleat_role role) {
  error_state *err = &params->ctx->error;
  if (!name || !*name) return FAIL(err, "a parameter's name is empty");
  if ((unsigned)role > CLEAT_ROLE_STATISTIC) return FAIL(err, "parameter \"%s\": unknown role %d", name, role);
  return !params_find(params, name) || FAIL(err, "parameter \"%s\": the name is taken", name);
}

/* Takes the tensor, which lies in the last arena if it is trained. */
static cleat_tensor *enlist(cleat_params *params, const char *name, cleat_role role, cleat_tensor *tensor) {
  error_state *err = &params->ctx->error;
  const parameter added = {new_text(err, "%s", name), tensor, role,
                           role == CLEAT_ROLE_STATISTIC ? -1 : params->arenas.count - 1};
  if (!err->failed && APPEND(err, params->all, added)) return tensor;
  tensor_release(tensor);
  free(added.name);
  error_prefix(err, "parameter \"%s\"", name);
  return NULL;
}

cleat_tensor *params_add(cleat_params *params, const char *name, cleat_role role, cleat_type type, shape s) {
  if (!params_ready(params) || !check_new(params, name, role)) return NULL;
  cleat_tensor *tensor = NULL;
  if (check_size(&params->ctx->error, s))
    tensor = role == CLEAT_ROLE_STATISTIC ? tensor_new_lasting(params->ctx, type, s) : place_in_arena(params, s);
  tensor_fill(tensor, 0);
  return enlist(params, name, role, tensor);
}

static bool same_buffer(const storage *a, const storage *b) {
  return a->memory && b->memory && a->memory->memory == b->memory->memory;
}

static bool overlap(const cleat_tensor *a, const cleat_tensor *b) {
  return b && same_buffer(a->storage, b->storage) && a->offset < b->offset + b->count &&
         b->offset < a->offset + a->count;
}

static bool check_wrapped(const cleat_params *params, const char *name, cleat_role role, const cleat_tensor *values,
                          const cleat_tensor *gradient) {
  cleat_context *ctx = params->ctx;
  if (!check_tensor(ctx, name, "the values", values, CLEAT_FLOAT32) ||
      !check_tensor(ctx, name, "the gradient", gradient, CLEAT_FLOAT32) ||
      !check_shape(name, "the gradient", gradient, values->shape))
    return false;
  if (!is_borrowed(values->storage) || !is_borrowed(gradient->storage))
    return FAIL(&ctx->error, "%s: both tensors must come from cleat_tensor_wrap", name);
  if (role == CLEAT_ROLE_STATISTIC)
    return FAIL(&ctx->error, "%s: a statistic has no gradient, so it cannot be wrapped", name);
  for (const parameter *p = params->all.items; p < params->all.items + params->all.count; p++)
    if (overlap(values, p->tensor) || overlap(values, p->tensor->gradient) || overlap(gradient, p->tensor) ||
        overlap(gradient, p->tensor->gradient))
      return FAIL(&ctx->error, "%s: its memory overlaps that of \"%s\"", name, p->name);
  return !overlap(values, gradient) || FAIL(&ctx->error, "%s: its values and gradient overlap", name);
}

cleat_tensor *cleat_param_wrap(cleat_params *params, const char *name, cleat_role role, const cleat_tensor *values,
                               const cleat_tensor *gradient) {
  if (!params_ready(params) || !check_new(params, name, role) || !check_wrapped(params, name, role, values, gradient))
    return NULL;
  const arena *last = params->arenas.count ? &params->arenas.items[params->arenas.count - 1] : NULL;
  if (!last || !same_buffer(last->values, values->storage) || !same_buffer(last->gradients, gradient->storage)) {
    values->storage->references++;
    gradient->storage->references++;
    begin_arena(params, values->storage, gradient->storage);
  }
  return enlist(params, name, role,
                make_trained(params, tensor_view(values, 0, values->shape), tensor_view(gradient, 0, values->shape)));
}

cleat_tensor *cleat_param_create(cleat_params *params, const char *name, cleat_role role, int rank, const int *dims) {
  if (!params_ready(params)) return NULL;
  shape s;
  if (make_shape(&params->ctx->error, rank, dims, &s)) return params_add(params, name, role, CLEAT_FLOAT32, s);
  error_prefix(&params->ctx->error, "cleat_param_create");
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
  for (int i = 0; i < count; i++) {
    cleat_tensor *tensor = params->all.items[i].tensor;
    const bool in_place = gradients[i] && tensor->gradient &&
                          same_buffer(gradients[i]->storage, tensor->gradient->storage) &&
                          gradients[i]->offset == tensor->gradient->offset;
    if (in_place)
      gradient_sink(tensor);
    else
      pass_gradient(tensor, gradients[i]);
  }
  return params_ready(params);
}

void cleat_params_discard_gradients(cleat_params *params) {
  if (!params) return;
  for (int i = 0; i < params->all.count; i++) forget_gradient(params->all.items[i].tensor);
  params->pending.count = 0;
}
