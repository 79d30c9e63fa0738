/* The inside of a tensor: shared storage, an offset into it, and a shape. */
#pragma once

#include "base/shape.h"
#include "runtime/launch.h"

#include <cleat/tensor.h>

enum { ELEMENT_SIZE = 4 };

#define ELEMENTS_IN(type) ((int)(sizeof(type) / ELEMENT_SIZE))

static inline size_t size_of_elements(int count) { return (size_t)count * ELEMENT_SIZE; }

typedef struct {
  buffer *memory;
  int references;
  int capacity;        /* in elements */
  int32_t *host_copy;  /* of integers, so that labels and lengths are checked without waiting for the device */
  int host_start;      /* the element that the copy begins with; those before it are floats */
  uint64_t written_at; /* the stamp of the last write over all of it */
} storage;

/* Counts the backward passes that have reached a set of parameters since its last step. */
typedef struct {
  uint64_t latest_pass;
  int count;
} micro_batches;

struct cleat_tensor {
  cleat_context *ctx;
  int references;
  owned held; /* in use only while a caller of cleat_tensor_create holds the tensor */

  cleat_type type;
  shape shape;
  int count;
  storage *storage;
  int offset;
  uint64_t written_at; /* the stamp of the last write over it, or a reshaped view of it */

  cleat_tensor *lengths; /* [B], or NULL if nothing is padding */
  int length_axis;

  cleat_tensor *gradient_owner; /* the tensor that this one is a reshaped view of, or NULL */
  cleat_tensor *gradient;
  bool needs_gradient, has_gradient, keeps_gradient;
  uint64_t gradient_pass;       /* the last backward pass to write it */
  micro_batches *micro_batches; /* of a parameter */
};

static inline bool is_borrowed(const storage *s) { return s->memory && s->memory->life == BUFFER_BORROWED; }

/* Empty storage with one reference. */
storage *storage_create(cleat_context *ctx);
void storage_release(cleat_context *ctx, storage *released);

/* Moves long-lived storage to a buffer of exactly `capacity` elements, keeping the contents that fit. Borrowed
 * storage stays where it is. */
bool storage_resize(cleat_context *ctx, storage *resized, int capacity);

/* Grows it, if need be, to `capacity` elements, and sets the new ones to `value`. */
bool storage_extend(cleat_context *ctx, storage *extended, int capacity, float value);

/* These return a tensor with one reference. A new one's contents are undefined. */
cleat_tensor *tensor_new(cleat_context *ctx, cleat_type type, shape s);
cleat_tensor *tensor_new_lasting(cleat_context *ctx, cleat_type type, shape s);
cleat_tensor *tensor_from_host(cleat_context *ctx, cleat_type type, shape s, const void *data);
cleat_tensor *tensor_over(cleat_context *ctx, storage *shared, int offset, cleat_type type, shape s);
cleat_tensor *tensor_view(const cleat_tensor *base, int offset, shape s);

/* Both accept NULL. */
cleat_tensor *tensor_retain(cleat_tensor *tensor);
void tensor_release(cleat_tensor *tensor);

/* Makes a tensor's one reference the caller's, to be given back by cleat_tensor_destroy. Accepts NULL. */
cleat_tensor *tensor_hand_over(cleat_tensor *tensor);

/* Checks a caller's shape. */
bool make_shape(error_state *err, int rank, const int *dims, shape *made);
bool check_size(error_state *err, shape s);

bool check_type(error_state *err, cleat_type type);

/* Checks that there is no error yet, and that a call's argument is present, on the context and of the right type. */
bool check_tensor(cleat_context *ctx, const char *call, const char *name, const cleat_tensor *x, cleat_type type);
bool check_shape(const char *call, const char *name, const cleat_tensor *x, shape s);

/* Turns a negative axis into its position, and checks the range. */
bool resolve_axis(error_state *err, shape s, int *axis);

/* The same for a caller's list, in which no axis may come twice. */
bool resolve_axes(error_state *err, const char *op, shape s, int count, const int *axes, int resolved[MAX_RANK]);

void tensor_set_lengths(cleat_tensor *tensor, cleat_tensor *lengths, int axis);

/* For every write to a tensor that an op may have read. Accepts NULL. */
void tensor_mark_written(cleat_tensor *tensor);
bool tensor_written_after(const cleat_tensor *tensor, uint64_t stamp);

bool tensor_fill(cleat_tensor *tensor, float value);

/* An int32 tensor's values. Waits for the device only if they may have changed there. */
const int32_t *tensor_integers(const cleat_tensor *tensor);
void tensor_changed_on_device(cleat_tensor *tensor);

/* Where the host keeps an int32 tensor's values, for a caller that works out there what it writes on the device. The
 * tensor must be the whole of its storage, unless the storage has a copy already. */
int32_t *tensor_mirror(const cleat_tensor *tensor);

/* One upload of 4-byte words, to be viewed as several tensors: floats, and from `first_integer` on, integers. */
cleat_tensor *tensor_from_words(cleat_context *ctx, const void *words, int count, int first_integer);

/* A copy of the elements, which the caller frees. */
void *tensor_download(const cleat_tensor *tensor);

/* Whether a kernel may read it as aligned vectors of that many elements. An application's buffer may start anywhere. */
static inline bool is_aligned_to(const cleat_tensor *tensor, int elements) {
  return !is_borrowed(tensor->storage) && tensor->offset % elements == 0;
}

/* A tensor from its element `first` on. A NULL tensor is absent to the kernel. */
static inline argument shifted_arg(const cleat_tensor *tensor, int first) {
  return tensor ? view_arg(tensor->storage->memory, tensor->offset + first) : view_arg(NULL, 0);
}

static inline argument tensor_arg(const cleat_tensor *tensor) { return shifted_arg(tensor, 0); }
