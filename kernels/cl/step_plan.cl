/* The parts of an optimizer step that every rule shares: measuring gradients, and deciding from the measurements. */
#include "common.cl"
#include "reduce.cl"
#include "step.h"
#include "norm.cl"

KERNEL measure_gradients(step_settings settings, IN(step_tensor, tensors), IN(step_chunk, chunks), int first_chunk,
                         IN(float, values), IN(float, gradients), OUT(chunk_sums, sums)) {
  local float shared[GROUP];
  const step_chunk chunk = chunks[first_chunk + GROUP_INDEX];
  values += tensors[chunk.tensor].offset;
  gradients += tensors[chunk.tensor].gradient_offset;
  running_squares clipped = {0.0f, 0.0f, 0.0f, 0.0f};
  floatv unclipped = 0.0f;
  floatv parameters = 0.0f;
  FOR_VECTORS(i, chunk.begin, chunk.end) {
    const floatv g = settings.grad_scale * load(gradients + i, chunk.end - i);
    const floatv p = settings.measures_parameters ? load(values + i, chunk.end - i) : 0.0f;
    add_squares(&clipped, settings.clip_value > 0.0f ? within(g, settings.clip_value) : g);
    unclipped += (g * REDUCE) * (g * REDUCE);
    parameters += p * p;
  }
  const chunk_sums total = {group_squares(clipped, shared), group_sum(unclipped, shared),
                            group_sum(parameters, shared)};
  if (LANE == 0) sums[first_chunk + GROUP_INDEX] = total;
}

INLINE chunk_sums sum_chunks(global const chunk_sums *sums, step_tensor tensor) {
  chunk_sums total = {{0.0f, 0.0f, 0.0f}, 0.0f, 0.0f};
  for (int i = tensor.first_chunk; i < tensor.first_chunk + tensor.chunk_count; i++) {
    total.measured = both_squares(total.measured, sums[i].measured);
    total.unclipped += sums[i].unclipped;
    total.parameters += sums[i].parameters;
  }
  return total;
}

INLINE float scheduled_rate(step_settings s, int step) {
  const int done = step - 1;
  float rate = s.lr / (1.0f + s.lr_decay * done);
  if (s.lr_step > 0) rate *= exp(s.log_lr_gamma * (done / s.lr_step));
  if (step < s.warmup_steps) rate *= (float)step / s.warmup_steps;
  if (s.cosine_steps > 0) {
    const float progress = clamp((float)(done - s.warmup_steps) / (s.cosine_steps - s.warmup_steps), 0.0f, 1.0f);
    rate *= s.cosine_floor + (1.0f - s.cosine_floor) * 0.5f * (1.0f + cospi(progress));
  }
  return rate;
}

INLINE void plan_adam(global tensor_plan *plan, step_settings s) {
  const int update = ++plan->updates;
  const float log_beta = s.log_beta1 + (update - 1) * s.log_beta1_decay;
  plan->beta = exp(log_beta);
  plan->beta_rest = -expm1(log_beta);
  plan->first_correction = -1.0f / expm1(update * s.log_beta1);
  plan->second_correction = -1.0f / expm1(update * s.log_beta2);
}

INLINE factor global_clip(squares all, step_settings s) {
  const scaled_norm norm = norm_of(all);
  if (s.clip_global_power == 1.0f || s.clip_global_norm == 0.0f) return limit_factor(norm, s.clip_global_norm);
  /* Each part is the factor's square root, which stays within range where the power itself might not. */
  const float halved = 0.5f * s.clip_global_power;
  const float root = pow(norm.scaled, halved) / pow(norm.scale, halved);
  const factor change = {sqrt(s.clip_global_norm) / root, sqrt(s.clip_global_norm) / root};
  return change.fine >= 1.0f ? no_change() : change;
}

/* One group. */
KERNEL plan_step(step_settings settings, IN(step_tensor, tensors), int tensor_count, IN(chunk_sums, sums),
                 OUT(tensor_plan, plans), OUT(step_plan, whole)) {
  local float shared[GROUP];
  step_plan step = *whole;
  squares all = {0.0f, 0.0f, 0.0f};
  float unclipped = 0.0f;
  FOR_LANES(t, settings.measured ? tensor_count : 0) {
    const chunk_sums total = sum_chunks(sums, tensors[t]);
    const scaled_norm norm = norm_of(total.measured);
    plans[t].clip = limit_factor(norm, settings.clip_norm);
    all = both_squares(all, exceeds(norm, settings.clip_norm) ? squares_of(settings.clip_norm) : total.measured);
    unclipped += total.unclipped;
  }
  all = lanes_squares(all, shared);
  step.clip = global_clip(all, settings);

  /* Squares that overflow would ruin a rule's state, so they count too, unless clipping tames them. */
  const bool finite =
      isfinite(lanes_sum(unclipped, shared)) && (settings.clip_global_norm > 0.0f || isfinite(all.plain));
  const bool skipped_first = settings.skips_first && step.attempts == 0;
  step.dropped = skipped_first || (settings.skips_nonfinite && !finite);
  step.shrinks = settings.shrinks_nonfinite && !finite;
  step.attempts++;
  step.steps += !step.dropped;
  step.nonfinite_steps += !skipped_first && (step.dropped || step.shrinks);
  step.noise_scale = sqrt(settings.noise_eta / pow((float)step.steps, settings.noise_gamma));
  if (LANE == 0) *whole = step;

  const float rate = scheduled_rate(settings, step.steps);
  FOR_LANES(t, tensor_count) {
    if (settings.measured) {
      const chunk_sums total = sum_chunks(sums, tensors[t]);
      scaled_norm norm = norm_of(total.measured);
      if (exceeds(norm, settings.clip_norm)) norm = norm_of(squares_of(settings.clip_norm));
      plans[t].gradient_norm = step.shrinks ? settings.nonfinite_shrink * sqrt(total.parameters)
                                            : norm.scaled * step.clip.fine * (step.clip.coarse / norm.scale);
    }
    if (step.dropped || tensors[t].chunk_count == 0) continue;
    plans[t].rate = rate * tensors[t].lr_scale;
    plan_adam(plans + t, settings);
  }
}

/* One group. */
KERNEL plan_update_limit(float limit, IN(chunk_sums, sums), int chunk_count, OUT(step_plan, whole)) {
  local float shared[GROUP];
  squares all = {0.0f, 0.0f, 0.0f};
  FOR_LANES(i, chunk_count) all = both_squares(all, sums[i].measured);
  const factor change = limit_factor(norm_of(lanes_squares(all, shared)), limit);
  if (LANE == 0) whole->update_limit = change;
}
