/* Moving a tensor's elements between host and device. */
#include "tensor/tensor.h"

#include <math.h>
#include <string.h>

static bool check_transfer(const char *call, const cleat_tensor *tensor, const void *data, size_t count) {
  if (!tensor || !healthy(tensor->ctx)) return false;
  error_state *err = &tensor->ctx->error;
  if (count != (size_t)tensor->count)
    return FAIL(err, "%s: the tensor %s has %d elements, not %zu", call, SHAPE_TEXT(tensor->shape), tensor->count,
                count);
  return data || count == 0 || FAIL(err, "%s: data is NULL", call);
}

int32_t *tensor_mirror(const cleat_tensor *tensor) {
  storage *shared = tensor->storage;
  if (tensor->type != CLEAT_INT32) return NULL;
  if (!shared->host_copy && tensor->count == shared->capacity)
    shared->host_copy = NEW(&tensor->ctx->error, int32_t, shared->capacity);
  return shared->host_copy ? shared->host_copy + (tensor->offset - shared->host_start) : NULL;
}

cleat_tensor *tensor_from_words(cleat_context *ctx, const void *words, int count, int first_integer) {
  cleat_tensor *tensor = tensor_from_host(ctx, CLEAT_FLOAT32, SHAPE(count), words);
  int32_t *integers = tensor ? NEW(&ctx->error, int32_t, count - first_integer) : NULL;
  if (!integers) {
    tensor_release(tensor);
    return NULL;
  }
  memcpy(integers, (const int32_t *)words + first_integer, size_of_elements(count - first_integer));
  tensor->storage->host_copy = integers;
  tensor->storage->host_start = first_integer;
  return tensor;
}

bool cleat_write(cleat_tensor *tensor, const void *data, size_t count) {
  if (!check_transfer("cleat_write", tensor, data, count)) return false;
  const size_t size = size_of_elements(tensor->count);
  int32_t *copy = tensor_mirror(tensor);
  tensor_mark_written(tensor);
  if (copy && size) memcpy(copy, data, size);
  return buffer_write(tensor->ctx, tensor->storage->memory, size_of_elements(tensor->offset), size, data);
}

bool tensor_fill(cleat_tensor *tensor, float value) {
  if (!tensor || !healthy(tensor->ctx)) return false;
  int32_t *copy = tensor_mirror(tensor);
  const int32_t whole = tensor->type == CLEAT_INT32 ? (int32_t)value : 0;
  for (int i = 0; copy && i < tensor->count; i++) copy[i] = whole;
  return buffer_fill(tensor->ctx, tensor->storage->memory, size_of_elements(tensor->offset),
                     size_of_elements(tensor->count), tensor->type == CLEAT_INT32 ? (const void *)&whole : &value);
}

bool cleat_read(const cleat_tensor *tensor, void *data, size_t count) {
  return check_transfer("cleat_read", tensor, data, count) &&
         buffer_read(tensor->ctx, tensor->storage->memory, size_of_elements(tensor->offset),
                     size_of_elements(tensor->count), data);
}

void *tensor_download(const cleat_tensor *tensor) {
  void *data = tensor ? allocate(&tensor->ctx->error, (size_t)tensor->count, ELEMENT_SIZE) : NULL;
  if (data && cleat_read(tensor, data, (size_t)tensor->count)) return data;
  free(data);
  return NULL;
}

float cleat_item(const cleat_tensor *tensor) {
  if (tensor && (tensor->type != CLEAT_FLOAT32 || tensor->count != 1))
    error_set(&tensor->ctx->error, "cleat_item: the tensor %s is not a single float", SHAPE_TEXT(tensor->shape));
  float value = NAN;
  return cleat_read(tensor, &value, 1) ? value : NAN;
}

const int32_t *tensor_integers(const cleat_tensor *tensor) {
  storage *shared = tensor->storage;
  /* An application may write to its own buffer at any time. */
  if (shared->host_copy && !is_borrowed(shared)) return tensor_mirror(tensor);
  if (!shared->host_copy) shared->host_copy = NEW(&tensor->ctx->error, int32_t, shared->capacity);
  if (buffer_read(tensor->ctx, shared->memory, 0, size_of_elements(shared->capacity), shared->host_copy))
    return shared->host_copy + tensor->offset;
  free(shared->host_copy);
  return shared->host_copy = NULL;
}

void tensor_changed_on_device(cleat_tensor *tensor) {
  if (!tensor) return;
  free(tensor->storage->host_copy);
  tensor->storage->host_copy = NULL;
  tensor->storage->host_start = 0;
}
