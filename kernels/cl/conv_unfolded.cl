/* Rearranging images so that a convolution is one matrix product. The matrices have a row for each tap or filter, and a
 * column for each output position of `count` examples. */
#include "common.cl"
#include "gather.cl"
#include "reduce.cl"
#include "window.h"

KERNEL unfold(IN(float, x), IN(int, lengths), window w, int channels, int count, OUT(float, patches)) {
  SEEK(x), SEEK(lengths), SEEK(patches);
  const int positions = w.down.output * w.across.output;
  const int taps = w.down.taps * w.across.taps;
  FOR_ROWS(plane, channels * taps * count, positions) {
    const int example = plane % count;
    const int tap = plane / count % taps;
    const int channel = plane / count / taps;
    const int filled = HAS(lengths) ? lengths[example] : w.across.input;
    const int area = w.down.input * w.across.input;
    FOR_ROW(p, plane, positions) {
      const intv row =
          (p + PLACES) / w.across.output * w.down.stride - w.down.padding + tap / w.across.taps * w.down.dilation;
      const intv column =
          (p + PLACES) % w.across.output * w.across.stride - w.across.padding + tap % w.across.taps * w.across.dilation;
      const intv at =
          row >= 0 && row < w.down.input && column >= 0 && column < filled ? row * w.across.input + column : -1;
      store(gather(x + (example * channels + channel) * area, at, area, 0.0f), patches + plane * positions + p,
            positions - p);
    }
  }
}

/* The output that reads an input position through one tap, or -1. */
INLINE intv reader_of(intv position, int tap, window_axis axis) {
  const intv distance = position + axis.padding - tap * axis.dilation;
  const intv reader = distance / axis.stride;
  return distance >= 0 && reader * axis.stride == distance && reader < axis.output ? reader : -1;
}

KERNEL fold(IN(float, patches), IN(int, lengths), window w, int channels, int count, SINK(dx)) {
  SEEK(patches), SEEK(lengths), SEEK(dx);
  const int positions = w.down.output * w.across.output;
  const int taps = w.down.taps * w.across.taps;
  const int area = w.down.input * w.across.input;
  FOR_ROWS(plane, count * channels, area) {
    const int example = plane / channels;
    const int filled = HAS(lengths) ? lengths[example] : w.across.input;
    FOR_ROW(p, plane, area) {
      const intv row = (p + PLACES) / w.across.input;
      const intv column = (p + PLACES) % w.across.input;
      floatv sum = 0.0f;
      for (int tap = 0; tap < taps; tap++) {
        const intv i = reader_of(row, tap / w.across.taps, w.down);
        const intv j = reader_of(column, tap % w.across.taps, w.across);
        const intv at = i >= 0 && j >= 0 && column < filled ? i * w.across.output + j : -1;
        sum += gather(patches + ((plane % channels * taps + tap) * count + example) * positions, at, positions, 0.0f);
      }
      SINK_STORE(sum, dx, plane * area + p, area - p);
    }
  }
}

/* [outer, inner, length] becomes [inner, outer, length]. `bias` goes with the first axis of `from`. */
KERNEL swap_planes(IN(float, from), IN(float, bias), int outer, int inner, int length, OUT(float, to)) {
  SEEK(from), SEEK(bias), SEEK(to);
  FOR_ROWS(plane, outer * inner, length)
    FOR_ROW(p, plane, length)
      store(load(from + plane * length + p, length - p) + (HAS(bias) ? bias[plane / inner] : 0.0f),
            to + (plane % inner * outer + plane / inner) * length + p, length - p);
}

KERNEL sum_planes(IN(float, x), int planes, int length, OUT(float, sums)) {
  local float shared[GROUP];
  SEEK(x), SEEK(sums);
  FOR_SHARE(plane, planes) {
    floatv sum = 0.0f;
    FOR_VECTORS(p, 0, length) sum += load(x + plane * length + p, length - p);
    const float total = group_sum(sum, shared);
    if (LANE == 0) sums[plane] = total;
  }
}
