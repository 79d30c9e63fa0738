/* What layer norm and group norm share: standardizing by the mean and variance of one example's elements. */

typedef struct {
  float mean, inverse_deviation;
} moments;

/* Of the first `filled` elements of each line. Every work-item must call it. The second pass measures from the first's
 * mean and corrects it, so a large offset loses nothing. */
INLINE moments moments_of(global const float *x, int lines, int length, int filled, float eps, local float *shared) {
  const float count = max(lines * filled, 1);
  floatv sum = 0.0f;
  FOR_SHORT_LINES(line, i, lines, filled) sum += load(x + line * length + i, filled - i);
  const float rough_mean = group_sum(sum, shared) / count;
  floatv offsets = 0.0f;
  floatv squares = 0.0f;
  FOR_SHORT_LINES(line, i, lines, filled) {
    const floatv offset = keep_first(load(x + line * length + i, filled - i) - rough_mean, filled - i, 0.0f);
    offsets += offset;
    squares += offset * offset;
  }
  const float correction = group_sum(offsets, shared) / count;
  const float variance = group_sum(squares, shared) / count - correction * correction;
  const moments found = {rough_mean + correction, 1.0f / sqrt((variance < 0.0f ? 0.0f : variance) + eps)};
  return found;
}

INLINE floatv standardized(floatv x, moments m) { return (x - m.mean) * m.inverse_deviation; }

/* The gradient of x, from that of its standardized value. The means are of that gradient, alone and times the value. */
INLINE floatv before_standardizing(floatv x, floatv gradient, moments m, float plain_mean, float aligned_mean) {
  return m.inverse_deviation * (gradient - plain_mean - standardized(x, m) * aligned_mean);
}
