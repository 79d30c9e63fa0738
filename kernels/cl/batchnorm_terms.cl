/* A channel's moments, and what batch normalization makes of them. The host defines SCALE and ACTIVATION. */

enum { SCALE_LINEAR, SCALE_EXP, SCALE_NONE }; /* as cleat_batchnorm_scale */
#define EXP_RATE 0.2f

/* The rows of `moments`. The mean is kept as a sum of two floats, since one cannot place it closely enough when it is
 * hundreds of standard deviations from zero. A slice's moments have its count of values too. */
enum { MEAN, MEAN_REMAINDER, VARIANCE, COUNT };

/* The rows of a slice's sums going backward. */
enum { PLAIN, WEIGHTED };

typedef struct {
  floatv mean, remainder, variance;
} channel_moments;

typedef struct {
  floatv mean, mean_remainder, inverse_std, gamma, bias;
} channel_terms;

/* A variance that has overflowed gives NaN, where 0 would silence the channel unnoticed. */
INLINE floatv inverse_root(floatv x) { return 1.0f / sqrt(x) + 0.0f * x; }

INLINE channel_terms terms_of(channel_moments m, channel_layout layout, global const float *weight,
                              global const float *bias, float eps) {
  const floatv gamma = SCALE == SCALE_NONE ? 1.0f : channel_load(weight);
  const channel_terms c = {m.mean, m.remainder, inverse_root(m.variance + eps),
                           SCALE == SCALE_EXP ? exp(EXP_RATE * gamma) : gamma,
                           SCALE == SCALE_NONE ? 0.0f : channel_load(bias)};
  return c;
}

INLINE floatv standardized(floatv x, channel_terms c) { return ((x - c.mean) - c.mean_remainder) * c.inverse_std; }
INLINE floatv output(floatv standard, channel_terms c) { return activated(c.gamma * standard + c.bias, ACTIVATION); }

/* From the sums of the offsets from a rough mean, and of their squares. */
INLINE channel_moments refined(floatv mean, floatv offsets, floatv squares, float inverse_count, SHARED_TYPE *shared) {
  const floatv remainder = inverse_count * channel_sum(offsets, shared);
  const channel_moments m = {mean, remainder,
                             at_least(inverse_count * channel_sum(squares, shared) - remainder * remainder, 0.0f)};
  return m;
}

INLINE channel_moments combine(global const float *slices, channel_layout layout, float inverse_count,
                               SHARED_TYPE *shared) {
  floatv sum = 0.0f;
  floatv offsets = 0.0f;
  floatv squares = 0.0f;
  FOR_SLICES(s)
    sum += slice_load(slices, COUNT, s) * (slice_load(slices, MEAN, s) + slice_load(slices, MEAN_REMAINDER, s));
  const floatv mean = inverse_count * channel_sum(sum, shared);
  FOR_SLICES(s) {
    const floatv count = slice_load(slices, COUNT, s);
    const floatv offset =
        count > 0.0f ? (slice_load(slices, MEAN, s) - mean) + slice_load(slices, MEAN_REMAINDER, s) : 0.0f;
    offsets += count * offset;
    squares += count * (slice_load(slices, VARIANCE, s) + offset * offset);
  }
  return refined(mean, offsets, squares, inverse_count, shared);
}

INLINE void save_moments(channel_moments m, global float *moments, channel_layout layout) {
  channel_store(m.mean, moments + MEAN * layout.channels, false);
  channel_store(m.remainder, moments + MEAN_REMAINDER * layout.channels, false);
  channel_store(m.variance, moments + VARIANCE * layout.channels, false);
}

INLINE channel_terms saved_terms(global const float *moments, channel_layout layout, global const float *weight,
                                 global const float *bias, float eps) {
  const channel_moments m = {channel_load(moments + MEAN * layout.channels),
                             channel_load(moments + MEAN_REMAINDER * layout.channels),
                             channel_load(moments + VARIANCE * layout.channels)};
  return terms_of(m, layout, weight, bias, eps);
}

/* The activation's output is worked out again, which costs less than reading it. */
INLINE floatv gradient_at(global const float *dy, int available, floatv standard, channel_terms c) {
  return keep_first(before_activation(output(standard, c), load(dy, available), ACTIVATION), available, 0.0f);
}

/* Adds this work-item's part of the slices' sums of the gradient. */
INLINE void add_slices(global const float *slices, channel_layout layout, floatv *plain, floatv *weighted) {
  FOR_SLICES(s) {
    *plain += slice_load(slices, PLAIN, s);
    *weighted += slice_load(slices, WEIGHTED, s);
  }
}

/* From the whole channel's sums of the gradient, plain and weighted by the standardized input. */
#define STORE_AFFINE_GRADIENTS(c, plain, weighted)                                                                     \
  do {                                                                                                                 \
    if (HAS(dbias)) channel_store(plain, dbias, dbias_adds);                                                           \
    if (HAS(dweight))                                                                                                  \
      channel_store(SCALE == SCALE_EXP ? EXP_RATE * c.gamma * weighted : weighted, dweight, dweight_adds);             \
  } while (0)

INLINE floatv input_gradient(floatv d, floatv standard, channel_terms c, float inverse_count, floatv plain,
                             floatv weighted) {
  if (!GIVEN) d = (d - inverse_count * plain) - standard * (inverse_count * weighted);
  return c.gamma * c.inverse_std * d;
}

#define NORMALIZED_INPUT LAID_OUT(x), IN(float, weight), IN(float, bias), float eps, float inverse_count
