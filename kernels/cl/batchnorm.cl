/* Batch normalization, built for one variant. The host defines SCALE and ACTIVATION, and PLANES and GIVEN as 0 or 1.
 *
 * A group owns its channels outright: one if they lie in planes, or a block if they are the last axis. So each pass is
 * a single launch, and on a CPU its later sweeps find the channel in cache. */
#include "common.cl"
#include "columns.cl"
#include "functions.cl"
#include "reduce.cl"

enum { SCALE_LINEAR, SCALE_EXP, SCALE_NONE }; /* as cleat_batchnorm_scale */
#define EXP_RATE 0.2f

/* The rows of `moments`. The mean is kept as a sum of two floats, since one cannot place it closely enough when it is
 * hundreds of standard deviations from zero. */
enum { MEAN, MEAN_REMAINDER, VARIANCE };

/* A channel is `runs` runs of `run_length` positions, of which lengths[example] * step are not padding. */
typedef struct {
  int channels, runs, runs_per_example, run_length, step;
  int positions; /* in all, which may cut the last run short */
} channel_layout;

#define FOR_RUNS(run) for (int run = 0; run < layout.runs; run++)
#define LENGTH_OF(run) min(layout.run_length, layout.positions - run * layout.run_length)
#define FILLED_IN(run) (HAS(lengths) ? lengths[run / layout.runs_per_example] * layout.step : LENGTH_OF(run))

/* In FOR_POSITIONS(j, end), a vector starts at POSITION(run, j), and WITHIN(j, end) of its elements lie before `end`.
 */
#if PLANES
#define FOR_POSITIONS(j, end) FOR_VECTORS(j, 0, end)
#define RUN_START(run)                                                                                                 \
  (((run / layout.runs_per_example * layout.channels + GROUP_INDEX) * layout.runs_per_example +                        \
    run % layout.runs_per_example) *                                                                                   \
   layout.run_length)
#define POSITION(start, j) (start + j)
#define WITHIN(j, end) (end - j)
#define SHARED_MEMORY(name) local float name[GROUP]
#define channel_sum(value, shared) ((floatv)group_sum(value, shared))
#define channel_load(p) ((floatv)(*((p) + GROUP_INDEX)))
#define channel_store(value, p, add) store_or_add(value, (p) + GROUP_INDEX, LANE == 0, add)
#else
#define FOR_POSITIONS(j, end) FOR_COLUMN_ROWS(j, 0, end)
#define RUN_START(run) (run * layout.run_length * layout.channels + FIRST_COLUMN)
#define POSITION(start, j) (start + j * layout.channels)
#define WITHIN(j, end) (j < end ? layout.channels - FIRST_COLUMN : 0)
#define SHARED_MEMORY(name) local floatv name[GROUP]
#define channel_sum(value, shared) column_sum(value, shared)
#define channel_load(p) load((p) + FIRST_COLUMN, layout.channels - FIRST_COLUMN)
#define channel_store(value, p, add) store_or_add(value, (p) + FIRST_COLUMN, WITHIN(ROW_LANE, 1), add)
#endif

typedef struct {
  floatv mean, mean_remainder, inverse_std, gamma, bias;
} channel_terms;

/* A variance that has overflowed gives NaN, where 0 would silence the channel unnoticed. */
INLINE floatv inverse_root(floatv x) { return 1.0f / sqrt(x) + 0.0f * x; }

#define CHANNEL_TERMS(mean, remainder, variance)                                                                       \
  {                                                                                                                    \
    mean, remainder, inverse_root(variance + eps),                                                                     \
        SCALE == SCALE_NONE  ? 1.0f                                                                                    \
        : SCALE == SCALE_EXP ? exp(EXP_RATE *channel_load(weight))                                                     \
                             : channel_load(weight),                                                                   \
        SCALE == SCALE_NONE ? 0.0f : channel_load(bias)                                                                \
  }

INLINE floatv standardized(floatv x, channel_terms c) { return ((x - c.mean) - c.mean_remainder) * c.inverse_std; }
INLINE floatv output(floatv standard, channel_terms c) { return activated(c.gamma * standard + c.bias, ACTIVATION); }

#define NORMALIZED_INPUT                                                                                               \
  IN(float, x), IN(int, lengths), channel_layout layout, IN(float, weight), IN(float, bias), float eps, float share

/* `share` is 1 over a channel's count of values. */
KERNEL normalize_batch(NORMALIZED_INPUT, IN(float, given_mean), IN(float, given_variance), OUT(float, moments),
                       OUT(float, y)) {
  SHARED_MEMORY(shared);
  SEEK(x), SEEK(lengths), SEEK(weight), SEEK(bias), SEEK(given_mean), SEEK(given_variance), SEEK(moments), SEEK(y);
#if GIVEN
  const floatv mean = channel_load(given_mean), remainder = 0.0f, variance = channel_load(given_variance);
#else
  floatv sum = 0.0f, offsets = 0.0f, squares = 0.0f;
  FOR_RUNS(run) {
    const int start = RUN_START(run), filled = FILLED_IN(run);
    FOR_POSITIONS(j, filled) sum += load(x + POSITION(start, j), WITHIN(j, filled));
  }
  const floatv mean = share * channel_sum(sum, shared);
  FOR_RUNS(run) {
    const int start = RUN_START(run), filled = FILLED_IN(run);
    floatv run_squares = 0.0f; /* summing in two stages keeps a long channel accurate */
    FOR_POSITIONS(j, filled) {
      const floatv offset = keep_first(load(x + POSITION(start, j), WITHIN(j, filled)) - mean, WITHIN(j, filled), 0.0f);
      offsets += offset;
      run_squares += offset * offset;
    }
    squares += run_squares;
  }
  const floatv remainder = share * channel_sum(offsets, shared);
  const floatv variance = at_least(share * channel_sum(squares, shared) - remainder * remainder, 0.0f);
#endif
  channel_store(mean, moments + MEAN * layout.channels, false);
  channel_store(remainder, moments + MEAN_REMAINDER * layout.channels, false);
  channel_store(variance, moments + VARIANCE * layout.channels, false);

  const channel_terms c = CHANNEL_TERMS(mean, remainder, variance);
  FOR_RUNS(run) {
    const int start = RUN_START(run), filled = FILLED_IN(run);
    FOR_POSITIONS(j, LENGTH_OF(run)) {
      const int at = POSITION(start, j);
      const floatv value = output(standardized(load(x + at, WITHIN(j, filled)), c), c);
      store(keep_first(value, WITHIN(j, filled), 0.0f), y + at, WITHIN(j, LENGTH_OF(run)));
    }
  }
}

/* The activation's output is worked out again, which costs less than reading it. */
INLINE floatv gradient_at(global const float *dy, int available, floatv standard, channel_terms c) {
  return keep_first(before_activation(output(standard, c), load(dy, available), ACTIVATION), available, 0.0f);
}

KERNEL normalize_backward(NORMALIZED_INPUT, IN(float, moments), IN(float, dy), SINK(dx), SINK(dweight), SINK(dbias)) {
  SHARED_MEMORY(shared);
  SEEK(x), SEEK(lengths), SEEK(weight), SEEK(bias), SEEK(moments), SEEK(dy), SEEK(dx), SEEK(dweight), SEEK(dbias);
  const channel_terms c = CHANNEL_TERMS(channel_load(moments + MEAN * layout.channels),
                                        channel_load(moments + MEAN_REMAINDER * layout.channels),
                                        channel_load(moments + VARIANCE * layout.channels));
  floatv plain = 0.0f, weighted = 0.0f;
  FOR_RUNS(run) {
    const int start = RUN_START(run), filled = FILLED_IN(run);
    floatv run_plain = 0.0f, run_weighted = 0.0f;
    FOR_POSITIONS(j, filled) {
      const int at = POSITION(start, j);
      const floatv standard = standardized(load(x + at, WITHIN(j, filled)), c);
      const floatv d = gradient_at(dy + at, WITHIN(j, filled), standard, c);
      run_plain += d;
      run_weighted += d * standard;
    }
    plain += run_plain;
    weighted += run_weighted;
  }
  plain = channel_sum(plain, shared);
  weighted = channel_sum(weighted, shared);
  if (HAS(dbias)) channel_store(plain, dbias, dbias_adds);
  if (HAS(dweight)) channel_store(SCALE == SCALE_EXP ? EXP_RATE * c.gamma * weighted : weighted, dweight, dweight_adds);
  if (!HAS(dx)) return;

  FOR_RUNS(run) {
    const int start = RUN_START(run), filled = FILLED_IN(run);
    FOR_POSITIONS(j, LENGTH_OF(run)) {
      const int at = POSITION(start, j);
      const floatv standard = standardized(load(x + at, WITHIN(j, filled)), c);
      floatv d = gradient_at(dy + at, WITHIN(j, filled), standard, c);
      if (!GIVEN) d = (d - share * plain) - standard * (share * weighted);
      POUR(keep_first(c.gamma * c.inverse_std * d, WITHIN(j, filled), 0.0f), dx, at, WITHIN(j, LENGTH_OF(run)));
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
