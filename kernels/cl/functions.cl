/* Activations, accurate to a few ulp for any input, and passing NaN through. */

enum { IDENTITY, RELU, SIGMOID, TANH }; /* as cleat_activation */

/* exp(x) for x <= 0. CPU drivers call a library for exp, which takes several times as long as this polynomial. */
INLINE floatv exp_negative(floatv x) {
#if WIDTH == 1
  return exp(x);
#else
  const float rounder = 0x1.8p23f; /* adding it leaves the nearest integer in the low bits */
  const floatv bounded = at_least(x, -87.0f);
  const floatv rounded = bounded * M_LOG2E_F + rounder;
  const floatv twos = rounded - rounder;
  const floatv r = (bounded - twos * 0.693359375f) + twos * 2.12194440e-4f;
  floatv p = 1.9875691500e-4f;
  p = p * r + 1.3981999507e-3f;
  p = p * r + 8.3334519073e-3f;
  p = p * r + 4.1665795894e-2f;
  p = p * r + 1.6666665459e-1f;
  p = p * r + 5.0000001201e-1f;
  p = (p * r + 1.0f) * r + 1.0f;
  return x < -87.0f ? 0.0f : p * as_floatv((as_uintv(rounded) + 127u) << 23);
#endif
}

/* log(1 + x) for x from 0 to 1, as the series of 2 atanh(x / (2 + x)). */
INLINE floatv log_one_plus(floatv x) {
  const floatv s = x / (2.0f + x);
  const floatv square = s * s;
  floatv p = 2.0f / 15;
  UNROLLED(term, 7) p = p * square + 2.0f / (13 - 2 * term);
  return p * s;
}

INLINE floatv magnitude(floatv x) { return as_floatv(as_uintv(x) & 0x7fffffffu); }

INLINE floatv softplus(floatv x) { return at_least(x, 0.0f) + log_one_plus(exp_negative(-magnitude(x))); }

INLINE floatv logistic(floatv x) {
  const floatv e = exp_negative(-magnitude(x));
  return (x < 0.0f ? e : 1.0f) / (1.0f + e);
}

INLINE floatv hyperbolic_tangent(floatv x) {
  const floatv size = magnitude(x);
  const floatv e = exp_negative(-2.0f * size);
  const floatv far = (1.0f - e) / (1.0f + e);
  /* Near zero 1 - e cancels, so an odd polynomial takes over. */
  const floatv s = x * x;
  floatv p = -5.70498872745e-3f;
  p = p * s + 2.06390887954e-2f;
  p = p * s - 5.37397155531e-2f;
  p = p * s + 1.33314422036e-1f;
  p = p * s - 3.33332819422e-1f;
  return size < 0.625f ? p * s * x + x : x < 0.0f ? -far : far;
}

INLINE floatv activated(floatv x, int activation) {
  if (activation == IDENTITY) return x;
  if (activation == RELU) return at_least(x, 0.0f);
  return activation == SIGMOID ? logistic(x) : hyperbolic_tangent(x);
}

/* The gradient before the activation, from its output and the gradient after it. */
INLINE floatv before_activation(floatv y, floatv dy, int activation) {
  if (activation == IDENTITY) return dy;
  if (activation == RELU) return y <= 0.0f ? 0.0f : dy;
  return dy * (activation == SIGMOID ? y * (1.0f - y) : 1.0f - y * y);
}
