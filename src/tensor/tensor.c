#include "tensor/tensor.h"

#include "base/numeric.h"

storage *storage_create(cleat_context *ctx) {
  storage *created = healthy(ctx) ? NEW(&ctx->error, storage, 1) : NULL;
  if (created) created->references = 1;
  return created;
}

void storage_release(cleat_context *ctx, storage *released) {
  if (!released || --released->references > 0) return;
  buffer_release(ctx, released->memory);
  free(released->host_copy);
  free(released);
}

bool storage_resize(cleat_context *ctx, storage *resized, int capacity) {
  if (is_borrowed(resized) || (resized->memory && resized->capacity == capacity)) return true;
  buffer *moved = buffer_acquire(ctx, size_of_elements(capacity), BUFFER_EXACT);
  if (!moved ||
      !buffer_copy(ctx, moved, 0, resized->memory, 0, size_of_elements(min_int(capacity, resized->capacity)))) {
    buffer_release(ctx, moved);
    return false;
  }
  buffer_release(ctx, resized->memory);
  resized->memory = moved;
  resized->capacity = capacity;
  return true;
}

bool storage_extend(cleat_context *ctx, storage *extended, int capacity, float value) {
  const int kept = extended->capacity;
  if (extended->memory && capacity <= kept) return true;
  return storage_resize(ctx, extended, capacity) &&
         buffer_fill(ctx, extended->memory, size_of_elements(kept), size_of_elements(capacity - kept), &value);
}

bool check_size(error_state *err, shape s) {
  shape without_zeros = s; /* so that the product of any of an empty tensor's axes fits too */
  for (int axis = 0; axis < s.rank; axis++) {
    if (s.dims[axis] < 0) return FAIL(err, "the shape %s has a negative size", SHAPE_TEXT(s));
    without_zeros.dims[axis] = max_int(s.dims[axis], 1);
  }
  return shape_count(without_zeros) <= MAX_ELEMENTS ||
         FAIL(err, "a tensor of shape %s is too large: the limit is %d elements", SHAPE_TEXT(s), MAX_ELEMENTS);
}

bool make_shape(error_state *err, int rank, const int *dims, shape *made) {
  if (rank < 0 || rank > MAX_RANK) return FAIL(err, "the rank must be from 0 to %d, not %d", MAX_RANK, rank);
  if (rank > 0 && !dims) return FAIL(err, "dims is NULL");
  *made = (shape){.rank = rank};
  for (int axis = 0; axis < rank; axis++) made->dims[axis] = dims[axis];
  return true;
}

bool check_type(error_state *err, cleat_type type) {
  return type == CLEAT_FLOAT32 || type == CLEAT_INT32 || FAIL(err, "unknown element type %d", type);
}

bool check_tensor(cleat_context *ctx, const char *call, const char *name, const cleat_tensor *x, cleat_type type) {
  if (!healthy(ctx)) return false;
  if (!x) return FAIL(&ctx->error, "%s: %s is NULL", call, name);
  if (x->ctx != ctx) return FAIL(&ctx->error, "%s: %s belongs to another context", call, name);
  const char *const types[] = {"float32", "int32"};
  return x->type == type || FAIL(&ctx->error, "%s: %s must be %s, not %s", call, name, types[type], types[x->type]);
}

bool check_shape(const char *call, const char *name, const cleat_tensor *x, shape s) {
  return same_shape(x->shape, s) ||
         FAIL(&x->ctx->error, "%s: %s must have the shape %s, not %s", call, name, SHAPE_TEXT(s), SHAPE_TEXT(x->shape));
}

bool resolve_axis(error_state *err, shape s, int *axis) {
  if (*axis < -s.rank || *axis >= s.rank) return FAIL(err, "the shape %s has no axis %d", SHAPE_TEXT(s), *axis);
  if (*axis < 0) *axis += s.rank;
  return true;
}

bool resolve_axes(error_state *err, const char *op, shape s, int count, const int *axes, int resolved[MAX_RANK]) {
  if (count < 0 || count > s.rank) return FAIL(err, "%s: the shape %s does not have %d axes", op, SHAPE_TEXT(s), count);
  if (count > 0 && !axes) return FAIL(err, "%s: axes is NULL", op);
  bool is_listed[MAX_RANK] = {0};
  for (int i = 0; i < count; i++) {
    resolved[i] = axes[i];
    if (!resolve_axis(err, s, &resolved[i])) return FAIL_WITHIN(err, "%s", op);
    if (is_listed[resolved[i]]) return FAIL(err, "%s: axis %d is listed twice", op, resolved[i]);
    is_listed[resolved[i]] = true;
  }
  return true;
}

cleat_tensor *tensor_over(cleat_context *ctx, storage *shared, int offset, cleat_type type, shape s) {
  cleat_tensor *tensor = healthy(ctx) && check_size(&ctx->error, s) ? NEW(&ctx->error, cleat_tensor, 1) : NULL;
  if (!tensor) return NULL;
  shared->references++;
  *tensor = (cleat_tensor){.ctx = ctx,
                           .references = 1,
                           .type = type,
                           .shape = s,
                           .count = (int)shape_count(s),
                           .storage = shared,
                           .offset = offset};
  return tensor;
}

cleat_tensor *tensor_view(const cleat_tensor *base, int offset, shape s) {
  return base ? tensor_over(base->ctx, base->storage, base->offset + offset, base->type, s) : NULL;
}

static cleat_tensor *create(cleat_context *ctx, cleat_type type, shape s, buffer_life life) {
  storage *own = storage_create(ctx);
  cleat_tensor *tensor = own ? tensor_over(ctx, own, 0, type, s) : NULL;
  if (tensor) {
    own->capacity = tensor->count;
    own->memory = buffer_acquire(ctx, size_of_elements(tensor->count), life);
  }
  storage_release(ctx, own);
  if (healthy(ctx)) return tensor;
  tensor_release(tensor);
  return NULL;
}

cleat_tensor *tensor_new(cleat_context *ctx, cleat_type type, shape s) { return create(ctx, type, s, BUFFER_POOLED); }

cleat_tensor *tensor_new_lasting(cleat_context *ctx, cleat_type type, shape s) {
  return create(ctx, type, s, BUFFER_EXACT);
}

cleat_tensor *tensor_from_host(cleat_context *ctx, cleat_type type, shape s, const void *data) {
  cleat_tensor *tensor = tensor_new(ctx, type, s);
  if (tensor && (data ? cleat_write(tensor, data, (size_t)tensor->count) : tensor_fill(tensor, 0))) return tensor;
  tensor_release(tensor);
  return NULL;
}

cleat_tensor *tensor_retain(cleat_tensor *tensor) {
  if (tensor) tensor->references++;
  return tensor;
}

void tensor_release(cleat_tensor *tensor) {
  if (!tensor || --tensor->references > 0) return;
  tensor_release(tensor->lengths);
  tensor_release(tensor->gradient);
  tensor_release(tensor->gradient_owner);
  storage_release(tensor->ctx, tensor->storage);
  free(tensor);
}

void tensor_set_lengths(cleat_tensor *tensor, cleat_tensor *lengths, int axis) {
  if (!tensor) return;
  tensor_retain(lengths);
  tensor_release(tensor->lengths);
  tensor->lengths = lengths;
  tensor->length_axis = lengths ? axis : 0;
}

void tensor_mark_written(cleat_tensor *tensor) {
  if (!tensor) return;
  cleat_tensor *owner = tensor->gradient_owner ? tensor->gradient_owner : tensor;
  owner->written_at = ++tensor->ctx->writes;
  if (tensor->count == tensor->storage->capacity) tensor->storage->written_at = owner->written_at;
}

bool tensor_written_after(const cleat_tensor *tensor, uint64_t stamp) {
  const cleat_tensor *owner = tensor->gradient_owner ? tensor->gradient_owner : tensor;
  return owner->written_at > stamp || tensor->storage->written_at > stamp;
}

static void destroy_held(void *tensor) { cleat_tensor_destroy(tensor); }

cleat_tensor *tensor_hand_over(cleat_tensor *tensor) {
  if (tensor) context_own(tensor->ctx, &tensor->held, tensor, destroy_held);
  return tensor;
}

cleat_tensor *cleat_tensor_create(cleat_context *ctx, cleat_type type, int rank, const int *dims, const void *data) {
  if (!healthy(ctx)) return NULL;
  shape s;
  cleat_tensor *tensor = check_type(&ctx->error, type) && make_shape(&ctx->error, rank, dims, &s)
                             ? tensor_from_host(ctx, type, s, data)
                             : NULL;
  error_prefix(&ctx->error, "cleat_tensor_create");
  return tensor_hand_over(tensor);
}

cleat_tensor *cleat_detach(const cleat_tensor *x) {
  cleat_tensor *copy = x && healthy(x->ctx) ? tensor_new(x->ctx, x->type, x->shape) : NULL;
  if (!copy) return NULL;
  tensor_set_lengths(copy, x->lengths, x->length_axis);
  if (buffer_copy(x->ctx, copy->storage->memory, 0, x->storage->memory, size_of_elements(x->offset),
                  size_of_elements(x->count)))
    return tensor_hand_over(copy);
  tensor_release(copy);
  return NULL;
}

void cleat_tensor_destroy(cleat_tensor *tensor) {
  if (!tensor) return;
  if (!tensor->held.object) {
    error_set(&tensor->ctx->error, "cleat_tensor_destroy: the tensor did not come from cleat_tensor_create");
    return;
  }
  context_disown(tensor->ctx, &tensor->held);
  tensor_release(tensor);
}

cleat_type cleat_tensor_type(const cleat_tensor *tensor) { return tensor ? tensor->type : CLEAT_FLOAT32; }
int cleat_rank(const cleat_tensor *tensor) { return tensor ? tensor->shape.rank : 0; }
size_t cleat_elements(const cleat_tensor *tensor) { return tensor ? (size_t)tensor->count : 0; }

int cleat_dim(const cleat_tensor *tensor, int axis) {
  return tensor && resolve_axis(&tensor->ctx->error, tensor->shape, &axis) ? tensor->shape.dims[axis] : 0;
}
