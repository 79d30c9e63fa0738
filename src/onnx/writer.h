/* Building an ONNX graph, a node at a time. It knows nothing of cleat's layers.
 *
 * A value is its name, which lasts as long as the writer. After an error every call does nothing and returns NULL. */
#pragma once

#include "base/memory.h"
#include "base/shape.h"

#include <onnx.pb-c.h>

typedef struct {
  error_state *err;
  const char *scope; /* which begins the names of new values */
  LIST(void *) blocks;
  LIST(Onnx__Node *) nodes;
  LIST(Onnx__Tensor *) initializers;
  LIST(Onnx__ValueInfo *) inputs;
  LIST(Onnx__ValueInfo *) outputs;
  LIST(Onnx__Property *) metadata;
} onnx_writer;

void writer_clear(onnx_writer *w);

/* Takes memory, which may be NULL, to be freed with the writer. */
void *writer_keep(onnx_writer *w, void *memory);

bool writer_save(onnx_writer *w, const char *path);

/* The first output of a new node. An input of "" is left out. */
const char *add_node(onnx_writer *w, const char *op, const char *const *inputs, int count);
#define NODE(w, op, ...) add_node(w, op, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

/* These add to the latest node. */
const char *add_second_output(onnx_writer *w);
void set_int(onnx_writer *w, const char *name, int value);
void set_ints(onnx_writer *w, const char *name, const int *values, int count);
void set_real(onnx_writer *w, const char *name, double value);
void set_reals(onnx_writer *w, const char *name, const float *values, int count);
void set_text(onnx_writer *w, const char *name, const char *text);
void set_texts(onnx_writer *w, const char *name, const char *const *texts, int count);

#define INTS(...) (int[]){__VA_ARGS__}, COUNT_OF(((int[]){__VA_ARGS__}))

/* Constants. This one takes the values. */
const char *add_floats(onnx_writer *w, shape s, float *values);
const char *add_real(onnx_writer *w, double value);
const char *add_int(onnx_writer *w, int value);
const char *add_ints(onnx_writer *w, const int *values, int count);

/* Shorthands for one node each. */
const char *cast(onnx_writer *w, const char *x, Onnx__ElementType type);
const char *transpose(onnx_writer *w, const char *x, const int *axes, int rank);
const char *swap_axes(onnx_writer *w, const char *x, int rank, int first, int second);
const char *gather(onnx_writer *w, const char *x, int axis, const char *indices);
const char *concatenate(onnx_writer *w, int axis, const char *const *parts, int count);

/* A size of 0 stays as it is, and one of -1 is worked out. */
const char *reshape(onnx_writer *w, const char *x, const int *dims, int rank);

/* 0, 1 and so on, for each position along an axis. */
const char *count_along(onnx_writer *w, const char *x, int axis);

/* An axis with a name has any size. */
typedef struct {
  Onnx__ElementType element;
  shape shape;
  const char *axis_names[MAX_RANK];
} value_type;

const char *add_input(onnx_writer *w, const char *name, const value_type *type);
void add_output(onnx_writer *w, const char *name, const value_type *type, const char *x);
void add_metadata(onnx_writer *w, const char *key, const char *value);
