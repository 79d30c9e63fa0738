/* Batch normalization, built for one variant. The host defines SCALE and ACTIVATION, and PLANES, GIVEN and SLICED as 0
 * or 1.
 *
 * With enough channels to fill the device, a group owns its channels outright: each pass is one launch, whose later
 * sweeps find the channel in cache. Otherwise channels are SLICED between groups, and a first launch sums each slice.
 */
#include "common.cl"
#include "columns.cl"
#include "functions.cl"
#include "reduce.cl"
#include "batchnorm_layout.cl"
#include "batchnorm_terms.cl"

INLINE channel_moments measure_about(floatv centre, LAID_OUT(x), float inverse_count, SHARED_TYPE *shared) {
  floatv offsets = 0.0f;
  floatv squares = 0.0f;
  FOR_RUNS(run) {
    const int start = RUN_START(run);
    const int filled = FILLED_IN(run);
    floatv run_offsets = 0.0f, run_squares = 0.0f; /* summing in two stages keeps a long channel accurate */
    FOR_POSITIONS(j, run, filled) {
      look_to_next_run(x + POSITION(start, j));
      const floatv offset =
          keep_first(load(x + POSITION(start, j), WITHIN(j, filled)) - centre, WITHIN(j, filled), 0.0f);
      run_offsets += offset;
      run_squares += offset * offset;
    }
    offsets += run_offsets;
    squares += run_squares;
  }
  return refined(centre, offsets, squares, inverse_count, shared);
}

/* Squares must be centred near the mean. Any one value usually lies near enough, and then one sweep will do. A block of
 * columns always takes two, since its work-items must agree. */
INLINE channel_moments measure(LAID_OUT(x), float inverse_count, SHARED_TYPE *shared) {
  const int first = SLICE_EDGE(0);
  const int filled = first < layout.runs ? FILLED_IN(first) : 0;
  channel_moments m = {PLANES && filled > 0 ? x[RUN_START(first) + filled / 2] : 0.0f, 0.0f, 0.0f};
  for (int sweep = 0; sweep < 2; sweep++) {
    m = measure_about(m.mean + m.remainder, PASS_LAID_OUT(x), inverse_count, shared);
    const vector_parts spare = {4.0f * m.variance - m.remainder * m.remainder};
    if (PLANES && spare.elements[0] >= 0.0f) break;
  }
  return m;
}

KERNEL measure_slices(LAID_OUT(x), OUT(float, slices)) {
  SHARED_TYPE shared[GROUP];
  SEEK(x), SEEK(lengths), SEEK(slices);
  float positions = 0.0f;
  FOR_LANES(i, SLICE_EDGE(1) - SLICE_EDGE(0)) positions += FILLED_IN((SLICE_EDGE(0) + i));
  const float count = lanes_sum(positions, (local float *)shared);
  const channel_moments m = measure(PASS_LAID_OUT(x), 1.0f / max(count, 1.0f), shared);
  slice_store(m.mean, slices, MEAN);
  slice_store(m.remainder, slices, MEAN_REMAINDER);
  slice_store(m.variance, slices, VARIANCE);
  slice_store((floatv)count, slices, COUNT);
}

KERNEL normalize_batch(NORMALIZED_INPUT, IN(float, slices), IN(float, given_mean), IN(float, given_variance),
                       OUT(float, moments), OUT(float, y)) {
  SHARED_TYPE shared[GROUP];
  SEEK(x), SEEK(lengths), SEEK(weight), SEEK(bias), SEEK(slices), SEEK(given_mean), SEEK(given_variance);
  SEEK(moments), SEEK(y);
#if GIVEN
  const channel_moments m = {channel_load(given_mean), 0.0f, channel_load(given_variance)};
#elif SLICED
  const channel_moments m = combine(slices, layout, inverse_count, shared);
#else
  const channel_moments m = measure(PASS_LAID_OUT(x), inverse_count, shared);
#endif
  save_moments(m, moments, layout);

  const channel_terms c = terms_of(m, layout, weight, bias, eps);
  FOR_RUNS(run) {
    const int start = RUN_START(run);
    const int filled = FILLED_IN(run);
    FOR_POSITIONS(j, run, LENGTH_OF(run)) {
      const int at = POSITION(start, j);
      look_to_next_run(x + at);
      look_to_next_run(y + at);
      const floatv value = output(standardized(load(x + at, WITHIN(j, filled)), c), c);
      store(keep_first(value, WITHIN(j, filled), 0.0f), y + at, WITHIN(j, LENGTH_OF(run)));
    }
  }
}

/* Adds this work-item's part of the gradient's sums. */
INLINE void sum_gradient(LAID_OUT(x), global const float *dy, channel_terms c, floatv *plain, floatv *weighted) {
  FOR_RUNS(run) {
    const int start = RUN_START(run);
    const int filled = FILLED_IN(run);
    floatv run_plain = 0.0f;
    floatv run_weighted = 0.0f;
    FOR_POSITIONS(j, run, filled) {
      const int at = POSITION(start, j);
      look_to_next_run(x + at);
      look_to_next_run(dy + at);
      const floatv standard = standardized(load(x + at, WITHIN(j, filled)), c);
      const floatv d = gradient_at(dy + at, WITHIN(j, filled), standard, c);
      run_plain += d;
      run_weighted += d * standard;
    }
    *plain += run_plain;
    *weighted += run_weighted;
  }
}

KERNEL sum_slices_backward(NORMALIZED_INPUT, IN(float, moments), IN(float, dy), OUT(float, slices)) {
  SHARED_TYPE shared[GROUP];
  SEEK(x), SEEK(lengths), SEEK(weight), SEEK(bias), SEEK(moments), SEEK(dy), SEEK(slices);
  floatv plain = 0.0f;
  floatv weighted = 0.0f;
  sum_gradient(PASS_LAID_OUT(x), dy, saved_terms(moments, layout, weight, bias, eps), &plain, &weighted);
  plain = channel_sum(plain, shared);
  weighted = channel_sum(weighted, shared);
  slice_store(plain, slices, PLAIN);
  slice_store(weighted, slices, WEIGHTED);
}

KERNEL normalize_backward(NORMALIZED_INPUT, IN(float, moments), IN(float, dy), IN(float, slices), SINK(dx),
                          SINK(dweight), SINK(dbias)) {
  SHARED_TYPE shared[GROUP];
  SEEK(x), SEEK(lengths), SEEK(weight), SEEK(bias), SEEK(moments), SEEK(dy), SEEK(slices);
  SEEK(dx), SEEK(dweight), SEEK(dbias);
  const channel_terms c = saved_terms(moments, layout, weight, bias, eps);
  floatv plain = 0.0f;
  floatv weighted = 0.0f;
#if SLICED
  add_slices(slices, layout, &plain, &weighted);
#else
  sum_gradient(PASS_LAID_OUT(x), dy, c, &plain, &weighted);
#endif
  plain = channel_sum(plain, shared);
  weighted = channel_sum(weighted, shared);
  STORE_AFFINE_GRADIENTS(c, plain, weighted);
  if (!HAS(dx)) return;

  FOR_RUNS(run) {
    const int start = RUN_START(run);
    const int filled = FILLED_IN(run);
    FOR_POSITIONS(j, run, LENGTH_OF(run)) {
      const int at = POSITION(start, j);
      look_to_next_run(x + at);
      look_to_next_run(dy + at);
      look_to_next_run(dx + at);
      const floatv standard = standardized(load(x + at, WITHIN(j, filled)), c);
      const floatv d = gradient_at(dy + at, WITHIN(j, filled), standard, c);
      SINK_STORE(keep_first(input_gradient(d, standard, c, inverse_count, plain, weighted), WITHIN(j, filled), 0.0f),
                 dx, at, WITHIN(j, LENGTH_OF(run)));
    }
  }
}

/* One group, since one channel that is not finite holds back all of them. */
KERNEL update_running(IN(float, moments), int channels, float unbias, OUT(float, mean), OUT(float, variance),
                      OUT(int, count), int cumulative, float momentum) {
  local float shared[GROUP];
  SEEK(moments), SEEK(mean), SEEK(variance), SEEK(count);
  const int batches = HAS(count) ? *count + 1 : 0;
  floatv poison = 0.0f;
  FOR_VECTORS(i, 0, channels)
    poison += 0.0f * load(moments + MEAN * channels + i, channels - i) +
              0.0f * (unbias * load(moments + VARIANCE * channels + i, channels - i));
  if (group_sum(poison, shared) != 0.0f) return;

  if (HAS(count) && LANE == 0) *count = batches;
  const float k = cumulative ? 1.0f / batches : momentum;
  FOR_VECTORS(i, 0, channels) {
    const int n = channels - i;
    const floatv batch_mean = load(moments + MEAN * channels + i, n) + load(moments + MEAN_REMAINDER * channels + i, n);
    store((1.0f - k) * load(mean + i, n) + k * batch_mean, mean + i, n);
    store((1.0f - k) * load(variance + i, n) + k * unbias * load(moments + VARIANCE * channels + i, n), variance + i,
          n);
  }
}
