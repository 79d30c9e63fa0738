#include "io/array.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { HOST_IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ };

bool array_add_axis(error_state *err, array *a, int64_t size) {
  if (a->shape.rank == MAX_RANK) return FAIL(err, "it has more than %d axes", MAX_RANK);
  if (size < 0 || size > INT32_MAX) return FAIL(err, "axis %d has the size %" PRId64, a->shape.rank, size);
  a->shape.dims[a->shape.rank++] = (int)size;
  return true;
}

bool array_measure(error_state *err, const array *a, size_t *size) {
  return (!__builtin_mul_overflow(shape_count(a->shape), a->type.size, size) && *size < INT64_MAX) ||
         FAIL(err, "its shape %s is impossibly large", SHAPE_TEXT(a->shape));
}

bool array_attach(error_state *err, array *a, const uint8_t *data, size_t size) {
  size_t needed;
  if (!array_measure(err, a, &needed)) return false;
  if (needed != size)
    return FAIL(err, "%s: its shape %s needs %zu bytes of data, and there are %zu",
                needed > size ? "it is truncated" : "it is too long", SHAPE_TEXT(a->shape), needed, size);
  a->count = needed / a->type.size;
  a->data = data;
  return true;
}

array array_over(element_kind kind, size_t element_size, shape s, const void *values) {
  const element_type type = {kind, element_size, HOST_IS_BIG_ENDIAN};
  return (array){.type = type, .shape = s, .count = (size_t)shape_count(s), .data = values};
}

array array_over_floats(shape s, const float *values) { return array_over(ELEMENT_FLOAT, sizeof(float), s, values); }

uint64_t read_unsigned(const uint8_t *data, size_t size, bool big_endian) {
  uint64_t value = 0;
  for (size_t i = 0; i < size; i++) value = value << 8 | data[big_endian ? i : size - 1 - i];
  return value;
}

void write_unsigned(FILE *stream, uint64_t value, size_t size) {
  for (size_t i = 0; i < size; i++) fputc((int)(value >> 8 * i & 0xff), stream);
}

void write_words(FILE *stream, const void *words, size_t count) {
  if (!HOST_IS_BIG_ENDIAN) fwrite(words, sizeof(uint32_t), count, stream);
  for (size_t i = 0; HOST_IS_BIG_ENDIAN && i < count; i++)
    write_unsigned(stream, read_unsigned((const uint8_t *)words + 4 * i, 4, true), 4);
}

static double from_half(uint64_t bits) {
  const int exponent = (int)(bits >> 10 & 31);
  const int fraction = (int)(bits & 1023);
  const double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                      : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                     : ldexp(fraction, -24);
  return bits >> 15 ? -size : size;
}

static double from_float_bits(uint64_t bits, size_t size) {
  const union {
    uint64_t bits;
    double value;
  } wide = {bits};
  const union {
    uint32_t bits;
    float value;
  } single = {(uint32_t)bits};
  return size == 8 ? wide.value : size == 4 ? single.value : from_half(bits);
}

static size_t column_major_index(shape s, size_t index) {
  size_t stored = 0;
  for (int axis = s.rank - 1; axis >= 0; index /= (size_t)s.dims[axis--])
    stored = stored * (size_t)s.dims[axis] + index % (size_t)s.dims[axis];
  return stored;
}

double array_get(const array *a, size_t index) {
  if (a->column_major) index = column_major_index(a->shape, index);
  const size_t size = a->type.size;
  const uint64_t bits = read_unsigned(a->data + index * size, size, a->type.big_endian);
  const uint64_t sign = size ? (uint64_t)1 << (8 * size - 1) : 0;
  switch (a->type.kind) {
  case ELEMENT_FLOAT: return from_float_bits(bits, size);
  case ELEMENT_BFLOAT: return from_float_bits(bits << 16, 4);
  case ELEMENT_SIGNED: return (double)(int64_t)((bits ^ sign) - sign);
  case ELEMENT_BOOL: return bits != 0;
  default: return (double)bits;
  }
}

void array_copy_floats(const array *a, size_t first, size_t count, float *to) {
  const bool native = a->type.kind == ELEMENT_FLOAT && a->type.big_endian == HOST_IS_BIG_ENDIAN && !a->column_major;
  if (native && a->type.size == sizeof(float)) {
    memcpy(to, a->data + first * sizeof(float), count * sizeof(float));
  } else if (native && a->type.size == sizeof(double)) {
    for (size_t i = 0; i < count; i++) {
      double value;
      memcpy(&value, a->data + (first + i) * sizeof value, sizeof value);
      to[i] = (float)value;
    }
  } else {
    for (size_t i = 0; i < count; i++) to[i] = (float)array_get(a, first + i);
  }
}

float *array_floats(error_state *err, const array *a) {
  float *values = NEW(err, float, a->count);
  if (values) array_copy_floats(a, 0, a->count, values);
  return values;
}

bool array_check_integers(error_state *err, const array *a) {
  for (size_t i = 0; i < a->count; i++) {
    const double value = array_get(a, i);
    if (value != floor(value) || fabs(value) > INT32_MAX)
      return FAIL(err, "element %zu is %g, where a whole number of 32 bits is needed", i, value);
  }
  return true;
}

int32_t *array_integers(error_state *err, const array *a) {
  int32_t *values = array_check_integers(err, a) ? NEW(err, int32_t, a->count) : NULL;
  for (size_t i = 0; values && i < a->count; i++) values[i] = (int32_t)array_get(a, i);
  return values;
}
