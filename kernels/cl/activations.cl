/* The activations whose gradient needs their input. Those of functions.cl need only their output. */
#include "common.cl"
#include "functions.cl"
#include "activations.h"

/* The chance that a standard normal value is below x. A CPU driver's erf takes one element at a time, so this is the
 * Chebyshev fit to erfc of Press et al., Numerical Recipes, whose relative error is below 1.2e-7. */
INLINE floatv normal_below(floatv x) {
  const floatv z = magnitude(x) * M_SQRT1_2_F;
  const floatv t = 1.0f / (1.0f + 0.5f * z);
  floatv p = 0.17087277f;
  p = p * t - 0.82215223f;
  p = p * t + 1.48851587f;
  p = p * t - 1.13520398f;
  p = p * t + 0.27886807f;
  p = p * t - 0.18628806f;
  p = p * t + 0.09678418f;
  p = p * t + 0.37409196f;
  p = p * t + 1.00002368f;
  p = p * t - 1.26551223f;
  const floatv tail = 0.5f * t * exp_negative(p - z * z);
  return x < 0.0f ? tail : 1.0f - tail;
}

INLINE floatv normal_density(floatv x) { return 0.5f * M_2_SQRTPI_F * M_SQRT1_2_F * exp_negative(-0.5f * x * x); }

INLINE floatv relu6(floatv x) { return at_most(at_least(x, 0.0f), 6.0f); }
INLINE floatv hard_sigmoid(floatv x) { return relu6(x + 3.0f) / 6.0f; }

INLINE floatv value_at(activation_function f, floatv x) {
  if (f.kind == GELU) return x * normal_below(x);
  if (f.kind == SILU) return x * logistic(x);
  if (f.kind == LEAKY_RELU) return x > 0.0f ? x : f.slope * x;
  if (f.kind == RELU6) return relu6(x);
  return f.kind == HARDSWISH ? x * hard_sigmoid(x) : hard_sigmoid(x);
}

/* At a corner it is PyTorch's choice. */
INLINE floatv slope_at(activation_function f, floatv x) {
  const floatv zero = 0.0f;
  const floatv one = 1.0f;
  if (f.kind == GELU) return normal_below(x) + x * normal_density(x);
  if (f.kind == SILU) {
    const floatv gate = logistic(x);
    return gate * (1.0f + x * (1.0f - gate));
  }
  if (f.kind == LEAKY_RELU) return x > 0.0f ? one : f.slope;
  if (f.kind == RELU6) return x <= 0.0f || x >= 6.0f ? zero : one;
  if (f.kind == HARDSIGMOID) return magnitude(x) >= 3.0f ? zero : one / 6.0f;
  return x <= -3.0f ? zero : x >= 3.0f ? one : x / 3.0f + 0.5f;
}

KERNEL apply_activation(IN(float, x), OUT(float, y), activation_function f, int count) {
  SEEK(x), SEEK(y);
  FOR_ELEMENTS(i, count) store(value_at(f, load(x + i, count - i)), y + i, count - i);
}

KERNEL apply_activation_backward(IN(float, x), IN(float, dy), SINK(dx), activation_function f, int count) {
  SEEK(x), SEEK(dy), SEEK(dx);
  FOR_ELEMENTS(i, count) SINK_STORE(load(dy + i, count - i) * slope_at(f, load(x + i, count - i)), dx, i, count - i);
}
