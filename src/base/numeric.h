/* Small arithmetic that C leaves out. */
#pragma once

#include <math.h>
#include <stdbool.h>

#define PI 3.14159265358979323846

static inline int min_int(int a, int b) { return a < b ? a : b; }
static inline int max_int(int a, int b) { return a > b ? a : b; }
static inline int clamp_int(int value, int low, int high) { return min_int(max_int(value, low), high); }
static inline int divide_up(int count, int divisor) { return count / divisor + (count % divisor > 0); }
static inline int round_up(int count, int multiple) { return divide_up(count, multiple) * multiple; }

static inline bool all_finite(const float *values, int count) {
  for (int i = 0; i < count; i++)
    if (!isfinite(values[i])) return false;
  return true;
}
