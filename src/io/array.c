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

bool array_attach(error_state *err, array *a, const uint8_t *data, size_t size) {
  size_t needed;
  if (__builtin_mul_overflow(shape_count(a->shape), a->type.size, &needed) || shape_count(a->shape) == INT64_MAX)
    return FAIL(err, "its shape %s is impossibly large", SHAPE_TEXT(a->shape));
  if (needed != size)
    return FAIL(err, "%s: its shape %s needs %zu bytes of data, and there are %zu",
                needed > size ? "it is truncated" : "it is too long", SHAPE_TEXT(a->shape), needed, size);
  a->count = needed / a->type.size;
  a->data = data;
  return true;
}

array array_over_floats(shape s, const float *values) {
  return (array){
      {ELEMENT_FLOAT, sizeof(float), HOST_IS_BIG_ENDIAN}, s, (size_t)shape_count(s), (const uint8_t *)values};
}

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
  const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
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

double array_get(const array *a, size_t index) {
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

float *array_floats(error_state *err, const array *a) {
  float *values = NEW(err, float, a->count);
  if (values && a->type.kind == ELEMENT_FLOAT && a->type.size == 4 && a->type.big_endian == HOST_IS_BIG_ENDIAN)
    return memcpy(values, a->data, a->count * sizeof *values);
  for (size_t i = 0; values && i < a->count; i++) values[i] = (float)array_get(a, i);
  return values;
}

int32_t *array_integers(error_state *err, const array *a) {
  int32_t *values = NEW(err, int32_t, a->count);
  for (size_t i = 0; values && i < a->count; i++) {
    const double value = array_get(a, i);
    if (value != floor(value) || fabs(value) > INT32_MAX) {
      error_set(err, "element %zu is %g, where a whole number of 32 bits is needed", i, value);
      free(values);
      return NULL;
    }
    values[i] = (int32_t)value;
  }
  return values;
}
