/* An array as a file stores it, in any of the usual element types. */
#pragma once

#include "base/file.h"
#include "base/shape.h"

typedef enum { ELEMENT_FLOAT, ELEMENT_BFLOAT, ELEMENT_SIGNED, ELEMENT_UNSIGNED, ELEMENT_BOOL } element_kind;

typedef struct {
  element_kind kind;
  size_t size;
  bool big_endian;
} element_type;

/* `data` points into the file's bytes, and may be unaligned. */
typedef struct {
  element_type type;
  shape shape;
  size_t count;
  const uint8_t *data;
  bool column_major; /* as stored; indices still count row by row */
} array;

/* The bytes that the shape needs. */
bool array_measure(error_state *err, const array *a, size_t *size);

/* Sets `count` and `data`, after checking that the shape needs exactly `size` bytes. */
bool array_attach(error_state *err, array *a, const uint8_t *data, size_t size);

/* Adds an axis, after checking the rank and the size. */
bool array_add_axis(error_state *err, array *a, int64_t size);

/* Over memory in the host's byte order. */
array array_over(element_kind kind, size_t element_size, shape s, const void *values);
array array_over_floats(shape s, const float *values);

double array_get(const array *a, size_t index);

void array_copy_floats(const array *a, size_t first, size_t count, float *to);

/* Fails on a value that is not a 32-bit whole number. */
bool array_check_integers(error_state *err, const array *a);

/* Copies that the caller frees.  */
float *array_floats(error_state *err, const array *a);
int32_t *array_integers(error_state *err, const array *a);

static inline bool is_bytes(element_type type) { return type.kind == ELEMENT_UNSIGNED && type.size == 1; }

uint64_t read_unsigned(const uint8_t *data, size_t size, bool big_endian);

/* Writes the low `size` bytes of a value, or 4-byte words, little-endian. */
void write_unsigned(FILE *stream, uint64_t value, size_t size);
void write_words(FILE *stream, const void *words, size_t count);
