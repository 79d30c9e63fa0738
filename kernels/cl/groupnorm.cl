/* Normalizing each example's groups of channels. Here a set is one such group. */
#include "common.cl"
#include "groupnorm.h"
#include "reduce.cl"
#include "moments.cl"

#define FILLED(plane) (HAS(lengths) ? lengths[(plane) / s.channels] : s.length)
#define WEIGHT_OF(plane) (HAS(weight) ? weight[(plane) % s.channels] : 1.0f)

KERNEL groupnorm_moments(IN(float, x), IN(int, lengths), groupnorm_layout s, float eps, OUT(moments, saved)) {
  local float shared[GROUP];
  SEEK(x), SEEK(lengths), SEEK(saved);
  FOR_CREWS(set, spare, s.planes / s.channels_a_group) {
    const int plane = set * s.channels_a_group;
    const moments m =
        moments_of(x + plane * s.lines * s.length, s.channels_a_group * s.lines, s.length, FILLED(plane), eps, shared);
    if (CREW_LANE == 0 && !spare) saved[set] = m;
  }
}

KERNEL groupnorm(IN(float, x), IN(int, lengths), IN(float, weight), IN(float, bias), IN(moments, saved),
                 groupnorm_layout s, OUT(float, y)) {
  SEEK(x), SEEK(lengths), SEEK(weight), SEEK(bias), SEEK(saved), SEEK(y);
  FOR_ROWS(line, s.planes * s.lines, s.length) {
    const int plane = line / s.lines;
    const int filled = FILLED(plane);
    const moments m = saved[plane / s.channels_a_group];
    const float factor = WEIGHT_OF(plane);
    const float shift = HAS(bias) ? bias[plane % s.channels] : 0.0f;
    FOR_ROW(i, line, s.length) {
      const int at = line * s.length + i;
      const floatv value = standardized(load(x + at, s.length - i), m) * factor + shift;
      store(keep_first(value, filled - i, 0.0f), y + at, s.length - i);
    }
  }
}

/* Each plane's part of the weight's and the bias's gradients. */
KERNEL groupnorm_sum_planes(IN(float, x), IN(int, lengths), IN(moments, saved), IN(float, dy), groupnorm_layout s,
                            OUT(float, dweights), OUT(float, dbiases)) {
  local float shared[GROUP];
  SEEK(x), SEEK(lengths), SEEK(saved), SEEK(dy), SEEK(dweights), SEEK(dbiases);
  FOR_CREWS(plane, spare, s.planes) {
    const int filled = FILLED(plane);
    const moments m = saved[plane / s.channels_a_group];
    floatv aligned = 0.0f;
    floatv plain = 0.0f;
    FOR_SHORT_LINES(line, i, s.lines, filled) {
      const int at = (plane * s.lines + line) * s.length + i;
      const floatv gradient = load(dy + at, filled - i);
      aligned += keep_first(gradient * standardized(load(x + at, filled - i), m), filled - i, 0.0f);
      plain += gradient;
    }
    const float dweight = group_sum(aligned, shared);
    const float dbias = group_sum(plain, shared);
    if (CREW_LANE == 0 && !spare) {
      dweights[plane] = dweight;
      dbiases[plane] = dbias;
    }
  }
}

/* The two means that before_standardizing needs, as [sets, 2]. */
KERNEL groupnorm_average_sets(IN(int, lengths), IN(float, weight), IN(float, dweights), IN(float, dbiases),
                              groupnorm_layout s, OUT(float, means)) {
  SEEK(lengths), SEEK(weight), SEEK(dweights), SEEK(dbiases), SEEK(means);
  FOR_ROWS(set, s.planes / s.channels_a_group, 1) {
    const int first = set * s.channels_a_group;
    const float count = max(s.channels_a_group * s.lines * FILLED(first), 1);
    float plain = 0.0f;
    float aligned = 0.0f;
    for (int plane = first; plane < first + s.channels_a_group; plane++) {
      plain += WEIGHT_OF(plane) * dbiases[plane];
      aligned += WEIGHT_OF(plane) * dweights[plane];
    }
    if (set_lane == 0) {
      means[2 * set] = plain / count;
      means[2 * set + 1] = aligned / count;
    }
  }
}

KERNEL groupnorm_backward(IN(float, x), IN(int, lengths), IN(float, weight), IN(moments, saved), IN(float, means),
                          IN(float, dy), groupnorm_layout s, SINK(dx)) {
  SEEK(x), SEEK(lengths), SEEK(weight), SEEK(saved), SEEK(means), SEEK(dy), SEEK(dx);
  FOR_ROWS(line, s.planes * s.lines, s.length) {
    const int plane = line / s.lines;
    const int set = plane / s.channels_a_group;
    const int filled = FILLED(plane);
    const float factor = WEIGHT_OF(plane);
    FOR_ROW(i, line, s.length) {
      const int at = line * s.length + i;
      const int available = s.length - i;
      const floatv gradient = before_standardizing(load(x + at, available), factor * load(dy + at, available),
                                                   saved[set], means[2 * set], means[2 * set + 1]);
      SINK_STORE(keep_first(gradient, filled - i, 0.0f), dx, at, available);
    }
  }
}
