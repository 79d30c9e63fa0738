/* The sizes of an array's axes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
  MAX_RANK = 8,
  /* Kernels index with 32 bits. The margin lets a loop step past the end without overflow. */
  MAX_ELEMENTS = 0x7f000000,
};

typedef struct {
  int rank;
  int dims[MAX_RANK];
} shape;

#define SHAPE(...) ((shape){(int)(sizeof((int[]){__VA_ARGS__}) / sizeof(int)), {__VA_ARGS__}})
#define SCALAR_SHAPE ((shape){0})

/* The product of axes `from` to `to - 1`, or INT64_MAX if that overflows. */
int64_t shape_product(shape s, int from, int to);

static inline int64_t shape_count(shape s) { return shape_product(s, 0, s.rank); }
static inline int last_dim(shape s) { return s.rank ? s.dims[s.rank - 1] : 1; }

static inline shape with_dim(shape s, int axis, int size) {
  s.dims[axis] = size;
  return s;
}

/* Between an example's shape and a batch's. An example has fewer than MAX_RANK axes. */
shape with_batch(shape example, int count);
shape without_batch(shape batch);

/* Works out a size of -1, and says whether the shape then has `count` elements. */
bool fit_shape(shape *s, int64_t count);

bool same_shape(shape a, shape b);

/* Whether they differ only by axes of size 1, or one is the other flattened. */
bool same_elements(shape a, shape b);

typedef struct {
  char text[13 * MAX_RANK + 3];
} shape_label;

/* Such as "[128, 784]"; lives until the end of the calling statement. */
shape_label label_shape(shape s);
#define SHAPE_TEXT(s) (label_shape(s).text)
