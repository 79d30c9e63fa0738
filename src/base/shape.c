#include "base/shape.h"

#include "base/text.h"

int64_t shape_product(shape s, int from, int to) {
  int64_t product = 1;
  for (int axis = from; axis < to; axis++)
    if (__builtin_mul_overflow(product, (int64_t)s.dims[axis], &product)) product = INT64_MAX;
  return product;
}

shape with_batch(shape example, int count) {
  shape batch = {example.rank + 1, {count}};
  memcpy(batch.dims + 1, example.dims, (size_t)example.rank * sizeof(int));
  return batch;
}

shape without_batch(shape batch) {
  shape example = {.rank = batch.rank - 1};
  memcpy(example.dims, batch.dims + 1, (size_t)example.rank * sizeof(int));
  return example;
}

bool fit_shape(shape *s, int64_t count) {
  for (int axis = 0; axis < s->rank; axis++) {
    const int64_t others = shape_count(with_dim(*s, axis, 1));
    if (s->dims[axis] == -1 && others > 0) s->dims[axis] = (int)(count / others);
    if (s->dims[axis] < 0) return false;
  }
  return shape_count(*s) == count;
}

bool same_shape(shape a, shape b) {
  return a.rank == b.rank && memcmp(a.dims, b.dims, (size_t)a.rank * sizeof a.dims[0]) == 0;
}

shape_label label_shape(shape s) {
  shape_label label = {"["};
  for (int axis = 0; axis < s.rank; axis++)
    append_text(label.text, sizeof label.text, "%s%d", axis ? ", " : "", s.dims[axis]);
  append_text(label.text, sizeof label.text, "]");
  return label;
}

static shape without_ones(shape s) {
  shape squeezed = {0};
  for (int axis = 0; axis < s.rank; axis++)
    if (s.dims[axis] != 1) squeezed.dims[squeezed.rank++] = s.dims[axis];
  return squeezed;
}

bool same_elements(shape a, shape b) {
  if (same_shape(without_ones(a), without_ones(b))) return true;
  return shape_count(a) == shape_count(b) && (a.rank == 1 || b.rank == 1);
}
