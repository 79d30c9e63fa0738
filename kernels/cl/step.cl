/* An optimizer's update, built for one combination of rule, transforms and constraints. The host defines RULE and
 * EPS_MODE, and each of these as 0 or 1: CENTERED, MOMENTUM, NESTEROV, LR_IN_VELOCITY, CLIP_VALUE, CLIP_NORMS, SHRINK,
 * NOISE, DECAY, DECOUPLED, UPDATE_LIMIT, UNIT_NORMS and ELEMENT_LIMITS. */
#include "common.cl"
#include "random.cl"
#include "reduce.cl"
#include "step.h"
#include "norm.cl"
#include "constrain.cl"
#include "denominator.cl"

#define READ_AHEAD 512 /* elements */
#define USES_SQUARE (RULE != RULE_SGD)
#define USES_AVERAGE (CENTERED || RULE == RULE_ADADELTA || RULE == RULE_ADAM)

/* Everything that one group needs, with the pointers at the start of its tensor. */
typedef struct {
  step_settings settings;
  step_plan step;
  step_tensor tensor;
  tensor_plan plan;
  stream_id stream;
  int begin, end;
  global float *values, *square, *average, *velocity;
  global const float *gradients, *noise;
  bool noise_given;
} chunk_work;

#define STEP_PARAMETERS                                                                                                \
  step_settings settings, IN(step_plan, whole), IN(step_tensor, tensors), IN(tensor_plan, plans),                      \
      IN(step_chunk, chunks), int first_chunk, OUT(float, values), IN(float, gradients), OUT(float, square),           \
      OUT(float, average), OUT(float, velocity), stream_id stream, IN(float, noise), OUT(chunk_sums, sums)

#define FIND_WORK(work)                                                                                                \
  const step_chunk chunk = chunks[first_chunk + GROUP_INDEX];                                                          \
  const int offset = tensors[chunk.tensor].offset, state_offset = tensors[chunk.tensor].state_offset;                  \
  stream.number += chunk.tensor;                                                                                       \
  const chunk_work work = {.settings = settings,                                                                       \
                           .step = *whole,                                                                             \
                           .tensor = tensors[chunk.tensor],                                                            \
                           .plan = plans[chunk.tensor],                                                                \
                           .stream = stream,                                                                           \
                           .begin = chunk.begin,                                                                       \
                           .end = chunk.end,                                                                           \
                           .values = values + offset,                                                                  \
                           .square = square + state_offset,                                                            \
                           .average = average + state_offset,                                                          \
                           .velocity = velocity + state_offset,                                                        \
                           .gradients = gradients + tensors[chunk.tensor].gradient_offset,                             \
                           .noise = noise + offset,                                                                    \
                           .noise_given = HAS(noise)}

/* One vector of the rule's state: the mean or sum of squared gradients, and the mean gradient or AdaDelta's mean
 * squared direction. */
typedef struct {
  floatv square, average;
} rule_state;

INLINE floatv transformed_gradient(const chunk_work *w, floatv p, int i, int available) {
  floatv g = w->settings.grad_scale * load(w->gradients + i, available);
  if (CLIP_VALUE) g = within(g, w->settings.clip_value);
  if (CLIP_NORMS) g = times(times(g, w->plan.clip), w->step.clip);
  if (SHRINK && w->step.shrinks) g = w->settings.nonfinite_shrink * p;
  if (NOISE)
    g += w->step.noise_scale * (w->noise_given ? load(w->noise + i, available)
                                               : standard_normal(w->stream, as_uintv(i + PLACES), w->step.steps));
  return DECAY && !DECOUPLED ? g + w->tensor.weight_decay * p : g;
}

/* Advances `state`, all but AdaDelta's average, which waits for the update limit. */
INLINE floatv direction(const chunk_work *w, floatv p, int i, int available, rule_state *state) {
  const step_settings *s = &w->settings;
  const floatv g = transformed_gradient(w, p, i, available);
  if (RULE == RULE_SGD) return g;
  state->square = load(w->square + i, available);
  if (USES_AVERAGE) state->average = load(w->average + i, available);

  if (RULE == RULE_ADAGRAD) {
    state->square += g * g;
    return g / denominator(state->square, s->eps);
  }
  if (RULE == RULE_ADAM) {
    state->average = w->plan.beta * state->average + w->plan.beta_rest * g;
    state->square = s->beta2 * state->square + s->beta2_rest * g * g;
    return state->average * w->plan.first_correction / denominator(state->square * w->plan.second_correction, s->eps);
  }
  state->square = s->rho * state->square + s->rho_rest * g * g;
  if (RULE == RULE_ADADELTA) return g * sqrt((state->average + s->eps) / (state->square + s->eps));
  if (!CENTERED) return g / denominator(state->square, s->eps);
  state->average = s->rho * state->average + s->rho_rest * g;
  return g / denominator(at_least(state->square - state->average * state->average, 0.0f), s->eps);
}

/* How far the parameter moves. */
INLINE floatv displacement(const chunk_work *w, floatv d, int i, int available) {
  if (!MOMENTUM) return w->plan.rate * d;
  const floatv push = LR_IN_VELOCITY ? w->plan.rate * d : d;
  const floatv velocity = w->settings.momentum * load(w->velocity + i, available) + push;
  store(velocity, w->velocity + i, available);
  const floatv move = NESTEROV ? push + w->settings.momentum * velocity : velocity;
  return LR_IN_VELOCITY ? move : w->plan.rate * move;
}

INLINE floatv updated(const chunk_work *w, int i, int available) {
  look_ahead(w->values + i + READ_AHEAD);
  look_ahead(w->gradients + i + READ_AHEAD);
  if (USES_SQUARE) look_ahead(w->square + i + READ_AHEAD);
  if (USES_AVERAGE) look_ahead(w->average + i + READ_AHEAD);
  floatv p = load(w->values + i, available);
  rule_state state;
  floatv d = direction(w, p, i, available, &state);
  if (UPDATE_LIMIT) d = times(d, w->step.update_limit);
  if (RULE == RULE_ADADELTA) state.average = w->settings.rho * state.average + w->settings.rho_rest * d * d;
  if (USES_SQUARE) store(state.square, w->square + i, available);
  if (USES_AVERAGE) store(state.average, w->average + i, available);
  if (DECAY && DECOUPLED) p *= 1.0f - w->plan.rate * w->tensor.weight_decay;
  return p - displacement(w, d, i, available);
}

/* The update works the directions out again, which costs less than storing them. */
KERNEL measure_directions(STEP_PARAMETERS) {
  local float shared[GROUP];
  FIND_WORK(work);
  running_squares running = {0.0f, 0.0f, 0.0f, 0.0f};
  FOR_VECTORS(i, work.begin, work.end) {
    const int available = work.end - i;
    rule_state state;
    const floatv d = direction(&work, load(work.values + i, available), i, available, &state);
    add_squares(&running, keep_first(d, available, 0.0f));
  }
  const squares total = group_squares(running, shared);
  if (LANE == 0) sums[first_chunk + GROUP_INDEX].measured = total;
}

KERNEL update(STEP_PARAMETERS) {
  FIND_WORK(work);
  const int chunk_end = work.step.dropped ? work.begin : work.end;
#if UNIT_NORMS
  local float shared[GROUP];
  const int unit_length = work.tensor.unit_length > 0 ? work.tensor.unit_length : work.end - work.begin;
  for (int begin = work.begin; begin < chunk_end; begin += unit_length) {
    const int end = begin + unit_length;
    running_squares running = {0.0f, 0.0f, 0.0f, 0.0f};
    FOR_VECTORS(i, begin, end) {
      const floatv p = updated(&work, i, end - i);
      store(p, work.values + i, end - i);
      add_squares(&running, keep_first(p, end - i, 0.0f));
    }
    constrain_unit(work.values, begin, end, group_squares(running, shared), work.tensor.constraints);
  }
#else
  FOR_VECTORS(i, work.begin, chunk_end) {
    const floatv p = updated(&work, i, chunk_end - i);
    store(ELEMENT_LIMITS ? clipped_and_pruned(p, work.tensor.constraints) : p, work.values + i, chunk_end - i);
  }
#endif
}
