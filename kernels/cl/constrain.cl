/* The constraints, for the optimizer's update and for use alone. */

INLINE floatv clipped_and_pruned(floatv p, constraint_set limits) {
  if (limits.clip_param > 0.0f) p = within(p, limits.clip_param);
  if (limits.prune > 0.0f) p = p <= limits.prune && (p >= -limits.prune || (intv)limits.prune_signed != 0) ? 0.0f : p;
  return p;
}

/* Each work-item takes the elements that FOR_VECTORS gives it, so a caller that wrote them that way needs no barrier.
 */
INLINE void constrain_unit(global float *p, int begin, int end, squares sums, constraint_set limits) {
  const scaled_norm norm = norm_of(sums);
  const bool fixed = limits.fixed_norm > 0.0f && norm.scaled != 0.0f;
  if (!fixed && !exceeds(norm, limits.max_norm) && limits.clip_param == 0.0f && limits.prune == 0.0f) return;
  const factor change = fixed ? factor_to_reach(norm, limits.fixed_norm) : limit_factor(norm, limits.max_norm);
  FOR_VECTORS(i, begin, end) store(clipped_and_pruned(times(load(p + i, end - i), change), limits), p + i, end - i);
}
