/* What the adaptive rules divide by. The host defines EPS_MODE. */

enum { EPS_OUTSIDE, EPS_INSIDE, EPS_FLOOR }; /* as cleat_eps_mode */

INLINE floatv denominator(floatv v, float eps) {
  return EPS_MODE == EPS_OUTSIDE ? sqrt(v) + eps : EPS_MODE == EPS_INSIDE ? sqrt(v + eps) : at_least(sqrt(v), eps);
}
