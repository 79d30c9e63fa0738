/* Samplers. Each is a function of one independent draw for every element, which reference vectors can supply. */
#include "common.cl"
#include "random.cl"

#define SAMPLED_ROWS                                                                                                   \
  IN(float, mean), IN(float, precision), stream_id stream, IN(float, noise), OUT(float, y), int rows, int length

INLINE floatv uniform_at(stream_id stream, int position) {
  uintv block[4];
  philox(stream, as_uintv(position + PLACES), 0, block);
  return uniform_from(block[0]);
}

KERNEL sample_bernoulli(IN(float, probability), stream_id stream, OUT(float, y), int count) {
  SEEK(probability), SEEK(y);
  FOR_ELEMENTS(i, count) {
    const floatv p = load(probability + i, count - i);
    store(p != p ? p : uniform_at(stream, i) < p ? (floatv)1.0f : 0.0f, y + i, count - i);
  }
}

KERNEL sample_normal(SAMPLED_ROWS) {
  SEEK(mean), SEEK(precision), SEEK(noise), SEEK(y);
  FOR_ROWS(row, rows, length)
    FOR_ROW(j, row, length) {
      const int i = row * length + j;
      const int n = length - j;
      const floatv z = HAS(noise) ? load(noise + i, n) : standard_normal(stream, as_uintv(i + PLACES), 0);
      store(load(mean + i, n) + (HAS(precision) ? z / sqrt(load(precision + j, n)) : z), y + i, n);
    }
}

/* Through erfc, which stays relatively accurate far into the lower tail. */
INLINE floatv normal_below(floatv x) { return 0.5f * erfc(-M_SQRT1_2_F * x); }

/* The inverse of that, for p up to a half (Wichura 1988, algorithm AS 241, PPND7). */
INLINE floatv normal_quantile(floatv p) {
  const floatv q = p - 0.5f;
  const floatv c = 0.180625f - q * q;
  const floatv r = sqrt(-log(p));
  const floatv n = r - 1.6f;
  const floatv f = r - 5.0f;
  const floatv central = q * (((59.109374720f * c + 159.29113202f) * c + 50.434271938f) * c + 3.3871327179f) /
                         (((67.187563600f * c + 78.757757664f) * c + 17.895169469f) * c + 1.0f);
  const floatv near_tail = (((0.17023821103f * n + 1.3067284816f) * n + 2.7568153900f) * n + 1.4234372777f) /
                           ((0.12021132975f * n + 0.73700164250f) * n + 1.0f);
  const floatv far_tail = (((0.017337203997f * f + 0.42868294337f) * f + 3.0812263860f) * f + 6.6579051150f) /
                          ((0.012258202635f * f + 0.24197894225f) * f + 1.0f);
  return q >= -0.425f ? central : r <= 5.0f ? -near_tail : -far_tail;
}

KERNEL sample_truncated_normal(SAMPLED_ROWS, float lower, float upper) {
  SEEK(mean), SEEK(precision), SEEK(noise), SEEK(y);
  FOR_ROWS(row, rows, length)
    FOR_ROW(j, row, length) {
      const int i = row * length + j;
      const int n = length - j;
      const floatv u = HAS(noise) ? load(noise + i, n) : uniform_at(stream, i);
      const floatv centre = load(mean + i, n);
      const floatv sharpness = HAS(precision) ? sqrt(load(precision + j, n)) : 1.0f;
      const floatv a = (lower - centre) * sharpness;
      const floatv b = (upper - centre) * sharpness;
      /* The mass on either side of the sample, each without cancellation. The smaller is the accurate one to invert. */
      const floatv below = (1.0f - u) * normal_below(a) + u * normal_below(b);
      const floatv above = (1.0f - u) * normal_below(-a) + u * normal_below(-b);
      const floatv smaller = at_most(below, above);
      const floatv distance = smaller < 1e-30f ? 0.0f : normal_quantile(smaller) / sharpness;
      store(at_most(at_least(below <= above ? centre + distance : centre - distance, lower), upper), y + i, n);
    }
}
