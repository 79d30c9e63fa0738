/* Small arithmetic that C leaves out. */
#pragma once

#include <math.h>
#include <stdbool.h>

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "cleat relies on NaN and infinity; build it without -ffast-math"
#endif

#define PI 3.14159265358979323846

static inline int min_int(int a, int b) { return a < b ? a : b; }
static inline int max_int(int a, int b) { return a > b ? a : b; }
static inline int clamp_int(int value, int low, int high) { return min_int(max_int(value, low), high); }
static inline int divide_up(int count, int by) { return count / by + (count % by > 0); }
static inline int round_up(int count, int multiple) { return divide_up(count, multiple) * multiple; }

static inline bool all_finite(const float *values, int count) {
  for (int i = 0; i < count; i++)
    if (!isfinite(values[i])) return false;
  return true;
}

/* Sorts a few values, and gives the middle one. */
static inline double median(double *values, int count) {
  for (int i = 1; i < count; i++)
    for (int j = i; j > 0 && values[j] < values[j - 1]; j--) {
      const double larger = values[j - 1];
      values[j - 1] = values[j];
      values[j] = larger;
    }
  return values[count / 2];
}

typedef struct {
  int first, count;
} range;

/* One of `parts` consecutive ranges that cover `total` things. The first ones take any remainder. */
static inline range part_of(int total, int part, int parts) {
  return (range){total / parts * part + min_int(part, total % parts), total / parts + (part < total % parts)};
}
